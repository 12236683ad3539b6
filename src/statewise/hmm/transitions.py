"""Input-driven transitions: p(j | i) at step t ∝ exp(B[i, j] + V[i, j] · U[t]).

The matrix is never formed. It is kept as three factors,

    A_t[i, j] = row_scale[t, i] · base[i, j] · drive[t, i, j],

where base = exp(B) and drive = exp(V · U[t]). When V is the same for every origin i, `drive` has
one row, and a step costs K − 1 exponentials. With no inputs the factors have one step.
"""

import math
from typing import NamedTuple

import numpy as np

from statewise.hmm.simd.lanes import (
    Lanes,
    absolute,
    fill,
    fill_as,
    from_log,
    largest,
    load,
    load_as,
    maximum,
    one,
    store,
    zero,
)
from statewise.hmm.simd.layout import Block
from statewise.hmm.simd.spaces import Space
from statewise.hmm.simd.workspace import Workspace
from statewise.support.arrays import Array, Floats
from statewise.support.jit import inline, kernel


@inline
def _subtract_largest(logits: Floats) -> float:
    """Returns the sum of the exponentials of what is left."""
    top, odds = -math.inf, 0.0
    for logit in logits:
        top = max(top, logit)
    for j in range(len(logits)):
        logits[j] -= top
        odds += math.exp(logits[j])
    return odds


@kernel
def _shift(initial: Floats, baseline: Floats, weights: Floats) -> None:
    """Shifts that leave every probability as it is, and keep the exponentials in range."""
    (R, K, M), norm = weights.shape, math.log(_subtract_largest(initial))
    for j in range(K):
        initial[j] -= norm
        _subtract_largest(baseline[j])
        for r in range(R):
            for m in range(M):
                weights[r, j, m] -= weights[r, K - 1, m]


class Chain:
    """The hidden chain's parameters, as logits. A logit of −inf is a probability of 0.

    Args:
        initial_logits: (state,), for each sequence's first step.
        baseline: B, (origin, destination).
        weights: V, (origin, destination, input), with one origin if all share their weights.
            None gives fixed transitions.
    """

    def __init__(
        self, initial_logits: Floats, baseline: Floats, weights: Floats | None = None
    ) -> None:
        self.n_states = len(initial_logits)
        weights = np.zeros((1, self.n_states, 0)) if weights is None else weights
        self.log_initial = np.array(initial_logits, float)
        self.baseline = np.array(baseline, float, order="C")
        self.weights = np.array(weights, float, order="C")
        _shift(self.log_initial, self.baseline, self.weights)
        self._held: dict[Space, tuple[Array, Array, Array]] = {}

    def held_in(self, space: Space) -> tuple[Array, Array, Array]:
        """The initial probabilities, `base` and V, as kernels in `space` take them."""
        if space not in self._held:
            probabilities = space.from_log(self.log_initial), space.from_log(self.baseline)
            self._held[space] = (*probabilities, np.asarray(self.weights, space.dtype))
        return self._held[space]


class Factors(NamedTuple):
    """One block's transitions, in the order that the kernels take them."""

    position: Array  # (step, 1, lane)
    initial: Array  # (state,)
    base: Array  # (origin, destination)
    drive: Array  # (step or 1, origin or 1, destination, lane)
    row_scale: Array  # (step or 1, origin, lane)


def factorise(space: Space, chain: Chain, block: Block, workspace: Workspace) -> Factors | None:
    """The factors of every step's matrix, or None if `space` cannot hold them."""
    initial, base, weights = chain.held_in(space)
    n_origins, n_states, n_inputs = weights.shape
    steps = block.steps(space) if n_inputs else 1
    drive = workspace.get("drive", space, steps, n_origins, n_states)
    row_scale = workspace.get("row_scale", space, steps, n_states)
    inputs = block.packed("inputs", space)
    if _factorise(space, inputs, base, weights, drive, row_scale) > space.max_logit:
        return None
    return Factors(block.packed("position", space), initial, base, drive, row_scale)


@inline
def dot(space: Space, weights: Array, a: int, b: int, covariates: Array, t: int) -> Lanes:
    """weights[a, b] · covariates[t], a plain number."""
    n = covariates.shape[1]
    result = fill(space, 0.0)
    for m in range(n):
        result += weights[a, b, m] * load(covariates, t * n + m)
    return result


@inline
def _row_sum(space: Space, base: Array, i: int, values: Array, first: int) -> Lanes:
    """Σ_j base[i, j] · values[first + j]."""
    result = fill_as(space, base[i, 0]) * load_as(space, values, first)
    for j in range(1, len(base)):
        result += fill_as(space, base[i, j]) * load_as(space, values, first + j)
    return result


@kernel
def _factorise(
    space: Space, inputs: Array, base: Array, weights: Array, drive: Array, row_scale: Array
) -> float:
    """Fill `drive` and `row_scale`. Returns the largest |V · U|."""
    steps, R, K, _ = drive.shape
    extreme = fill(space, 0.0)
    for t in range(steps):
        for r in range(R):
            for j in range(K - 1):
                logit = dot(space, weights, r, j, inputs, t)
                extreme = maximum(extreme, absolute(logit))
                store(drive, (t * R + r) * K + j, logit)
            for row in range((t * R + r) * K, (t * R + r + 1) * K - 1):
                store(drive, row, from_log(space, load(drive, row)))
            store(drive, (t * R + r) * K + K - 1, one(space))
        for i in range(K):
            row = _row_sum(space, base, i, drive, (t * R + min(i, R - 1)) * K)
            store(row_scale, t * K + i, one(space) / row)
    return largest(extreme)  # type: ignore[no-any-return]


@inline
def push_forward(space: Space, base: Array, drive: Array, t: int, scaled: Array, j: int) -> Lanes:
    """Σ_i p[i] A_t[i, j], given scaled[i] = p[i] · row_scale[t, i]."""
    _, R, K, _ = drive.shape
    result = zero(space)
    if R == 1:
        for i in range(K):
            result += fill_as(space, base[i, j]) * load_as(space, scaled, i)
        return result * load_as(space, drive, t * K + j)
    for i in range(K):
        move = fill_as(space, base[i, j]) * load_as(space, drive, (t * K + i) * K + j)
        result += move * load_as(space, scaled, i)
    return result


@inline
def pull_back(space: Space, base: Array, drive: Array, t: int, ahead: Array, i: int) -> Lanes:
    """Σ_j A_t[i, j] ahead[j] / row_scale[t, i]. Call it for i = 0, 1, … on the same `ahead`.

    `ahead` has 2K rows: the second half is scratch, which origins that share a drive reuse.
    """
    _, R, K, _ = drive.shape
    if i < R:
        for j in range(K):
            driven = load_as(space, drive, (t * R + i) * K + j) * load_as(space, ahead, j)
            store(ahead, K + j, driven)
    return _row_sum(space, base, i, ahead, K)
