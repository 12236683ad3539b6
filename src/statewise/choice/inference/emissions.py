"""What each state emits: a choice and, optionally, a response time.

    p(choice c | state k) ∝ exp(W[k, c] · X[t]), with W[k, 0] = 0
    ln(response time) | state k ~ Normal(G[k] · Z[t], (MIN_SPREAD + exp(s[k]))²)

Each term's gradient is the posterior times a *slope* times the covariates. The slopes are kept
from the likelihood pass, so the gradient costs no further exponential.
"""

import math

import numpy as np

from statewise.choice.inference.parameters import MIN_SPREAD, Parameters
from statewise.hmm.scores import add_outer
from statewise.hmm.simd.lanes import (
    absolute,
    add_to,
    fill,
    from_log,
    largest,
    load,
    load_as,
    maximum,
    one,
    plain,
    store,
    where_equal,
)
from statewise.hmm.simd.layout import Block, unpack
from statewise.hmm.simd.spaces import Space
from statewise.hmm.simd.workspace import Workspace
from statewise.hmm.sweep import Likelihoods, Sweep, from_logs
from statewise.hmm.transitions import dot
from statewise.support.arrays import Array, Floats
from statewise.support.jit import kernel


@kernel
def _choices(
    space: Space,
    X: Array,
    choice: Array,
    weights: Array,
    for_gradient: bool,
    likelihood: Array,
    slopes: Array,
) -> float:
    """Fill `likelihood`. Returns the largest |logit|.

    `slopes` gets each choice's odds against the first or, `for_gradient`, [chose c] − p(c).
    """
    steps, K, C, _ = slopes.shape
    extreme = nothing = fill(space, 0.0)
    for t in range(steps):
        # Three short loops overlap their steps better than one long one.
        for k in range(K):
            for c in range(C):
                logit = dot(space, weights, k, c, X, t)
                extreme = maximum(extreme, absolute(logit))
                store(slopes, (t * K + k) * C + c, logit)
        for row in range(t * K * C, (t + 1) * K * C):
            store(slopes, row, from_log(space, load(slopes, row)))
        code = load(choice, t)  # NaN, which does not equal itself, for no response
        for k in range(K):
            first = (t * K + k) * C
            norm = chosen = one(space)
            for c in range(C):
                odds = load_as(space, slopes, first + c)
                norm += odds
                chosen = where_equal(code, c + 1, odds, chosen)
            scale = one(space) / norm
            store(likelihood, t * K + k, where_equal(code, code, chosen * scale, one(space)))
            for c in range(C if for_gradient else 0):
                slope = where_equal(code, c + 1, fill(space, 1.0), nothing)
                slope -= plain(load_as(space, slopes, first + c) * scale)
                store(slopes, first + c, where_equal(code, code, slope, nothing))
    return largest(extreme)  # type: ignore[no-any-return]


@kernel
def _mix(space: Space, odds: Array, states: Array, chances: Array) -> None:
    """chances[t, c] = Σ_k states[t, k] p(c | k), where `states` are plain numbers."""
    steps, K, C, _ = odds.shape
    for t in range(steps):
        at = t * (C + 1)
        for c in range(C + 1):
            store(chances, at + c, fill(space, 0.0))
        for row in range(t * K, (t + 1) * K):
            norm = one(space)
            for c in range(C):
                norm += load_as(space, odds, row * C + c)
            scale, share = one(space) / norm, load(states, row)
            add_to(chances, at, share * plain(scale))
            for c in range(C):
                chance = plain(load_as(space, odds, row * C + c) * scale)
                add_to(chances, at + c + 1, share * chance)


@kernel
def _times(space: Space, Z: Array, time: Array, timing: Array, logs: Array, slopes: Array) -> None:
    """Fill the log densities of the times, and their slopes in the mean and in s."""
    steps, K, _, _ = slopes.shape
    E = Z.shape[1]
    for k in range(K):
        spread = MIN_SPREAD + math.exp(timing[k, 0, E])
        log_peak = -math.log(spread * math.sqrt(2 * math.pi))
        for t in range(steps):
            counts, log_time = load(time, 2 * t), load(time, 2 * t + 1)
            z = counts * (log_time - dot(space, timing, k, 0, Z, t)) * (1 / spread)
            store(logs, t * K + k, counts * (log_peak - log_time) - 0.5 * z * z)
            store(slopes, (t * K + k) * 2, z * (1 / spread))
            store(slopes, (t * K + k) * 2 + 1, (z * z - counts) * (1 - MIN_SPREAD / spread))


