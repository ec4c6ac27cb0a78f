"""On ZeroGPU, a job runs in a forked process that holds the GPU for one call."""

import itertools
import mmap
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

import gradio as gr

from hwdemo.comparison import Request
from hwdemo.core import Cancel, HwdemoError
from hwdemo.models import Catalog
from hwdemo.web.jobs import Job
from hwdemo.web.queue import Queue
from hwdemo.web.runs import FRAME_SECONDS, JobRunner, RunManager, run_here
from hwdemo.web.security import explain

SECONDS = 30  # asked for with each call; the visitor's account must have that much quota left, or more
POLL_SECONDS = 0.02
ITEMS_A_JOB = 17  # so that the largest table takes three calls

_flags = mmap.mmap(-1, 4096)  # shared with every fork
_numbers = itertools.count()


@dataclass(frozen=True)
class _Flag:
    """A `Cancel` that can be pickled."""

    number: int

    def is_set(self) -> bool:
        return bool(_flags[self.number])


@contextmanager
def _shared(cancel: Cancel) -> Iterator[_Flag]:
    """A flag that follows `cancel`, also while the job sends no update. It is set when the caller leaves."""
    flag, ended = _Flag(next(_numbers) % len(_flags)), Event()
    _flags[flag.number] = cancel.is_set()

    def follow() -> None:
        while not cancel.is_set() and not ended.wait(POLL_SECONDS):
            pass
        _flags[flag.number] = True

    Thread(target=follow, name="hwdemo-stop", daemon=True).start()
    try:
        yield flag
    finally:
        ended.set()


def _in_fork(job: Job, *args: Any) -> Iterator[tuple[Any, str | None]]:
    """Run a job and yield (update, error message) pairs. Updates are throttled, because each is pickled.

    An error is sent as its public message, because `spaces` would log its traceback and report only its type.
    """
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
    """A job runner for ZeroGPU. `decorate` is `spaces.GPU(...)`, which must be applied before the page is launched."""
    forked = decorate(_in_fork)

    def run_job(job: Job, cancel: Cancel, request: Request, *args: Any) -> Iterator[Any]:
        try:
            with _shared(cancel) as flag:
                for update, failure in forked(job, flag, request, *args):
                    if failure:
                        raise HwdemoError(failure)
                    yield update
        except Exception as error:
            if message := _explain_host_error(error):
                raise HwdemoError(message) from error
            raise

    return run_job


def _explain_host_error(error: Exception) -> str | None:
    """A message for an error of `spaces`, and None for any other error.

    The host chooses the version of `spaces`. 0.53 raises its own errors with a `detail`, and 0.51 raises `gr.Error`.
    """
    detail = vars(error) if isinstance(error, gr.Error) else getattr(error, "detail", None)
    if not isinstance(detail, dict):
        return None
    title, message = detail["title"].lower(), str(detail["message"])
    if "no gpu" in message.lower():
        return f"No GPU is free just now. {message}"
    if "quota" in title and "space app" not in message.lower():  # the Space's own limit has this title too
        return f"Your account's GPU time, which all ZeroGPU Spaces share, is used up for now. {message}"
    return f"The Space's GPU did not finish the run. {message}"


def is_host() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def prepare(queue: Queue, catalog: Catalog) -> RunManager:
    """Load every model. Call it before the launch, when `spaces` packs the tensors on `cuda` at no cost in quota."""
    import spaces

    from hwdemo.models import loading
    from hwdemo.models.constraint_models import constraint_models

    loading.keep_every_model()
    constraint_models().load_all()
    for task in catalog.tasks():
        for model in catalog.models(task):
            catalog.load(task, model)
    return RunManager(queue, on_zero_gpu(spaces.GPU(duration=SECONDS)), ITEMS_A_JOB)
