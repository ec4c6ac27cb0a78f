"""An exact int8 matrix product for AVX2.

AVX2's own product of bytes adds them in 16 bits, which overflows. This widens both sides to 16 bits
and adds in 32, which takes no more multiplications.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hwdemo.models.kernels.compiler import kernel
from hwdemo.models.kernels.vectors import INT, at, call, repeat

LANES = 8
ROWS = 6  # a tile of ROWS × VECTORS sums, its weights, one input and one product fill the 16 registers
VECTORS = 2
COLUMNS = VECTORS * LANES
DEPTH = 2  # numbers that one instruction multiplies and adds, in each lane

_SUMS = ir.VectorType(INT, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_SHORTS = ir.VectorType(ir.IntType(16), DEPTH * LANES)
_BYTES = ir.VectorType(ir.IntType(8), DEPTH * LANES)


@intrinsic
def _tile(typing: Any, x: Any, panel: Any, steps: Any, out: Any) -> Any:
    """ROWS rows of int16 at address `x` times one panel, to `out`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        x, panel, steps, out = args
        sums = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in range(ROWS * VECTORS)]
        with cgutils.for_range(builder, steps) as loop:
            step = builder.add(panel, builder.mul(loop.index, panel.type(COLUMNS * DEPTH)))
            narrow = [builder.load(at(builder, _BYTES, step, part, _BYTES.count), align=1) for part in range(VECTORS)]
            weights = [builder.sext(vector, _SHORTS) for vector in narrow]
            for row in range(ROWS):
                index = builder.add(builder.mul(steps, steps.type(row)), loop.index)
                pair = builder.load(at(builder, INT, x, index, 2 * DEPTH), align=2)
                inputs = builder.bitcast(repeat(builder, pair, LANES), _SHORTS)
                for total, weight in zip(sums[row * VECTORS :], weights, strict=False):
                    products = call(builder, "llvm.x86.avx2.pmadd.wd", _SUMS, inputs, weight)
                    builder.store(builder.add(builder.load(total), products), total)
        for number, total in enumerate(sums):
            place = at(builder, _FLOATS, out, number, 4 * LANES)
            builder.store(builder.sitofp(builder.load(total), _FLOATS), place, align=4)

    return types.none(*[types.intp] * 4), generate


@kernel
def multiply(x: np.ndarray, packed: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """(x · Wᵀ) · scales, for contiguous unsigned bytes `x` whose rows are a multiple of ROWS."""
    (panels, steps, _, _), width, wide = packed.shape, len(scales), x.astype(np.int16)
    y, sums = np.empty((len(x), width), np.float32), np.empty((ROWS, COLUMNS), np.float32)
    for panel in range(panels):
        weights, first = np.intp(packed[panel].ctypes.data), panel * COLUMNS
        factors = scales[first : first + COLUMNS]
        for top in range(0, len(x), ROWS):
            _tile(np.intp(wide[top].ctypes.data), weights, steps, np.intp(sums.ctypes.data))
            for row in range(ROWS):
                out = y[top + row, first:]
                for column in range(len(factors)):
                    out[column] = sums[row, column] * factors[column]
    return y
