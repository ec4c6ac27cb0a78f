"""Sixteen float32 lanes as one Numba value, for short loops that LLVM does not vectorise well by itself.

LLVM maps them to the vectors that the processor has. `load` and `store` take a flat index into a
contiguous array and touch the first `count` lanes, without a bounds check.
"""

from typing import Any

from llvmlite import ir
from numba import float32, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

LANES = 16

INT = ir.IntType(32)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
_LANE_NUMBERS = ir.Constant(ir.VectorType(INT, LANES), list(range(LANES)))


class _Vector(types.Type):
    pass


_VECTOR = _Vector("float32x16")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, FLOATS)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, kind, name), args)


def repeat(builder: Any, value: Any, lanes: int = LANES) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, lanes), None), value, INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(INT, lanes), None))


def at(builder: Any, kind: Any, address: Any, count: Any, size: int) -> Any:
    """A pointer to `kind`, `count` times `size` bytes past `address`."""
    count = address.type(count) if isinstance(count, int) else count
    return builder.inttoptr(builder.add(address, builder.mul(count, address.type(size))), kind.as_pointer())


def _place(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: Any) -> tuple[Any, Any, Any]:
    """The address, alignment and mask that LLVM's masked loads and stores take."""
    address = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    mask = builder.icmp_signed("<", _LANE_NUMBERS, repeat(builder, builder.trunc(count, INT)))
    return builder.bitcast(address, FLOATS.as_pointer()), INT(4), mask


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    return _VECTOR(float32), lambda context, builder, signature, args: repeat(builder, args[0])


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, "llvm.fmuladd.v16f32", FLOATS, *args)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), generate


@intrinsic
def load(typing: Any, array: Any, index: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = _place(context, builder, array, *args)
        return call(builder, "llvm.masked.load.v16f32.p0", FLOATS, *place, ir.Constant(FLOATS, None))

    return _VECTOR(array, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = _place(context, builder, array, *args[:3])
        call(builder, "llvm.masked.store.v16f32.p0", ir.VoidType(), args[3], *place)

    return types.none(array, types.intp, types.intp, _VECTOR), generate
