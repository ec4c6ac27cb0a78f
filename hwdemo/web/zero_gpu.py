"""On ZeroGPU, a job runs in a forked process that holds the GPU for one call."""

import itertools
import mmap
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import gradio as gr

from hwdemo.comparison import Request, load_models
from hwdemo.core import Cancel, HwdemoError
from hwdemo.web.failures import explain
from hwdemo.web.scheduler import FRAME_SECONDS, JobRunner, run_here

SECONDS = 30  # reserved from the visitor's quota; only what a job uses is charged

_flags = mmap.mmap(-1, 4096)  # shared with every fork
_numbers = itertools.count()


@dataclass(frozen=True)
class _Flag:
    """A Stop that can be pickled."""

    number: int

    def is_set(self) -> bool:
        return bool(_flags[self.number])


def _in_fork(job: str, *args: Any) -> Iterator[tuple[Any, str | None]]:
    """Updates, thinned out because each is pickled. An error comes as its message: `spaces` passes on only its type."""
    sent_at, unsent = 0.0, []
    try:
        for update in run_here(job, *args):
            unsent = [(update, None)]
            if time.monotonic() - sent_at > FRAME_SECONDS / 2:
                yield unsent.pop()
                sent_at = time.monotonic()
        yield from unsent
    except Exception as error:
        yield None, explain(error)


def on_zero_gpu(decorate: Callable[[Any], Any]) -> JobRunner:
    """`decorate` is `spaces.GPU(...)`, which must meet its function before the page is launched."""
    forked = decorate(_in_fork)

    def run_job(job: str, cancel: Cancel, request: Request, *args: Any) -> Iterator[Any]:
        load_models(request)  # here it costs no quota
        flag = _Flag(next(_numbers) % len(_flags))
        _flags[flag.number] = False
        try:
            for update, failure in forked(job, flag, request, *args):
                if failure:
                    raise HwdemoError(failure)
                _flags[flag.number] = cancel.is_set()
                yield update
        except gr.Error as error:
            spent = "quota" in error.title.lower()
            cause = (
                "Your free GPU time on this Space is used up." if spent else "The Space's GPU did not finish the run."
            )
            raise HwdemoError(f"{cause} {error.message!s}") from error

    return run_job
