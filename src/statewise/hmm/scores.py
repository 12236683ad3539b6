"""The chain's share of the log-likelihood's gradient.

By Fisher's identity the gradient is the posterior mean of the complete-data gradient. For the
logit of the move i → j at step t that is ξ_t[i, j] − γ_{t−1}[i] A_t[i, j]: the moves that were
made less those that were expected.

Gradients are summed over short stretches of each lane, into `scores` (stretch, parameter, lane).
The scores' sum is the gradient, and their covariance estimates the curvature almost for free.
The chain's parameters come first: the initial logits, then B, then V.
"""

from statewise.hmm.simd.lanes import (
    Lanes,
    add_to,
    differ,
    fill,
    fill_as,
    load,
    load_as,
    store,
    times_difference,
    total,
    where_equal,
    zero,
)
from statewise.hmm.simd.layout import FIRST, LATER
from statewise.hmm.simd.spaces import Space
from statewise.support.arrays import Array, Floats
from statewise.support.jit import inline, kernel


@inline
def add_outer(scores: Array, first: int, residual: Lanes, covariates: Array, t: int) -> None:
    """scores[first + m] += residual · covariates[t, m]."""
    n = covariates.shape[1]
    for m in range(n):
        add_to(scores, first + m, residual * load(covariates, t * n + m))


@kernel
def chain_scores(
    space: Space,
    position: Array,
    initial: Array,
    base: Array,
    drive: Array,
    row_scale: Array,
    inputs: Array,
    likelihood: Array,
    inverse_evidence: Array,
    filtered: Array,
    future: Array,
    made: bool,
    expected: bool,
    stretch: int,
    scratch: Array,
    scores: Array,
) -> None:
    """Zero `scores` and add the moves `made` less those `expected`; either can be left out."""
    (steps, M, _), (_, R, K, _), P = inputs.shape, drive.shape, scores.shape[1]
    for row in range(len(scores) * P):
        store(scores, row, fill(space, 0.0))
    for t in range(steps):
        now, at_initial = min(t, len(drive) - 1), t // stretch * P
        at_base, at_weights = at_initial + K, at_initial + K + K * K
        here, scale = load(position, t), load_as(space, inverse_evidence, t)
        any_begins = differ(fill(space, LATER), here, 0.0)
        for i in range(K):
            behind = load_as(space, filtered, t * K + i) * load_as(space, row_scale, now * K + i)
            store(scratch, i, where_equal(here, LATER, behind, zero(space)))
            store(scratch, K + i, load_as(space, future, t * K + i) if expected else zero(space))
        for j in range(K):
            ahead = load_as(space, future, (t + 1) * K + j)
            ahead *= load_as(space, likelihood, t * K + j) * scale if made else zero(space)
            residual = fill(space, 0.0)
            for i in range(K):
                move = load_as(space, scratch, i) * fill_as(space, base[i, j])
                move *= load_as(space, drive, (now * R + min(i, R - 1)) * K + j)
                surplus = times_difference(move, ahead, load_as(space, scratch, K + i))
                add_to(scores, at_base + i * K + j, surplus)
                residual += surplus
                if R > 1 and j < K - 1:
                    add_outer(scores, at_weights + (i * K + j) * M, surplus, inputs, t)
            if R == 1 and j < K - 1:
                add_outer(scores, at_weights + j * M, residual, inputs, t)
            if any_begins:  # before a first step, `future` is 1
                surplus = times_difference(
                    fill_as(space, initial[j]), ahead, load_as(space, scratch, K + j)
                )
                add_to(scores, at_initial + j, where_equal(here, FIRST, surplus, fill(space, 0.0)))
    # The surpluses sum to 0 over destinations, which gives the last one's weights.
    for origin in range(len(scores) * R):
        first = origin // R * P + K + K * K + origin % R * K * M
        for row in range((K - 1) * M):
            add_to(scores, first + (K - 1) * M + row % M, 0.0 - load(scores, first + row))


@kernel
def add_gradient(scores: Array, gradient: Floats) -> None:
    """gradient[p] += the sum of scores[:, p, :]."""
    n_stretches, P, _ = scores.shape
    for p in range(P):
        partial = load(scores, p)
        for stretch in range(1, n_stretches):
            partial += load(scores, stretch * P + p)
        gradient[p] += total(partial)
