"""The one queue in front of every model. Texts from different attacks and visitors share its batches.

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
from hwdemo.core.errors import TooLong
from hwdemo.core.threads import Cancelled, current_cancel
from hwdemo.models.fast.machine import MAX_WORKERS, best_device, capacity, limit_threads

Forward = Callable[[Any, list[Any]], Tensor]  # a batch, and each text's extra argument -> a row for each text


class Encodes(Protocol):
    """What the batcher needs of a tokenizer."""

    max_tokens: int  # the model's number of positions

    def encode(self, source: Input, /) -> list[Any]: ...

    def batch(self, texts: Sequence[Any], device: torch.device, /) -> Any: ...


@dataclass(eq=False)
class _Chunk:
    """A part of one caller's texts, which is never split between batches."""

    forward: Forward
    tokenizer: Encodes
    encoded: list[list[Any]]
    extras: list[Any]
    cancel: Cancel | None
    answer: Future[np.ndarray] = field(default_factory=Future)

    @property
    def size(self) -> int:
        return sum(map(len, self.encoded))


class Batcher:
    def __init__(self) -> None:
        self.device, cores = best_device(), limit_threads()
        self.workers = 1 if self.device.type == "cuda" else min(cores, MAX_WORKERS)
        self._pool = ThreadPoolExecutor(self.workers, "hwdemo-model", _use_cores, (cores // self.workers, cores))
        self._waiting: list[_Chunk] = []
        self._busy, self._lock = 0, Lock()

    def submit(self, chunks: Sequence[_Chunk]) -> None:
        with self._lock:
            self._waiting += chunks
        for _ in chunks:
            self._pool.submit(self._work)

    def _work(self) -> None:
        if not (taken := self._take()):
            return
        try:
            answers = self._run(taken)
        except BaseException as error:
            for chunk in taken:
                chunk.answer.set_exception(error)
        else:
            ends = np.cumsum([len(chunk.encoded) for chunk in taken])
            for chunk, rows in zip(taken, np.split(answers, ends[:-1]), strict=True):
                chunk.answer.set_result(rows)

    def _take(self) -> list[_Chunk]:
        """The oldest chunk, plus later ones for the same model that fit the batch. Leaves one for each idle worker."""
        with self._lock:
            while self._waiting and (cancel := self._waiting[0].cancel) and cancel.is_set():
                self._waiting.pop(0).answer.set_exception(Cancelled())
            if not self._waiting:
                return []
            taken = [first := self._waiting.pop(0)]
            self._busy += 1
            room = capacity().tokens - first.size
            for chunk in self._waiting[: capacity().rows]:
                fits = chunk.forward == first.forward and chunk.size <= room
                if fits and len(self._waiting) > self.workers - self._busy:
                    self._waiting.remove(chunk)
                    taken.append(chunk)
                    room -= chunk.size
            return taken

    @torch.inference_mode()
    def _run(self, chunks: list[_Chunk]) -> np.ndarray:
        try:
            batch = chunks[0].tokenizer.batch([ids for chunk in chunks for ids in chunk.encoded], self.device)
            return chunks[0].forward(batch, [extra for chunk in chunks for extra in chunk.extras]).cpu().numpy()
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


def map_texts(forward: Forward, texts: Sequence[Input], tokenizer: Encodes, extras: Sequence[Any] = ()) -> np.ndarray:
    """Run `forward` on the texts in batches, and return an output row for each text.

    Callers with an equal `forward` share batches.
    """
    batcher, encoded = _batcher(), [tokenizer.encode(text) for text in texts]
    if (
        longest := max(lengths := list(map(len, encoded)))
    ) > tokenizer.max_tokens:  # checked here, so that no shared batch fails
        raise TooLong(
            f"The text grew to {longest} word pieces, and the model reads at most {tokenizer.max_tokens}. "
            "Try a shorter text."
        )
    rounds = math.ceil(sum(lengths) / (capacity().tokens * batcher.workers))
    groups = _split_evenly(lengths, min(len(texts), rounds * batcher.workers))
    chunks = [
        _Chunk(
            forward,
            tokenizer,
            [encoded[i] for i in group],
            [extras[i] for i in group if extras],
            current_cancel.get(),
        )
        for group in groups
    ]
    batcher.submit(chunks)
    return np.concatenate([chunk.answer.result() for chunk in chunks])[np.argsort(np.concatenate(groups))]


def _split_evenly(lengths: list[int], count: int) -> list[list[int]]:
    """Split the indices into `count` groups of nearly equal total length, greedily, longest text first."""
    chunks: list[list[int]] = [[] for _ in range(count)]
    totals = [(0, chunk) for chunk in range(count)]  # a heap
    for number in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        total, shortest = totals[0]
        chunks[shortest].append(number)
        heapq.heapreplace(totals, (total + lengths[number], shortest))
    return chunks
