"""Ways to multiply unsigned bytes by int8 weights. They give the same bits."""

import numpy as np
import torch
from torch import Tensor

from hwdemo.models.kernels import overflow, product_avx2, product_vnni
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


class VnniProduct:
    """Ours, on one core."""

    ROWS = product_vnni.ROWS
    LARGEST_WEIGHT = 127

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        tile = product_vnni.COLUMNS, product_vnni.DEPTH
        self.packed, self.scales = _pack(_pad(weight.numpy(), *tile), *tile), scales.numpy()

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return product_vnni.multiply(_pad(x, 1, product_vnni.DEPTH), self.packed, self.scales)


class Avx2Product:
    """Ours, on one core without VNNI."""

    ROWS = product_avx2.ROWS
    LARGEST_WEIGHT = 127

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        tile = product_avx2.COLUMNS, product_avx2.DEPTH
        kept, self.starts, self.spills = overflow.split(_pad(weight.numpy(), *tile))
        self.packed, self.width = _pack(kept, *tile), len(weight)
        self.scales = np.pad(scales.numpy(), (0, len(kept) - len(weight)))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x = _pad(x, 1, product_avx2.DEPTH)
        return product_avx2.multiply(x, self.packed, self.starts, self.spills, self.scales, self.width)


Product = type[LibraryProduct | VnniProduct | Avx2Product]


def products() -> list[Product]:
    """Those that this processor runs with all eight bits of a weight, best first."""
    if not cpu_has("avx512_vnni"):
        return [LibraryProduct, Avx2Product] if cpu_has("avx_vnni") else [Avx2Product]
    library_wins = cpu_has("amx_int8") or limit_threads() > MOST_WORKERS  # it can use several cores for one product
    return [LibraryProduct, VnniProduct, Avx2Product] if library_wins else [VnniProduct, LibraryProduct, Avx2Product]


def _pad(matrix: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """With zeros, up to whole multiples of `rows` and `columns`."""
    below, beside = -len(matrix) % rows, -matrix.shape[1] % columns
    return np.pad(matrix, ((0, below), (0, beside))) if below or beside else matrix


def _pack(weight: np.ndarray, columns: int, depth: int) -> np.ndarray:
    """[output, input] -> [panel, step, column, depth], aligned to cache lines."""
    panels = weight.reshape(len(weight) // columns, columns, -1, depth).swapaxes(1, 2)
    room = np.empty(panels.size + 64, np.int8)
    packed = room[-room.ctypes.data % 64 :][: panels.size].reshape(panels.shape)
    packed[:] = panels
    return packed
