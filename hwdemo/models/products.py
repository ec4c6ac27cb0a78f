"""Ways to multiply unsigned bytes by int8 weights. They give the same bits."""

from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from hwdemo.models.kernels import product_avx2, product_vnni
from hwdemo.models.machine import cpu_has, limit_threads
from hwdemo.models.workers import MOST_WORKERS


class LibraryProduct:
    """oneDNN's, which also knows AMX and 256-bit VNNI."""

    ROWS = 8  # it generates code for each new number of rows, so rows come in blocks
    LARGEST_WEIGHT = 127

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self.packed = torch.ops.onednn.qlinear_prepack(weight, None)
        self.scales, self.zeros = scales, torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        unscaled = (1.0, 0)  # a scale and a zero point
        output: tuple[object, ...] = (torch.float32, "none", [], "")  # no fused operation
        return torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(x), *unscaled, self.packed, self.scales, self.zeros, None, *unscaled, *output
        ).numpy()


class SevenBitProduct(LibraryProduct):
    """Without VNNI, oneDNN adds pairs of products in 16 bits. With weights this small, they cannot overflow."""

    LARGEST_WEIGHT = 63


class KernelProduct:
    """Ours, on one core."""

    kernel: ModuleType
    ROWS: int
    LARGEST_WEIGHT = 127

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self.packed, self.scales = _pack(weight.numpy(), self.kernel.COLUMNS, self.kernel.DEPTH), scales.numpy()

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if spare := -x.shape[1] % self.kernel.DEPTH:
            x = np.pad(x, ((0, 0), (0, spare)))
        return self.kernel.multiply(x, self.packed, self.scales)


class VnniProduct(KernelProduct):
    kernel, ROWS = product_vnni, product_vnni.ROWS


class Avx2Product(KernelProduct):
    kernel, ROWS = product_avx2, product_avx2.ROWS


Product = type[LibraryProduct | KernelProduct]


def products() -> list[Product]:
    """Those that this processor runs with all eight bits of a weight, best first."""
    if not cpu_has("avx512_vnni"):
        return [LibraryProduct, Avx2Product] if cpu_has("avx_vnni") else [Avx2Product]
    library_wins = cpu_has("amx_int8") or limit_threads() > MOST_WORKERS  # it can use several cores for one product
    return [LibraryProduct, VnniProduct, Avx2Product] if library_wins else [VnniProduct, LibraryProduct, Avx2Product]


def _pack(weight: np.ndarray, columns: int, depth: int) -> np.ndarray:
    """[output, input] -> [panel, step, column, depth], aligned to cache lines and padded with zeros."""
    padded = np.pad(weight, ((0, -len(weight) % columns), (0, -weight.shape[1] % depth)))
    panels = padded.reshape(len(padded) // columns, columns, -1, depth).swapaxes(1, 2)
    room = np.empty(panels.size + 64, np.int8)
    packed = room[-room.ctypes.data % 64 :][: panels.size].reshape(panels.shape)
    packed[:] = panels
    return packed
