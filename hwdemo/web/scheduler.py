"""Run visitors' jobs on worker threads, so that a slow page never slows a job and no job outlives its visitor."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

from more_itertools import chunked

from hwdemo.comparison import Request
from hwdemo.core import Cancel, HwdemoError
from hwdemo.web.queue import Queue

FIRST_FRAME_SECONDS = 0.04
FRAME_SECONDS = 0.2
ITEMS_A_JOB = 4  # rows or seeds that are attacked at once, between two turns in the queue

# (the name of a function in jobs.py, a cancel, a request, more) -> its updates
JobRunner = Callable[..., Iterator[Any]]
Work = Callable[[Cancel], Iterator[Any]]


def run_here(job: str, cancel: Cancel, request: Request, *args: Any) -> Iterator[Any]:
    from hwdemo.web import jobs  # imports PyTorch, which the page does not wait for

    return getattr(jobs, job)(cancel, request, *args)


class Caller(NamedTuple):
    visitor: object
    channel: str | None = None  # the part of the page that asks; to `stop`, None means them all


@dataclass(frozen=True)
class Waiting:
    place: int
    loading: bool

    def __str__(self) -> str:
        return f"{'The models are still loading. ' if self.loading else ''}You are number {self.place} in the queue."


class Scheduler:
    def __init__(self, queue: Queue, run_job: JobRunner = run_here, items_a_job: int = ITEMS_A_JOB) -> None:
        self.queue, self.run_job, self.items_a_job = queue, run_job, items_a_job
        self._stops: dict[Event, Caller] = {}

    def stop(self, caller: Caller) -> None:
        for cancel, owner in self._stops.copy().items():
            if owner.visitor == caller.visitor and caller.channel in (None, owner.channel):
                cancel.set()

    def stop_all(self) -> None:
        for cancel in self._stops.copy():
            cancel.set()

    def job(self, name: str, request: Request, *args: Any) -> Work:
        return lambda cancel: self.run_job(name, cancel, request, *args)

    def follow(self, caller: Caller, works: Sequence[Work], allow_none: bool = False) -> Iterator[Waiting | list[Any]]:
        """Once a frame, yield `Waiting` or the latest update of each work so far; the last yield is the result.

        Between two works the visitor goes to the back of the queue, so a long table holds nobody up.
        """
        ticket, cancel = self.queue.join(caller.visitor), Event()
        latest: list[Any] = []
        self._stops[cancel] = caller

        def serve() -> None:
            try:
                for number, work in enumerate(works):
                    if number:
                        self.queue.rejoin(ticket)
                    if not self.queue.wait(ticket, cancel) or (number and cancel.is_set()):
                        break
                    for update in work(cancel):
                        latest[number:] = [update]
                if not latest and not allow_none:
                    raise HwdemoError("Stopped before it began.")
            finally:
                self.queue.leave(ticket)
                del self._stops[cancel]

        pool = ThreadPoolExecutor(1, thread_name_prefix="hwdemo-race")
        worker, pause = pool.submit(copy_context().run, serve), FIRST_FRAME_SECONDS  # ZeroGPU reads the context
        try:
            while wait([worker], pause).not_done:
                if place := self.queue.place(ticket):
                    yield Waiting(place, not self.queue.is_open)
                elif latest:
                    yield list(latest)
                else:
                    continue
                pause = FRAME_SECONDS
            worker.result()
        finally:  # also when the visitor leaves
            cancel.set()
            pool.shutdown(wait=False)
        yield latest

    def run(self, caller: Caller, job: str, request: Request, *args: Any) -> Iterator[Any]:
        """`follow`, for one job."""
        for updates in self.follow(caller, [self.job(job, request, *args)]):
            yield updates if isinstance(updates, Waiting) else updates[0]

    def follow_each(self, caller: Caller, job: str, request: Request, items: Iterable[Any]) -> Iterator[Any]:
        """`follow`, for a job that takes some of the items and yields its results. This yields all so far."""
        works = [self.job(job, request, some) for some in chunked(items, self.items_a_job)]
        for updates in self.follow(caller, works, allow_none=True):
            yield updates if isinstance(updates, Waiting) else [result for results in updates for result in results]