@kernel
def _add_scores(
    space: Space,
    covariates: Array,
    slopes: Array,
    n_weighted: int,
    filtered: Array,
    future: Array,
    first: int,
    stretch: int,
    scores: Array,
) -> None:
    """Of each state's slopes, `n_weighted` multiply the covariates and the rest stand alone."""
    (steps, K, C, _), D = slopes.shape, covariates.shape[1]
    for t in range(steps):
        at = t // stretch * scores.shape[1] + first
        for k in range(K):
            row = (t + 1) * K + k
            posterior = plain(load_as(space, filtered, row) * load_as(space, future, row))
            for c in range(C):
                residual = posterior * load(slopes, (t * K + k) * C + c)
                if c < n_weighted:
                    add_outer(scores, at, residual, covariates, t)
                    at += D
                else:
                    add_to(scores, at, residual)
                    at += 1


class ChoiceEmissions:
    """The emission family, at given parameters. It serves either gradients or predictions."""

    def __init__(self, parameters: Parameters, *, for_gradient: bool) -> None:
        self.weights, self.timing = parameters.weights, parameters.timing
        self.for_gradient = for_gradient

    def __call__(self, space: Space, block: Block, workspace: Workspace) -> Likelihoods | None:
        steps, (K, C, _) = block.steps(space), self.weights.shape
        likelihood = workspace.get("likelihood", space, steps, K)
        slopes = workspace.get("choice_slopes", space, steps, K, C)
        observed = block.packed("X", space), block.packed("choice", space, padding=math.nan)
        weights = np.ascontiguousarray(self.weights, space.dtype)
        extreme = _choices(space, *observed, weights, self.for_gradient, likelihood, slopes)
        if not extreme <= 2 * space.max_logit:
            return None
        if not self.timing.size:
            return Likelihoods(likelihood)
        logs = workspace.get("time_logs", space, steps, K)
        slopes = workspace.get("time_slopes", space, steps, K, 2)
        observed = block.packed("Z", space), block.packed("time", space)
        _times(space, *observed, np.ascontiguousarray(self.timing, space.dtype), logs, slopes)
        return from_logs(space, logs, workspace, times=likelihood)

    def add_scores(self, sweep: Sweep, stretch: int, scores: Array) -> None:
        """Add the weights' part to `scores`. These must be the last emissions that were filled."""
        space, (K, C, _) = sweep.space, self.weights.shape
        first = scores.shape[1] - self.timing.size - self.weights.size
        terms = [("X", "choice_slopes", C, C, first)]
        if self.timing.size:
            terms.append(("Z", "time_slopes", 2, 1, first + self.weights.size))
        posterior = sweep.filtered, sweep.future
        for covariates, name, n_slopes, n_weighted, first in terms:
            slopes = sweep.workspace.get(name, space, sweep.steps, K, n_slopes)
            packed = sweep.block.packed(covariates, space)
            _add_scores(space, packed, slopes, n_weighted, *posterior, first, stretch, scores)

    def write_predictions(self, sweep: Sweep, rows: Floats) -> None:
        """Put p(choice at t | steps before t) in `rows` (row, choice)."""
        space, (K, C, _) = sweep.space, self.weights.shape
        odds = sweep.workspace.get("choice_slopes", space, sweep.steps, K, C)
        chances = sweep.workspace.get("chances", space, sweep.steps, C + 1)
        _mix(space, odds, sweep.predicted(), chances)
        unpack(chances, rows)


def choice_probabilities(weights: Floats, X: Floats) -> Floats:
    """(trial, state, choice): p(choice | state, covariates)."""
    K, C, D = weights.shape
    logits = np.zeros((C + 1, K, len(X)))  # trials last, where NumPy is fast
    logits[1:] = (weights.transpose(1, 0, 2).reshape(-1, D) @ X.T).reshape(C, K, -1)
    logits -= logits.max(axis=0)
    odds = np.exp(logits, out=logits)
    odds /= odds.sum(axis=0)
    return odds.T
