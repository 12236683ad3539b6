"""The assumed-density filter of the drift, its exact gradient, and its smoother.

The drift is a vector of latents, each of which adds to one covariate's weight. Latent i has the
variance S[i], and keeps the share a[i] of its value over a step. The belief about them is
N(m, S − D). On each trial, with x the latents' covariates and g and h from `choices.observe`:

    m ← a m,  D ← a D a          the step from the trial before
    k = (S − D) x                the logit then has the mean w · X + m · x and the variance k · x
    m ← m + g k,  D ← D − h k kᵀ

All subjects form one sequence, as a = 0 between them. A filter's *state* is (latent + 2, latent):
D, m and k before the trial's choice, with rows padded to whole vectors of lanes. Only the state
before each block of trials is kept. A backward pass replays the block onto a tape, which stays in
the processor's cache.
"""

import math
from typing import NamedTuple

from statewise.choice.drift.choices import (
    Beliefs,
    Lapses,
    count_filters,
    cross_bend,
    observe,
    observe_backwards,
)
from statewise.hmm.simd.lanes import add_to, load, store, total
from statewise.hmm.simd.spaces import DOUBLE
from statewise.support.arrays import Floats, Ints
from statewise.support.jit import inline, kernel

WIDTH = DOUBLE.width
NEXT_TRIAL, NEXT_SESSION, FRESH = range(3)  # the kinds of step


class Latents(NamedTuple):
    column: Ints  # (latent,) of X
    variance: Floats  # S: (padded latent,)
    decay: Floats  # a: (kind of step, padded latent)


class Run(NamedTuple):
    """The trials, and the memory that a pass over them works in."""

    X: Floats  # (trial, covariate)
    y: Floats  # (trial,)
    step: Ints  # (trial,) the kind of step into the trial
    beliefs: Beliefs
    inputs: Floats  # x: (trial of a block, padded latent)
    tape: Floats  # (1 + trial of a block, filter, *state)
    checkpoints: Floats  # (block, filter, *state)


class Scores(NamedTuple):
    """Each block's share of the log-likelihood's gradient."""

    weights: Floats  # (block, choice − 1, covariate)
    lapses: Floats  # (block, choice), by the log odds
    variance: Floats  # (block, padded latent)
    log_decay: Floats  # (block, kind of step, padded latent)


