"""L-BFGS ascent whose base matrix is the covariance of the score.

That covariance estimates the curvature for a fraction of a pass, so no steps are spent learning
it, and a few L-BFGS pairs correct what it gets wrong. Far from an optimum it is too flat wherever
a probability is saturated, so it is damped in proportion to the gradient. Steps are taken in
single precision until its rounding would matter, and the last ones in double precision.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf

from statewise.choice.inference.likelihood import Evaluation
from statewise.support.arrays import Floats
from statewise.support.jit import inline, kernel

ROUGH_GAIN = 2e-3  # nats: single precision cannot see a smaller step
_DAMPING = 0.3
_LONGEST_MEMORY = 44  # pairs
_MAX_MOVE = 2.0  # a step changes the logits by at most this, in root mean square
_STRAIGHT = 0.95  # a step that makes this share of its promised gain is followed by a longer one
_SUFFICIENT = 1e-4  # the share of its promised gain that a step must make


class Objective(Protocol):
    metric: Floats  # the mean squared change in the logits for a unit change in each parameter
    refresh: int  # steps between estimates of the curvature

    def __call__(self, flat: Floats, *, rough: bool, information: bool) -> Evaluation: ...


class Ascent(NamedTuple):
    """Where an optimiser ended, and why: "converged", "stalled", "pass limit" or the caller's."""

    flat: Floats
    at_end: Evaluation
    passes: int
    stop: str

    @classmethod
    def at(cls, flat: Floats) -> "Ascent":
        return cls(flat, Evaluation(-math.inf, np.zeros_like(flat)), 0, "not begun")


# Given the point and value after each step: a reason to stop there, or None.
Referee = Callable[[Floats, float], str | None]


@inline
def _dot(a: Floats, b: Floats) -> float:
    result = 0.0
    for p in range(len(a)):
        result += a[p] * b[p]
    return result


@inline
def _add_multiple(target: Floats, multiple: float, other: Floats) -> None:
    for p in range(len(target)):
        target[p] += multiple * other[p]


# L-BFGS's two loops, between which the base matrix is solved for. Together they turn the gradient
# in `step` into the step. `pairs` is a ring of (move, change in the gradient).


@kernel
def _newest_first(pairs: Floats, n_learned: int, weights: Floats, step: Floats) -> None:
    size = len(pairs)
    for n in range(n_learned - 1, max(0, n_learned - size) - 1, -1):
        weights[n % size] = _dot(pairs[n % size, 0], step)
        _add_multiple(step, -weights[n % size], pairs[n % size, 1])


@kernel
def _oldest_first(pairs: Floats, n_learned: int, weights: Floats, step: Floats) -> None:
    size = len(pairs)
    for n in range(max(0, n_learned - size), n_learned):
        excess = weights[n % size] - _dot(pairs[n % size, 1], step)
        _add_multiple(step, excess, pairs[n % size, 0])


@kernel
def _substitute(upper: Floats, step: Floats) -> None:
    """Divide `step` by upperᵀ upper."""
    for p in range(len(step)):
        step[p] /= upper[p, p]
        _add_multiple(step[p + 1 :], -step[p], upper[p][p + 1 :])
    for p in range(len(step) - 1, -1, -1):
        step[p] = (step[p] - _dot(step[p + 1 :], upper[p][p + 1 :])) / upper[p, p]


@kernel
def damping(gradient: Floats, metric: Floats) -> float:
    """The multiple of `metric` to add to the base matrix's diagonal."""
    steepness = 0.0
    for p in range(len(metric)):
        steepness += gradient[p] ** 2 / metric[p]
    return _DAMPING * math.sqrt(steepness)


@kernel
def _damp(matrix: Floats, gradient: Floats, metric: Floats) -> None:
    multiple = damping(gradient, metric)
    for p in range(len(metric)):
        matrix[p, p] += 1e-10 * matrix[p, p] + multiple * metric[p]


class Curvature:
    """An estimate of minus the Hessian. For a sparse one, override `rebase` and `solve`."""

    def __init__(self, objective: Objective, here: Evaluation) -> None:
        self.metric, memory = objective.metric, min(4 + 2 * objective.refresh, _LONGEST_MEMORY)
        self._pairs, self._weights = np.empty((memory, 2, len(self.metric))), np.empty(memory)
        self.n_learned = 0
        self.rebase(here)

    def rebase(self, here: Evaluation) -> None:
        if here.information is None:
            return
        self.information, damped = here.information, here.information.copy()
        _damp(damped, here.gradient, self.metric)
        self._upper = dpotrf(damped.T, lower=True, clean=False, overwrite_a=True)[0].T

    def solve(self, step: Floats) -> None:
        """Divide `step` by the base matrix."""
        _substitute(self._upper, step)

    def learn(self, move: Floats, change: Floats) -> None:
        """`change` is the fall in the gradient over `move`."""
        bend = move @ change
        if bend > 0:
            pair = self._pairs[self.n_learned % len(self._pairs)]
            pair[0], pair[1] = move, change
            pair /= math.sqrt(bend)
        self.n_learned = self.n_learned + 1 if bend > 0 else 0

    def step(self, gradient: Floats) -> Floats:
        step = gradient.copy()
        _newest_first(self._pairs, self.n_learned, self._weights, step)
        self.solve(step)
        _oldest_first(self._pairs, self.n_learned, self._weights, step)
        return step


def maximise(
    objective: Objective,
    flat: Floats,
    tolerance: float,
    max_passes: int,
    referee: Referee | None = None,
    *,
    here: Evaluation | None = None,
    curvature: Curvature | None = None,
) -> Ascent:
    """Climb until the next step promises less than `tolerance` nats.

    With a tolerance of `ROUGH_GAIN` or more, the result may be in single precision, unless the
    caller gives `here`, the exact evaluation at `flat`. A `curvature` must be based on `here`.
    """
    rough = here is None
    here = here or objective(flat, rough=True, information=True)
    curvature = curvature or Curvature(objective, here)
    passes, steps, reach, stop = 1, 0, 1.0, "pass limit"
    while passes < max_passes:
        step = curvature.step(here.gradient)
        slope = float(here.gradient @ step)
        if rough and (tolerance < ROUGH_GAIN > slope / 2 or reach < 1e-2):
            rough, reach, passes = False, 1.0, passes + 1
            here = objective(flat, rough=False, information=False)
            continue
        if 0 <= slope / 2 < tolerance:
            stop = "converged"
            break
        if reach < 1e-12 or not slope > 0:
            if not curvature.n_learned:
                stop = "stalled"
                break
            curvature.n_learned, reach = 0, 1.0
            continue

        size = reach * min(1.0, _MAX_MOVE / math.sqrt(step @ (step * objective.metric)))
        move, promised = size * step, size * slope
        there = objective(flat + move, rough=rough, information=steps % objective.refresh == 0)
        passes, gain = passes + 1, there.value - here.value
        if not gain >= _SUFFICIENT * promised:
            peak = promised / (2 * (promised - gain)) if math.isfinite(gain) else 0.0
            reach *= min(max(peak, 0.1), 0.5)  # towards the top of the parabola through both
            continue
        curvature.rebase(there)
        curvature.learn(move, here.gradient - there.gradient)
        flat, here, steps = flat + move, there, steps + 1
        reach = 2 * max(reach, 0.5) if gain > _STRAIGHT * promised else 1.0
        if referee is not None and (reason := referee(flat, here.value)):
            stop = reason
            break
    return Ascent(flat, here._replace(information=curvature.information), passes, stop)
