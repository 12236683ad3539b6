"""Where fits begin."""

import numpy as np

from statewise.choice.data import ChoiceData
from statewise.choice.objective import mean_squares
from statewise.choice.parameters import Parameters
from statewise.errors import InputError

_STAY = 4.0  # B's diagonal: a state lasts some tens of trials
_NEARBY = 0.3  # in logits: the noise of a start around an earlier fit
# Fresh starts take turns at these (added, multiplied) noise levels. Near copies of the GLM most
# often reach the best optimum; the bolder ones reach those that they miss.
_FRESH = ((0.3, 0.0), (1.0, 0.0), (0.5, 1.0))


def blank(data: ChoiceData, n_states: int, n_choices: int, pairwise: bool = False) -> Parameters:
    """Sticky states with weights of 0, and the response times' overall mean and spread."""
    K, E, M = n_states, data.Z.shape[1], data.U.shape[1]
    timing = np.zeros((K, 1, E + 1 if E else 0))
    if data.response_time is not None and data.timed.any():
        Z, logs = data.Z[data.timed], np.log(data.response_time[data.timed])
        timing[..., :-1] = weights = np.linalg.lstsq(Z, logs)[0]
        timing[..., -1] = np.log(max((logs - Z @ weights).std(), 0.01))
    return Parameters(
        np.zeros(K),
        _STAY * (np.eye(K) - 1 / K),
        np.zeros((K if pairwise and M else 1, K, M)),
        np.zeros((K, n_choices - 1, data.X.shape[1])),
        timing,
    )


def from_glm(
    glm: Parameters, like: Parameters, data: ChoiceData, n: int, rng: np.random.Generator
) -> list[Parameters]:
    """`n` starts whose states are noisy copies of the one-state fit."""
    unit, starts = mean_squares(data, like), []
    for number in range(n):
        added, multiplied = _FRESH[number % len(_FRESH)]
        weights = glm.weights * np.exp(rng.normal(0, multiplied, like.weights.shape) / 2)
        weights += rng.normal(0, added, weights.shape) / np.sqrt(unit.weights)
        timing = like.timing + rng.normal(0, added / 4, like.timing.shape) / np.sqrt(unit.timing)
        starts.append(like._replace(weights=weights, timing=timing))
    return starts


def around(
    start: Parameters, data: ChoiceData, n: int, rng: np.random.Generator
) -> list[Parameters]:
    """`start` itself, then `n` − 1 noisy copies."""
    if n == 1:
        return [start]
    spread = _NEARBY / np.sqrt(mean_squares(data, start).flat())
    return [start, *(start.like(rng.normal(start.flat(), spread)) for _ in range(n - 1))]


def extended(start: Parameters, like: Parameters) -> Parameters:
    """`start` in the shapes of `like`, which may add inputs, pairwise weights or times."""
    moves = start.transition_weights if start.transition_weights.size else like.transition_weights
    if len(moves) == 1:
        moves = np.repeat(moves, len(like.transition_weights), axis=0)
    result = Parameters(
        np.maximum(start.initial_logits, start.initial_logits.max() - 20),  # log 0 is no start
        start.baseline,
        moves,
        start.weights,
        start.timing if start.timing.size else like.timing,
    )
    for name, given, needed in zip(Parameters._fields, result, like, strict=True):
        if given.shape != needed.shape:
            raise InputError(
                f"start does not fit this model and data: its {name} have shape {given.shape}, "
                f"where {needed.shape} is needed."
            )
    return result
