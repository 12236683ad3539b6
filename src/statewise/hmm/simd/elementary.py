"""Arithmetic, exp and log as LLVM vector instructions. Numba has no vector exp or log."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from statewise.hmm.simd.spaces import LanesType


@dataclass(frozen=True)
class Vector:
    """A value under compilation: each operator emits its instruction."""

    builder: Any
    lanes: LanesType
    value: Any

    def like(self, value: Any) -> "Vector":
        """A Vector of this type, from a Python number, an LLVM value or a Vector."""
        if isinstance(value, Vector):
            return value
        if isinstance(value, int | float):
            value = self.lanes.vector([float(value)] * self.lanes.width)
        return Vector(self.builder, self.lanes, value)

    def _emit(self, instruction: str, other: Any) -> "Vector":
        emit = getattr(self.builder, instruction)
        return self.like(emit(self.value, self.like(other).value, flags=("contract",)))

    def __add__(self, other: Any) -> "Vector":
        return self._emit("fadd", other)

    def __sub__(self, other: Any) -> "Vector":
        return self._emit("fsub", other)

    def __mul__(self, other: Any) -> "Vector":
        return self._emit("fmul", other)

    def __truediv__(self, other: Any) -> "Vector":
        return self._emit("fdiv", other)

    def compare(self, relation: str, other: Any) -> Any:
        return self.builder.fcmp_ordered(relation, self.value, self.like(other).value)

    def where(self, condition: Any, otherwise: Any) -> "Vector":
        return self.like(self.builder.select(condition, self.value, self.like(otherwise).value))

    def max(self, other: Any) -> "Vector":
        """The larger of the two, or `other` if either is NaN."""
        return self.where(self.compare(">", other), other)

    def min(self, other: Any) -> "Vector":
        """The smaller of the two, or `other` if either is NaN."""
        return self.where(self.compare("<", other), other)

    def bitwise(self, instruction: str, operand: int) -> "Vector":
        """An integer instruction on the numbers' bit patterns."""
        integers = ir.VectorType(ir.IntType(self.lanes.bits), self.lanes.width)
        bits = self.builder.bitcast(self.value, integers)
        result = getattr(self.builder, instruction)(bits, integers([operand] * self.lanes.width))
        return self.like(self.builder.bitcast(result, self.lanes.vector))

    def abs(self) -> "Vector":
        return self.bitwise("and_", 2 ** (self.lanes.bits - 1) - 1)

    def pattern(self, number: float) -> int:
        """The bit pattern of `number` at this precision."""
        bits = self.lanes.bits
        return int(np.array(number, f"float{bits}").view(f"int{bits}"))


def _format(x: Vector) -> tuple[int, int]:
    """The number of mantissa bits, and the exponent's bias."""
    return (52, 1023) if x.lanes.bits == 64 else (23, 127)


def _polynomial(x: Vector, coefficients: list[float]) -> Vector:
    """Σ c[n] xⁿ by Horner's rule. Shorter chains of steps would spill AVX2's registers."""
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = result * x + coefficient
    return result


def exp(x: Vector) -> Vector:
    """eˣ = 2ⁿ eʳ with |r| ≤ ln(2)/2. Out of range it gives 0 or infinity."""
    mantissa, bias = _format(x)
    x = x.like((bias + 1) * math.log(2)).min(x.like(-bias * math.log(2)).max(x))
    rounder = 1.5 * 2.0**mantissa + bias  # adding it leaves n + bias in the lowest bits
    rounded = x * (1 / math.log(2)) + rounder
    n = rounded - rounder
    r = x - n * 0.693359375 + n * 2.1219444005469058e-4  # ln 2 in two parts, the first exact
    series = [1 / math.factorial(k) for k in range(13 if x.lanes.bits == 64 else 7)]
    return _polynomial(r, series) * rounded.bitwise("shl", mantissa)


def log(x: Vector) -> Vector:
    """ln x = n ln 2 + 2 artanh((m − 1)/(m + 1)) with √½ ≤ m < √2, for positive, normal x."""
    mantissa, bias = _format(x)
    root_half = x.pattern(math.sqrt(0.5))
    shifted = x.bitwise("add", x.pattern(1.0) - root_half)
    exponent = shifted.bitwise("lshr", mantissa).bitwise("or_", x.pattern(2.0**mantissa))
    n = exponent - (2.0**mantissa + bias)
    m = shifted.bitwise("and_", 2**mantissa - 1).bitwise("add", root_half)
    s = (m - 1.0) / (m + 1.0)
    series = [2 / (2 * k + 1) for k in range(10 if x.lanes.bits == 64 else 5)]
    return n * math.log(2) + s * _polynomial(s * s, series)


def log_add_exp(a: Vector, b: Vector) -> Vector:
    larger = a.max(b)
    gap = (a.min(b) - larger).max(-math.inf)  # two zeros give NaN here
    return larger + log(exp(gap) + 1.0)
