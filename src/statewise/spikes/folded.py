"""Sums of products over lanes, kept a few numbers wide.

A running sum as wide as the lanes would make the Poisson kernel wait on its stores.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

FOLDED = 4


@intrinsic  # type: ignore[untyped-decorator]
def add_product(_: Any, sums: Any, row: Any, a: Any, b: Any) -> Any:
    """Add the lanes of a · b into row `row` of the float64 `sums` (row, FOLDED)."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        def part(vector: Any, first: int, size: int) -> Any:
            lanes = ir.VectorType(ir.IntType(32), size)(list(range(first, first + size)))
            return builder.shuffle_vector(vector, vector, lanes)

        result, size = None, 256 // a.bits
        for first in range(0, a.width, size):
            term = builder.fmul(*(part(x, first, size) for x in values[2:]), flags=("contract",))
            result = term if result is None else builder.fadd(result, term, flags=("contract",))
        narrow = ir.VectorType(ir.DoubleType(), FOLDED)
        if a.bits == 32:
            result = builder.fadd(part(result, 0, FOLDED), part(result, FOLDED, FOLDED))
            result = builder.fpext(result, narrow)
        data = context.make_array(sums)(context, builder, values[0]).data
        place = builder.gep(builder.bitcast(data, narrow.as_pointer()), [values[1]])
        builder.store(builder.fadd(builder.load(place, typ=narrow, align=8), result), place, 8)

    return types.none(sums, types.intp, a, b), generate
