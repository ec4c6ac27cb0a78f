"""Run visitors' jobs on worker threads, so that a slow page never slows a job and no job outlives its visitor."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from threading import Event
from typing import Any

from hwdemo.errors import HwdemoError
from hwdemo.record import Cancel
from hwdemo.request import Request
from hwdemo.serving.line import Line

FIRST_FRAME_SECONDS = 0.04
FRAME_SECONDS = 0.2

Device = Callable[..., Iterator[Any]]  # (the name of a function in jobs.py, a cancel, a request, more) -> its updates


def run_here(job: str, cancel: Cancel, request: Request, *args: Any) -> Iterator[Any]:
    from hwdemo.serving import jobs  # imports PyTorch, which the page does not wait for

    return getattr(jobs, job)(cancel, request, *args)


@dataclass(frozen=True)
class Waiting:
    place: int
    loading: bool

    def __str__(self) -> str:
        return f"{'The models are still loading. ' * self.loading}You are number {self.place} in the queue."


class Runner:
    def __init__(self, line: Line, device: Device = run_here) -> None:
        self.line, self.device = line, device
        self._stops: dict[Event, object] = {}  # each job's Stop, and its visitor

    def stop(self, visitor: object) -> None:
        for cancel, owner in self._stops.copy().items():
            if owner == visitor:
                cancel.set()

    def stop_all(self) -> None:
        for cancel in self._stops.copy():
            cancel.set()

    def follow(self, visitor: object, work: Callable[[Cancel], Iterator[Any]]) -> Iterator[Any]:
        """Yield `Waiting`, then the work's latest update, once a frame; the last yield is its result."""
        ticket, cancel = self.line.join(visitor), Event()
        latest: list[Any] = []
        self._stops[cancel] = visitor

        def serve() -> None:
            try:
                if not self.line.wait(ticket, cancel):
                    raise HwdemoError("Stopped before it began.")
                for update in work(cancel):
                    latest[:] = [update]
            finally:
                self.line.leave(ticket)
                del self._stops[cancel]

        pool = ThreadPoolExecutor(1, thread_name_prefix="hwdemo-race")
        worker, pause = pool.submit(copy_context().run, serve), FIRST_FRAME_SECONDS  # ZeroGPU reads the context
        try:
            while wait([worker], pause).not_done:
                if place := self.line.place(ticket):
                    yield Waiting(place, not self.line.is_open)
                elif latest:
                    yield latest[0]
                else:
                    continue
                pause = FRAME_SECONDS
            worker.result()
        finally:  # also when the visitor leaves
            cancel.set()
            pool.shutdown(wait=False)
        yield from latest

    def run(self, visitor: object, job: str, request: Request, *args: Any) -> Iterator[Any]:
        return self.follow(visitor, lambda cancel: self.device(job, cancel, request, *args))
