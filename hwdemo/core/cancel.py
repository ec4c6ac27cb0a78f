"""Ending work from outside, also while it waits for a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Cancel(Protocol):
    """Such as a `threading.Event`."""

    def is_set(self) -> bool: ...


class Cancelled(Exception):
    """A model dropped the rest of a question, because its asker was cancelled."""


current_cancel: ContextVar[Cancel | None] = ContextVar("cancel", default=None)


@contextmanager
def interruptible(cancel: Cancel) -> Iterator[None]:
    """In here, a call to a model may raise `Cancelled` between two of its passes."""
    token = current_cancel.set(cancel)
    try:
        yield
    finally:
        current_cancel.reset(token)
