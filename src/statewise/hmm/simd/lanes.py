"""What kernels can do with lanes: code that reads like scalar code and runs on vectors.

A value is either *plain* (ordinary numbers) or a *probability* in a `Space`. Both take +, *
and /; plain values also take −, and scalars as operands. Arrays are C-contiguous with the lanes
as their last axis, and `row` counts through all the other axes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from statewise.hmm.simd import elementary
from statewise.hmm.simd.elementary import Vector
from statewise.hmm.simd.spaces import LanesType

Lanes = Any  # a value that exists only inside kernels
Emitter = Callable[..., Any]


def _lanes_of(numba_type: Any) -> LanesType | None:
    """The lanes that a value, a space or an array holds."""
    if isinstance(numba_type, types.Array):
        return LanesType(numba_type.dtype.bitwidth)
    held = numba_type.instance_type if isinstance(numba_type, types.TypeRef) else numba_type
    return held if isinstance(held, LanesType) else None


def _lanes_among(numba_types: Any) -> list[LanesType]:
    return [lanes for lanes in map(_lanes_of, numba_types) if lanes is not None]


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Vector]:
    """Arguments as Vectors: a scalar is repeated, and an array with its row is a pointer."""
    lanes = _lanes_among(kinds)[0]
    operands, arguments = [], zip(kinds, values, strict=True)
    for kind, value in arguments:
        if isinstance(kind, types.Array):
            row_kind, row = next(arguments)
            data = context.make_array(kind)(context, builder, value).data
            rows = builder.bitcast(data, lanes.vector.as_pointer())
            value = builder.gep(rows, [context.cast(builder, row, row_kind, types.intp)])
        elif isinstance(kind, types.Number):
            scalar = context.cast(builder, value, kind, lanes.scalar)
            first = builder.insert_element(lanes.vector(None), scalar, ir.IntType(32)(0))
            everywhere = ir.VectorType(ir.IntType(32), lanes.width)(None)
            value = builder.shuffle_vector(first, first, everywhere)
        operands.append(Vector(builder, _lanes_of(kind) or lanes, value))
    return operands


def _define(function: Any, emit: Emitter, result: Callable[..., Any], *patterns: Any) -> None:
    """Teach Numba `function`. Its result's type is `result` of its arguments' lanes."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, kinds: Any, _: Any) -> Any:
            lanes = _lanes_among(kinds)
            if patterns and not any(all(map(isinstance, kinds, p)) for p in patterns):
                return None
            return result(*lanes)(*map(types.unliteral, kinds)) if lanes else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        out = emit(*_operands(context, builder, signature.args, values))
        return out.value if isinstance(out, Vector) else out

    infer_global(function, types.Function(Typing))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(generate)


def _same(*lanes: LanesType) -> LanesType:
    return lanes[0]


def _plain(*lanes: LanesType) -> LanesType:
    return LanesType(lanes[0].bits)


def _primitive(result: Callable[..., Any]) -> Callable[[Emitter], Emitter]:
    """Make the decorated emitter callable from kernels."""

    def register(emit: Emitter) -> Emitter:
        _define(emit, emit, result)
        return emit

    return register


def _add(a: Vector, b: Vector) -> Vector:
    if a.lanes.maximises:
        return a.max(b)
    return elementary.log_add_exp(a, b) if a.lanes.in_logs else a + b


def _multiply(a: Vector, b: Vector) -> Vector:
    return a + b if a.lanes.in_logs else a * b


def _divide(a: Vector, b: Vector) -> Vector:
    return a - b if a.lanes.in_logs else a / b


_PAIRS = (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)
for _emit, *_operators in (
    (_add, operator.add, operator.iadd),
    (Vector.__sub__, operator.sub, operator.isub),
    (_multiply, operator.mul, operator.imul),
    (_divide, operator.truediv),
):
    for _operator in _operators:
        _define(_operator, _emit, _same, *_PAIRS)


@_primitive(_same)
def load(row: Vector) -> Vector:
    """load(array, row): plain numbers."""
    return row.like(row.builder.load(row.value, typ=row.lanes.vector, align=4))


