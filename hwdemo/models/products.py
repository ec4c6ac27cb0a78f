"""Two ways to multiply unsigned bytes by int8 weights. They give the same bits."""

import numpy as np
import torch
from torch import Tensor

from hwdemo.models.kernels import product
from hwdemo.models.machine import cpu_has, limit_threads
from hwdemo.models.workers import MOST_WORKERS


class LibraryProduct:
    """oneDNN's, which also knows AMX and 256-bit VNNI."""

    ROWS = 8  # it generates code for each new number of rows, so rows come in blocks

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self.packed = torch.ops.onednn.qlinear_prepack(weight, None)
        self.scales, self.zeros = scales, torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        unscaled = (1.0, 0)  # a scale and a zero point
        output: tuple[object, ...] = (torch.float32, "none", [], "")  # no fused operation
        return torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(x), *unscaled, self.packed, self.scales, self.zeros, None, *unscaled, *output
        ).numpy()


class StreamingProduct:
    """Ours, on one core. It is as fast when the weights come from memory as when they are in cache."""

    ROWS = product.ROWS

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self.packed, self.scales = product.pack(weight.numpy()), scales.numpy()

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if spare := -x.shape[1] % product.DEPTH:
            x = np.pad(x, ((0, 0), (0, spare)))
        return product.multiply(x, self.packed, self.scales)


def products() -> list[type[LibraryProduct | StreamingProduct]]:
    """Those that this processor runs, best first."""
    if not cpu_has("avx512_vnni"):
        return [LibraryProduct]
    library_wins = cpu_has("amx_int8") or limit_threads() > MOST_WORKERS  # it can use several cores for one product
    return [LibraryProduct, StreamingProduct] if library_wins else [StreamingProduct, LibraryProduct]
