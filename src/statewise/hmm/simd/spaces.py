"""The spaces.

A kernel takes a `Space` as its first argument, and Numba compiles it once for each space that
it meets. So one source serves fast screening, exact values, extreme parameters and Viterbi.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from statewise.support.arrays import Array, Floats

VECTOR_BYTES = 128  # several registers wide, which hides the latency of each instruction


class LanesType(types.Type):  # type: ignore[misc]
    """Numba's type for one number a lane, which LLVM lowers to AVX-512, AVX2 or NEON.

    With `in_logs` the numbers are held as logarithms; with `maximises`, a + b is max(a, b).
    """

    def __init__(self, bits: int, in_logs: bool = False, maximises: bool = False) -> None:
        self.bits, self.in_logs, self.maximises = bits, in_logs, maximises
        self.width = VECTOR_BYTES * 8 // bits
        super().__init__(f"Lanes{bits}{'Log' if in_logs else ''}{'Max' if maximises else ''}")

    @property
    def scalar(self) -> Any:
        return types.float64 if self.bits == 64 else types.float32

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.DoubleType() if self.bits == 64 else ir.FloatType(), self.width)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)


class Space:
    """How probabilities are held and added.

    Attributes:
        width: The number of lanes.
        floor: Underflow is harmless while every predicted state probability and every step's
            evidence stays above this: what is lost is then under 1e-308 / floor² of the result.
        max_logit: The largest logit whose exponential the space may hold.
        tolerance: Two probabilities agree if their ratio is this close to 1.
    """

    def __init__(self, bits: int, *, in_logs: bool = False, maximises: bool = False) -> None:
        lanes = LanesType(bits, in_logs, maximises)
        self._numba_type_ = types.TypeRef(lanes)
        self.dtype = np.dtype(f"float{bits}")
        self.width: int = lanes.width
        self.in_logs = in_logs
        self.floor = -math.inf if in_logs else 1e-75 if bits == 64 else 1e-12
        self.max_logit = math.inf if in_logs else -math.log(self.floor)
        self.tolerance = 1e-13 if bits == 64 else 2e-5
        self.maximising = self if maximises else Space(bits, in_logs=in_logs, maximises=True)

    def from_log(self, logs: Floats) -> Array:
        """Probabilities as this space holds them, given their logarithms."""
        return np.asarray(logs if self.in_logs else np.exp(logs), self.dtype)


SINGLE = Space(32)  # twice as fast and good to 7 digits: only for approaching an optimum
DOUBLE = Space(64)
LOG = Space(64, in_logs=True)  # slower, and holds any finite parameters

EXACT = (DOUBLE, LOG)  # the order in which to try them
