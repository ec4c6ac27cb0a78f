"""Run attacks side by side, so that their questions share a model's passes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from threading import Event
from typing import TypeVar

from hwdemo.core.cancel import Cancel

Item = TypeVar("Item")
Result = TypeVar("Result")


def as_finished(work: Callable[[Item, Cancel], Result], items: Iterable[Item], at_once: int) -> Iterator[Result]:
    """`work(item, cancel)` for each item, in the order of finishing. `cancel` is set if the caller fails or leaves."""
    cancel, rest = Event(), iter(items)
    with ThreadPoolExecutor(at_once, "hwdemo-row") as pool:
        try:
            running = {pool.submit(work, item, cancel) for item in islice(rest, at_once)}
            while running:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                running |= {pool.submit(work, item, cancel) for item in islice(rest, len(done))}
                yield from (future.result() for future in done)
        finally:
            cancel.set()
