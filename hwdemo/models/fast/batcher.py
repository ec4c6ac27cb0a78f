"""The one queue in front of every model. Questions from different rows, lanes and visitors share its passes.

Each worker takes whole texts through the whole model. On a CPU that beats sharing every matmul between the
cores: no core waits for another, and a busy browser on the same machine slows one worker, not all.
"""

import heapq
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from threading import Lock, Thread
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from hwdemo.core import Cancel, Input
from hwdemo.core.cancel import Cancelled, current_cancel
from hwdemo.core.errors import TooLong
from hwdemo.models.fast.machine import MOST_WORKERS, best_device, capacity, limit_threads

Forward = Callable[[Any, list[Any]], Tensor]  # a batch, and each text's extra argument -> a row for each text


class Pieces(Protocol):
    most: int  # word pieces that the model has positions for

    def encode(self, source: Input, /) -> list[Any]: ...

    def batch(self, texts: Sequence[Any], device: torch.device, /) -> Any: ...


@dataclass(eq=False)
class _Share:
    """Those of one caller's texts that go through one pass."""

    forward: Forward
    pieces: Pieces
    encoded: list[list[Any]]
    extras: list[Any]
    alone: bool
    cancel: Cancel | None
    answer: Future[np.ndarray] = field(default_factory=Future)

    @property
    def size(self) -> int:
        return sum(map(len, self.encoded))


class Batcher:
    def __init__(self) -> None:
        self.device, cores = best_device(), limit_threads()
        self.workers = 1 if self.device.type == "cuda" else min(cores, MOST_WORKERS)
        self._pool = ThreadPoolExecutor(self.workers, "hwdemo-model", _use_cores, (cores // self.workers, cores))
        self._waiting: list[_Share] = []
        self._busy, self._lock = 0, Lock()

    def submit(self, shares: Sequence[_Share]) -> None:
        with self._lock:
            self._waiting += shares
        for _ in shares:
            self._pool.submit(self._work)

    def _work(self) -> None:
        if not (taken := self._take()):
            return
        try:
            answers = self._run(taken)
        except BaseException as error:
            for share in taken:
                share.answer.set_exception(error)
        else:
            ends = np.cumsum([len(share.encoded) for share in taken])
            for share, rows in zip(taken, np.split(answers, ends[:-1]), strict=True):
                share.answer.set_result(rows)

    def _take(self) -> list[_Share]:
        """The oldest share, and later ones for the same model while they fit. Idle workers are left one each."""
        with self._lock:
            while self._waiting and (cancel := self._waiting[0].cancel) and cancel.is_set():
                self._waiting.pop(0).answer.set_exception(Cancelled())
            if not self._waiting:
                return []
            taken = [first := self._waiting.pop(0)]
            self._busy += 1
            room = 0 if first.alone else capacity().pieces - first.size
            for share in self._waiting[: capacity().rows]:
                fits = share.forward == first.forward and share.size <= room
                if fits and len(self._waiting) > self.workers - self._busy:
                    self._waiting.remove(share)
                    taken.append(share)
                    room -= share.size
            return taken

    @torch.inference_mode()
    def _run(self, shares: list[_Share]) -> np.ndarray:
        try:
            batch = shares[0].pieces.batch([ids for share in shares for ids in share.encoded], self.device)
            return shares[0].forward(batch, [extra for share in shares for extra in share.extras]).cpu().numpy()
        finally:
            with self._lock:
                self._busy -= 1


def _use_cores(own: int, all_cores: int) -> None:
    torch.get_num_threads()  # a thread's first call resets its count
    torch.set_num_threads(own)
    # That also became the default for the program's future threads: put it back, from another thread.
    restore = Thread(target=torch.set_num_threads, args=(all_cores,))
    restore.start()
    restore.join()


_batcher = cache(Batcher)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_batcher.cache_clear)


def map_texts(
    forward: Forward, texts: Sequence[Input], pieces: Pieces, extras: Sequence[Any] = (), alone: bool = False
) -> np.ndarray:
    """A row for each text. Callers with an equal `forward` share passes, unless `alone` is set."""
    batcher, encoded = _batcher(), [pieces.encode(text) for text in texts]
    if (longest := max(lengths := list(map(len, encoded)))) > pieces.most:  # here it fails no other caller
        raise TooLong(
            f"The text grew to {longest} word pieces, and the model reads at most {pieces.most}. Try a shorter text."
        )
    rounds = math.ceil(sum(lengths) / (capacity().pieces * batcher.workers))
    groups = _share_out(lengths, min(len(texts), rounds * batcher.workers))
    shares = [
        _Share(
            forward,
            pieces,
            [encoded[i] for i in group],
            [extras[i] for i in group if extras],
            alone,
            current_cancel.get(),
        )
        for group in groups
    ]
    batcher.submit(shares)
    return np.concatenate([share.answer.result() for share in shares])[np.argsort(np.concatenate(groups))]


def _share_out(lengths: list[int], count: int) -> list[list[int]]:
    """The texts' numbers in `count` shares of nearly equal length: the longest text left joins the shortest share."""
    shares: list[list[int]] = [[] for _ in range(count)]
    totals = [(0, share) for share in range(count)]  # a heap
    for number in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        total, shortest = totals[0]
        shares[shortest].append(number)
        heapq.heapreplace(totals, (total + lengths[number], shortest))
    return shares
