"""Drawing states from the chain, one step at a time so that a closed loop can use it."""

import math

import numpy as np

from statewise.arrays import Floats, Ints
from statewise.hmm.transitions import Chain
from statewise.jit import inline, kernel


@inline
def draw(logits: Floats, n: int, uniform: float) -> int:
    """An index drawn from softmax(logits[:n]), which it overwrites."""
    top = logits[0]
    for k in range(1, n):
        top = max(top, logits[k])
    running = 0.0
    for k in range(n):
        running += 1.0 if logits[k] == top else math.exp(logits[k] - top)
        logits[k] = running
    chosen = 0
    for k in range(n - 1):
        chosen += logits[k] <= uniform * running
    return chosen


@inline
def draw_state(
    log_initial: Floats,
    baseline: Floats,
    weights: Floats,
    previous: int,
    inputs: Floats,
    t: int,
    uniform: float,
    scratch: Floats,
) -> int:
    """The state at row t, after `previous`, which is −1 at the start of a sequence."""
    R, K, M = weights.shape
    for j in range(K):
        logit = log_initial[j]
        if previous >= 0:
            logit = baseline[previous, j]
            for m in range(M):
                logit += weights[min(previous, R - 1), j, m] * inputs[t, m]
        scratch[j] = logit
    return draw(scratch, K, uniform)


@kernel
def _sample(
    log_initial: Floats,
    baseline: Floats,
    weights: Floats,
    inputs: Floats,
    lengths: Ints,
    uniform: Floats,
    scratch: Floats,
    path: Ints,
) -> None:
    t = 0
    for length in lengths:
        state = -1
        for _ in range(length):
            state = draw_state(
                log_initial, baseline, weights, state, inputs, t, uniform[t], scratch
            )
            path[t] = state
            t += 1


def sample_states(
    chain: Chain, lengths: Ints, rng: np.random.Generator, inputs: Floats | None = None
) -> Ints:
    """(row,): a path of states for each sequence."""
    n_rows = int(lengths.sum())
    inputs = np.empty((n_rows, 0)) if inputs is None else inputs
    path, scratch = np.empty(n_rows, np.int64), np.empty(chain.n_states)
    parameters = chain.log_initial, chain.baseline, chain.weights
    _sample(*parameters, inputs, lengths, rng.random(n_rows), scratch, path)
    return path
