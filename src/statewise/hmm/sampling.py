"""Drawing states from the chain, one step at a time so that a closed loop can use it."""

import math
from typing import NamedTuple

import numpy as np

from statewise.hmm.transitions import Chain
from statewise.support.arrays import Floats, Ints
from statewise.support.jit import inline, kernel


@inline
def draw(logits: Floats, n: int, uniform: float) -> int:
    """An index drawn from softmax(logits[:n]), which it overwrites."""
    if n == 2:  # the same draw, with no branch that depends on the data
        return int(uniform * (1.0 + math.exp(logits[1] - logits[0])) >= 1.0)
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


class Sampler(NamedTuple):
    """A chain as `draw_state` takes it. The last origin stands for the start of a sequence."""

    logits: Floats  # (origin + 1, destination)
    cumulative: Floats  # the same as running sums of probabilities, for steps with no inputs
    weights: Floats  # (origin or 1, destination, input)

    @classmethod
    def of(cls, chain: Chain) -> "Sampler":
        logits = np.vstack([chain.baseline, chain.log_initial])
        running = np.exp(logits).cumsum(axis=1)
        return cls(logits, running / running[:, -1:], chain.weights)


@inline
def draw_state(
    sampler: Sampler, previous: int, inputs: Floats, t: int, uniform: float, scratch: Floats
) -> int:
    """The state at row t, after `previous`, which is K at the start of a sequence."""
    logits, cumulative, weights = sampler
    R, K, M = weights.shape
    if M == 0 or previous == K:
        state = 0
        for j in range(K - 1):
            state += cumulative[previous, j] <= uniform
        return state
    for j in range(K):
        logit = logits[previous, j]
        for m in range(M):
            logit += weights[min(previous, R - 1), j, m] * inputs[t, m]
        scratch[j] = logit
    return draw(scratch, K, uniform)


@kernel
def _sample(
    sampler: Sampler, inputs: Floats, lengths: Ints, uniform: Floats, scratch: Floats, path: Ints
) -> None:
    t = 0
    for length in lengths:
        state = len(scratch)
        for _ in range(length):
            path[t] = state = draw_state(sampler, state, inputs, t, uniform[t], scratch)
            t += 1


def sample_states(
    chain: Chain, lengths: Ints, rng: np.random.Generator, inputs: Floats | None = None
) -> Ints:
    """(row,): a path of states for each sequence."""
    n_rows = int(lengths.sum())
    inputs = np.empty((n_rows, 0)) if inputs is None else inputs
    path, scratch = np.empty(n_rows, np.int64), np.empty(chain.n_states)
    _sample(Sampler.of(chain), inputs, lengths, rng.random(n_rows), scratch, path)
    return path
