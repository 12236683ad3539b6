"""Operations on lanes that only the spike kernels need."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from statewise.hmm.simd.spaces import LanesType

FOLDED = 4  # a running sum as wide as the lanes would make the kernel wait on its stores


@intrinsic  # type: ignore[untyped-decorator]
def load_from(_: Any, array: Any, first: Any) -> Any:
    """The lanes that begin at element `first` of a contiguous array, as if it were flat."""
    lanes = LanesType(array.dtype.bitwidth)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        place = builder.bitcast(builder.gep(data, [values[1]]), lanes.vector.as_pointer())
        return builder.load(place, typ=lanes.vector, align=4)

    return lanes(array, types.intp), generate


def _part(builder: Any, vector: Any, first: int, size: int) -> Any:
    lanes = ir.VectorType(ir.IntType(32), size)(list(range(first, first + size)))
    return builder.shuffle_vector(vector, vector, lanes)


def _folded_product(builder: Any, pair: Any, size: int, result: Any = None) -> Any:
    """`result` plus each run of `size` lanes of the product of a `pair` of vectors."""
    for first in range(0, pair[0].type.count, size):
        term = builder.fmul(*(_part(builder, x, first, size) for x in pair), flags=("contract",))
        result = term if result is None else builder.fadd(result, term, flags=("contract",))
    return result


@intrinsic  # type: ignore[untyped-decorator]
def add_halves(_: Any, sums: Any, row: Any, a: Any, b: Any) -> Any:
    """Add both halves of a · b into row `row` of `sums` (row, half the lanes).

    It is faster than `add_product` but keeps the lanes' precision, so it suits terms that cancel.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        half = ir.VectorType(a.vector.element, a.width // 2)
        data = context.make_array(sums)(context, builder, values[0]).data
        place = builder.gep(builder.bitcast(data, half.as_pointer()), [values[1]])
        before = builder.load(place, typ=half, align=4)
        builder.store(_folded_product(builder, values[2:], half.count, before), place, 4)

    return types.none(sums, types.intp, a, b), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_product(_: Any, sums: Any, row: Any, a: Any, b: Any) -> Any:
    """Add the lanes of a · b into row `row` of the float64 `sums` (row, FOLDED)."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        result = _folded_product(builder, values[2:], 256 // a.bits)
        narrow = ir.VectorType(ir.DoubleType(), FOLDED)
        if a.bits == 32:
            result = builder.fadd(*(_part(builder, result, at, FOLDED) for at in (0, FOLDED)))
            result = builder.fpext(result, narrow)
        data = context.make_array(sums)(context, builder, values[0]).data
        place = builder.gep(builder.bitcast(data, narrow.as_pointer()), [values[1]])
        builder.store(builder.fadd(builder.load(place, typ=narrow, align=8), result), place, 8)

    return types.none(sums, types.intp, a, b), generate


@intrinsic  # type: ignore[untyped-decorator]
def square_root(_: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind, name = ir.FunctionType(x.vector, [x.vector]), f"llvm.sqrt.v{x.width}f{x.bits}"
        return builder.call(get_or_insert_function(builder.module, kind, name), values)

    return x(x), generate
