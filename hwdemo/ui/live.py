"""Run comparisons on a worker thread, so that a slow page never slows them and never outlives them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

from hwdemo.record import Comparison

FRAME_SECONDS = 0.1


def follow(
    attacks: Sequence[str], watch: Callable[[str], Iterator[Comparison]], cancel: Event
) -> Iterator[list[Comparison]]:
    """Yield the comparisons so far, at most once a frame; the last yield is the result."""
    latest: dict[str, Comparison] = {}

    def work() -> None:
        for attack in attacks:
            for comparison in watch(attack):
                latest[attack] = comparison
            if cancel.is_set():
                return

    pool = ThreadPoolExecutor(1, thread_name_prefix="hwdemo-race")
    worker = pool.submit(work)
    try:
        while wait([worker], FRAME_SECONDS).not_done:
            if latest:
                yield list(latest.values())
        worker.result()
    finally:  # also when the visitor leaves
        cancel.set()
        pool.shutdown(wait=False)
    yield list(latest.values())