@inline
def _copy(source: Floats, target: Floats) -> None:
    for row in range(source.size // WIDTH):
        store(target, row, load(source, row))


@inline
def _dot(a: Floats, b: Floats) -> float:
    result = 0.0
    for r in range(len(a) // WIDTH):
        result += total(load(a, r) * load(b, r))
    return result


@inline
def _multiply(matrix: Floats, n: int, vector: Floats, result: Floats) -> None:
    """result = the symmetric matrix in the first n rows, times `vector`."""
    R = len(vector) // WIDTH
    for r in range(R):
        partial = load(matrix, r) * vector[0]
        for i in range(1, n):
            partial += load(matrix, i * R + r) * vector[i]
        store(result, r, partial)


@inline
def _advance(
    latents: Latents, step: int, g: float, h: float, x: Floats, before: Floats, after: Floats
) -> None:
    """Learn from the last trial's g and h, take a step, and find k, in one sweep of the state."""
    n, R, decay = len(latents.column), len(x) // WIDTH, latents.decay[step]
    for r in range(R):
        a, last_k = load(decay, r), load(before[n + 1], r)
        k = load(latents.variance, r) * load(x, r)
        for i in range(n):
            row = (load(before, i * R + r) - last_k * (h * before[n + 1, i])) * (a * decay[i])
            store(after, i * R + r, row)
            k -= row * x[i]
        store(after[n], r, (load(before[n], r) + last_k * g) * a)
        store(after[n + 1], r, k)


@inline
def _play(latents: Latents, lapses: Lapses, run: Run, block: int, replay: bool) -> int:
    """Fill the tape for a block, and its beliefs unless it is a replay. Returns its length."""
    n, n_filters, beliefs = len(latents.column), count_filters(lapses), run.beliefs
    first = block * len(run.inputs)
    length = min(len(run.inputs), len(run.y) - first)
    for j in range(length):
        for i in range(n):
            run.inputs[j, i] = run.X[first + j, latents.column[i]]
    _copy(run.checkpoints[block], run.tape[0])
    for j in range(length):
        t, x = first + j, run.inputs[j]
        for f in range(n_filters):
            last, state = max(t - 1, 0), run.tape[j + 1, f]  # before trial 0, k is 0
            g, h = beliefs.slope[last, f], beliefs.bend[last, f]
            _advance(latents, run.step[t], g, h, x, run.tape[j, f], state)
            if not replay:
                beliefs.logits[t, f + len(lapses) - n_filters] += _dot(state[n], x)
                beliefs.variance[t, f] = max(_dot(state[n + 1], x), 1e-100)
        if not replay:
            observe(lapses, beliefs, t, run.y[t])
    return length


@kernel
def forward(latents: Latents, lapses: Lapses, run: Run) -> None:
    """Fill the beliefs, whose logits hold w · X at first, each from the earlier trials only."""
    for block in range(len(run.checkpoints)):
        length = _play(latents, lapses, run, block, False)
        if block + 1 < len(run.checkpoints):
            _copy(run.tape[length], run.checkpoints[block + 1])


@kernel
def recall(latents: Latents, lapses: Lapses, run: Run, means: Floats) -> None:
    """After `forward`, fill `means` (trial, filter, latent) with m, from earlier trials only."""
    n = len(latents.column)
    for block in range(len(run.checkpoints)):
        for j in range(_play(latents, lapses, run, block, True)):
            for f in range(count_filters(lapses)):
                for i in range(n):
                    means[block * len(run.inputs) + j, f, i] = run.tape[j + 1, f, n, i]


@inline
def _retreat(
    latents: Latents, step: int, x: Floats, state: Floats, dual: Floats, d_log_decay: Floats
) -> None:
    """Carry a backward pass's `dual`, a matrix M and vectors r and b, to the trial before.

    M ← a (M + x bᵀ + b xᵀ) a and r ← a r. If M and r are the derivatives by D and m, those by
    log a are added to `d_log_decay`.
    """
    n, R, decay = len(latents.column), len(x) // WIDTH, latents.decay[step]
    for r in range(R):
        a, own_x, b = load(decay, r), load(x, r), load(dual[n + 1], r)
        half = load(dual[n], r) * load(state[n], r) * 0.5
        for i in range(n):
            row = load(dual, i * R + r) + b * x[i] + own_x * dual[n + 1, i]
            half += row * load(state, i * R + r)
            store(dual, i * R + r, row * (a * decay[i]))
        store(dual[n], r, load(dual[n], r) * a)
        add_to(d_log_decay, r, half * 2.0)


@inline
def _differentiate(
    latents: Latents, lapses: Lapses, run: Run, block: int, duals: Floats, d: Floats, scores: Scores
) -> None:
    n, n_filters, beliefs = len(latents.column), count_filters(lapses), run.beliefs
    for j in range(_play(latents, lapses, run, block, True) - 1, -1, -1):
        t, x = block * len(run.inputs) + j, run.inputs[j]
        for f in range(n_filters):
            k, dual = run.tape[j + 1, f, n + 1], duals[f]
            _multiply(dual, n, k, dual[n + 1])
            d[0, f], d[1, f] = _dot(dual[n], k), -_dot(dual[n + 1], k)
        if math.isnan(run.y[t]):
            for c in range(len(lapses)):
                d[2, c] = d[3, c] = 0.0
        else:
            observe_backwards(lapses, beliefs, t, int(run.y[t]), d, scores.lapses[block])
        for c in range(1, len(lapses)):
            d_logit, d_weights, covariates = d[2, c], scores.weights[block, c - 1], run.X[t]
            for column in range(len(covariates)):
                d_weights[column] += d_logit * covariates[column]
        for f in range(n_filters):
            dual, g, h = duals[f], beliefs.slope[t, f], beliefs.bend[t, f]
            for r in range(len(x) // WIDTH):
                own_x = load(x, r)
                d_k = load(dual[n], r) * g - load(dual[n + 1], r) * (2 * h) + own_x * d[3, f]
                add_to(scores.variance[block], r, d_k * own_x)
                add_to(dual[n], r, own_x * d[2, f + len(lapses) - n_filters])
                store(dual[n + 1], r, d_k * -0.5)
            step = run.step[t]
            _retreat(latents, step, x, run.tape[j + 1, f], dual, scores.log_decay[block, step])


@kernel
def backward(
    latents: Latents, lapses: Lapses, run: Run, duals: Floats, d: Floats, scores: Scores
) -> None:
    """After `forward`, add the gradient to `scores`, by the chain rule from the last trial back.

    `duals` (filter, *state) starts at 0, and `d` is the scratch of `observe_backwards`.
    """
    for block in range(len(run.checkpoints) - 1, -1, -1):
        _differentiate(latents, lapses, run, block, duals, d, scores)


@inline
def _smooth(
    latents: Latents,
    lapses: Lapses,
    run: Run,
    block: int,
    probes: Floats,
    duals: Floats,
    scratch: Floats,
    revision: Floats,
    moments: Floats,
) -> None:
    n, beliefs = len(latents.column), run.beliefs
    covariance, product = scratch[0], scratch[1]
    for j in range(_play(latents, lapses, run, block, True) - 1, -1, -1):
        t, x = block * len(run.inputs) + j, run.inputs[j]
        _copy(x, probes[0])
        for f in range(count_filters(lapses)):
            revision[f] = _dot(duals[f, n], run.tape[j + 1, f, n + 1])
        for f in range(count_filters(lapses)):
            state, dual, k = run.tape[j + 1, f], duals[f], run.tape[j + 1, f, n + 1]
            g, h = beliefs.slope[t, f], beliefs.bend[t, f]
            for p in range(len(probes)):
                probe, overlap = probes[p], _dot(k, probes[p])
                _multiply(state, n, probe, product)
                for r in range(len(x) // WIDTH):
                    before = load(latents.variance, r) * load(probe, r) - load(product, r)
                    store(covariance, r, before + load(k, r) * (h * overlap))
                _multiply(dual, n, covariance, product)
                filtered = _dot(state[n], probe) + g * overlap
                moments[0, t, f, p] = filtered + _dot(dual[n], covariance)
                moments[1, t, f, p] = _dot(covariance, probe) - _dot(covariance, product)
            _multiply(dual, n, k, product)
            pull, shrink = g, h * (h * _dot(product, k) - 1) / 2
            for other in range(count_filters(lapses)):
                pull += cross_bend(lapses, beliefs, t, run.y[t], f, other) * revision[other]
            for r in range(len(x) // WIDTH):
                add_to(dual[n], r, load(x, r) * pull)
                store(dual[n + 1], r, load(product, r) * h + load(x, r) * shrink)
            _retreat(latents, run.step[t], x, state, dual, scratch[2])


@kernel
def smooth(
    latents: Latents,
    lapses: Lapses,
    run: Run,
    probes: Floats,
    duals: Floats,
    scratch: Floats,
    revision: Floats,
    moments: Floats,
) -> None:
    """After `forward`, the mean and variance of each probe · latents, given every trial.

    This is the Bryson–Frazier smoother, which inverts no matrix. With N(m, P) the belief after
    trial t, the smoothed one is N(m + P r, P − P M P), where r and M sum up the later trials.

    Args:
        probes: (probe, padded latent). The first is overwritten with each trial's x.
        duals: (filter, *state), at 0.
        scratch: (3, padded latent).
        revision: (filter,), scratch for k · r.
        moments: (mean or variance, trial, filter, probe), to be filled.
    """
    for block in range(len(run.checkpoints) - 1, -1, -1):
        _smooth(latents, lapses, run, block, probes, duals, scratch, revision, moments)