@_primitive(_same)
def load_as(_: Vector, row: Vector) -> Any:
    """load_as(space, array, row): probabilities."""
    return load(row)


@_primitive(lambda *_: types.none)
def store(row: Vector, value: Vector) -> None:
    """store(array, row, value)"""
    row.builder.store(value.value, row.value, align=4)


@_primitive(lambda *_: types.none)
def add_to(row: Vector, value: Vector) -> None:
    """add_to(array, row, value), for plain numbers."""
    store(row, load(row) + value)


@_primitive(_plain)
def fill(_: Vector, number: Vector) -> Vector:
    """fill(space, number): a plain number in every lane."""
    return number


@_primitive(_same)
def fill_as(_: Vector, number: Vector) -> Vector:
    """fill_as(space, number): a probability, as `Space.from_log` gave it, in every lane."""
    return number


@_primitive(_same)
def zero(space: Vector) -> Vector:
    return space.like(-math.inf if space.lanes.in_logs else 0.0)


@_primitive(_same)
def one(space: Vector) -> Vector:
    return space.like(0.0 if space.lanes.in_logs else 1.0)


@_primitive(_same)
def from_log(space: Vector, x: Vector) -> Vector:
    """The probability eˣ."""
    return x if space.lanes.in_logs else elementary.exp(x)


@_primitive(_plain)
def exp(x: Vector) -> Vector:
    return elementary.exp(x)


@_primitive(_plain)
def log(p: Vector) -> Vector:
    """The logarithm of a positive number or probability, as a plain number."""
    return p if p.lanes.in_logs else elementary.log(p)


@_primitive(_plain)
def plain(p: Vector) -> Vector:
    """A probability as a plain number."""
    return elementary.exp(p) if p.lanes.in_logs else p


@_primitive(_plain)
def times_difference(p: Vector, a: Vector, b: Vector) -> Vector:
    """p (a − b) as a plain number."""
    return plain(p + a) - plain(p + b) if p.lanes.in_logs else p * (a - b)


@_primitive(_same)
def maximum(a: Vector, b: Vector) -> Vector:
    return a.max(b)


@_primitive(_same)
def minimum(a: Vector, b: Vector) -> Vector:
    return a.min(b)


@_primitive(_plain)
def absolute(x: Vector) -> Vector:
    return x.abs()


@_primitive(lambda *lanes: lanes[-1])
def where_equal(x: Vector, key: Vector, then: Vector, otherwise: Vector) -> Vector:
    return then.where(x.compare("==", key), otherwise)


@_primitive(lambda *_: types.boolean)
def differ(a: Vector, b: Vector, tolerance: Vector) -> Any:
    """Whether, in any lane, two probabilities' ratio is further than `tolerance` from 1."""
    size = a.abs().max(1.0).min(1e300) if a.lanes.in_logs else a
    apart = a.builder.bitcast((a - b).abs().compare(">", size * tolerance), _mask(a))
    return a.builder.icmp_unsigned("!=", apart, _mask(a)(0))


def _mask(x: Vector) -> Any:
    return ir.IntType(x.lanes.width)


def _across(x: Vector, combine: Callable[[Vector, Vector], Vector]) -> Any:
    """Combine all lanes into one float64, by halves."""
    width = x.lanes.width
    for shift in (2**n for n in range(width.bit_length() - 1)):
        partners = ir.VectorType(ir.IntType(32), width)([n ^ shift for n in range(width)])
        x = combine(x, x.like(x.builder.shuffle_vector(x.value, x.value, partners)))
    return x.builder.fpext(x.builder.extract_element(x.value, ir.IntType(32)(0)), ir.DoubleType())


@_primitive(lambda *_: types.float64)
def total(x: Vector) -> Any:
    """The sum over lanes of plain numbers."""
    return _across(x, Vector.__add__)


@_primitive(lambda *_: types.float64)
def largest(x: Vector) -> Any:
    return _across(x, Vector.max)


@_primitive(lambda *_: types.float64)
def smallest(x: Vector) -> Any:
    return _across(x, Vector.min)
