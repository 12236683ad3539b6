"""L-BFGS ascent whose base matrix is the covariance of the score.

That covariance estimates the curvature for a fraction of a pass, so no steps are spent learning
it, and a few L-BFGS pairs correct what it gets wrong. Far from an optimum it is too flat wherever
a probability is saturated, so it is damped in proportion to the gradient. Steps are taken in
single precision until its rounding would matter, and the last ones in double precision.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from statewise.arrays import Floats
from statewise.choice.likelihood import Evaluation

ROUGH_GAIN = 2e-3  # nats: single precision cannot see a smaller step
_DAMPING = 0.3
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


class Curvature:
    """An estimate of minus the Hessian."""

    def __init__(self, objective: Objective, here: Evaluation) -> None:
        self.metric = objective.metric
        self.pairs: deque[tuple[Floats, Floats]] = deque(maxlen=4 + 2 * objective.refresh)
        self.rebase(here)

    def rebase(self, here: Evaluation) -> None:
        if here.information is None:
            return
        self.information = here.information
        damping = _DAMPING * math.sqrt(here.gradient @ (here.gradient / self.metric))
        damped = here.information.copy()
        diagonal = np.einsum("ii->i", damped)
        diagonal += 1e-10 * diagonal + damping * self.metric
        self.factor = dpotrf(damped.T, lower=True, clean=False, overwrite_a=True)[0]

    def learn(self, move: Floats, change: Floats) -> None:
        """`change` is the fall in the gradient over `move`."""
        bend = move @ change
        if bend > 0:
            self.pairs.append((move / math.sqrt(bend), change / math.sqrt(bend)))
        else:
            self.pairs.clear()

    def step(self, gradient: Floats) -> Floats:
        weights = []
        for move, change in reversed(self.pairs):
            weights.append(move @ gradient)
            gradient = gradient - weights[-1] * change
        step: Floats = dpotrs(self.factor, gradient, lower=True)[0]
        for move, change in self.pairs:
            step += (weights.pop() - change @ step) * move
        return step


def maximise(
    objective: Objective,
    flat: Floats,
    tolerance: float,
    max_passes: int,
    referee: Referee | None = None,
    *,
    here: Evaluation | None = None,
) -> Ascent:
    """Climb until the next step promises less than `tolerance` nats.

    With a tolerance of `ROUGH_GAIN` or more, the result may be in single precision, unless the
    caller gives `here`, the exact evaluation at `flat`.
    """
    rough = here is None
    here = here or objective(flat, rough=True, information=True)
    curvature = Curvature(objective, here)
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
            if not curvature.pairs:
                stop = "stalled"
                break
            curvature.pairs.clear()
            reach = 1.0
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
