"""The threads that run the models.

Each worker takes whole texts through the whole model. That beats sharing every matmul between the
cores: no core waits for another, Python's overhead overlaps with arithmetic, and a busy browser on
the same machine slows one worker, not all. Visitors' batches take turns in order of arrival.
"""

import heapq
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Thread

import numpy as np
import torch
from torch import Tensor, nn

from hwdemo.core import Input
from hwdemo.models.fast.machine import best_device, limit_threads
from hwdemo.models.pieces import Batch, Pieces

MOST_WORKERS = 4  # more would queue for Python's lock; further cores go to each worker's matmuls
BATCH_PIECES = 256  # larger batches outgrow the processor's cache


@cache
def _pool() -> tuple[ThreadPoolExecutor, int]:
    cores = limit_threads()
    workers = 1 if best_device().type == "cuda" else min(cores, MOST_WORKERS)

    def take_share() -> None:
        torch.get_num_threads()  # a thread's first call resets its count
        torch.set_num_threads(cores // workers)
        # That also became the default for the program's future threads: put it back, from another thread.
        restore = Thread(target=torch.set_num_threads, args=(cores,))
        restore.start()
        restore.join()

    return ThreadPoolExecutor(workers, "hwdemo-model", initializer=take_share), workers


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def map_texts(
    function: Callable[[Batch, list[int]], Tensor], texts: Sequence[Input], pieces: Pieces, network: nn.Module
) -> np.ndarray:
    """One row for each text, from `function(batch, the numbers of its texts)` on equal shares of them.

    The network moves to a GPU only now: on ZeroGPU, the process that loads it has none.
    """
    (pool, workers), device = _pool(), best_device()
    if next(network.parameters()).device.type != device.type:
        pool.submit(network.to, device).result()
    encoded = [pieces.encode(text) for text in texts]
    rounds = math.ceil(sum(map(len, encoded)) / (BATCH_PIECES * workers))
    shares = _share_out([len(ids) for ids in encoded], min(len(texts), rounds * workers))

    @torch.inference_mode()
    def work(numbers: list[int]) -> np.ndarray:
        return function(pieces.batch([encoded[i] for i in numbers], device), numbers).cpu().numpy()

    return np.concatenate(list(pool.map(work, shares)))[np.argsort(np.concatenate(shares))]


def _share_out(lengths: list[int], count: int) -> list[list[int]]:
    """The texts' numbers in `count` shares of nearly equal length: the longest text left joins the shortest share."""
    shares: list[list[int]] = [[] for _ in range(count)]
    totals = [(0, share) for share in range(count)]  # a heap
    for number in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        total, shortest = totals[0]
        shares[shortest].append(number)
        heapq.heapreplace(totals, (total + lengths[number], shortest))
    return shares
