"""The one place that converts a network to the machine's precision and moves it to its device."""

import os
from collections.abc import Callable
from threading import Lock

from hwdemo.models.bert import Network
from hwdemo.models.fast.cache import cached
from hwdemo.models.fast.machine import Precision, best_device, choose_precision
from hwdemo.models.fast.precision import convert

_locks: dict[object, Lock] = {}

if hasattr(os, "register_at_fork"):  # a forked process must not inherit a lock that is held
    os.register_at_fork(after_in_child=_locks.clear)


def for_inference[N: Network](
    make: Callable[[], N], precision: Precision | None = None, cache_key: object | None = None
) -> N:
    """The network that `make` returns, converted and on the device. With a `cache_key`, it is kept on disk."""

    def converted() -> N:
        return convert(make(), precision or choose_precision())

    return (converted() if cache_key is None else cached(cache_key, converted)).to(best_device())


def lock_for(subject: object) -> Lock:
    """A lock for each model, so that a download or a conversion blocks only the callers that need that model."""
    return _locks.setdefault(subject, Lock())
