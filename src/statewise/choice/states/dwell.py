"""How often each state is left, and so how long it lasts.

Both come from the posterior. Where an input tracks the state, the model's transition matrix
averaged over all trials would count trials that were spent in other states, on which that input
makes this state look short-lived.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import Parameters
from statewise.support.arrays import Floats

_SAMPLE = 5_000  # trials
_TINY = 1e-12  # trials: keeps a state that is never visited, or never left, finite


def expected_moves(parameters: Parameters, data: ChoiceData) -> Floats:
    """(origin, destination): the expected number of each transition, given the choices."""
    return inference(parameters, data).expectations().moves


def transition_shares(moves: Floats) -> Floats:
    """(…, origin, destination): of the trials in each state, the share followed by each."""
    return np.asarray(moves / np.maximum(moves.sum(axis=-1, keepdims=True), _TINY))


def dwell_times(moves: Floats) -> Floats:
    """(…, state): the trials in each state for each exit from it. A session's end is no exit."""
    exits = (moves * (1 - np.eye(moves.shape[-1]))).sum(axis=-1)
    return np.asarray(np.maximum(moves.sum(axis=-1) / np.maximum(exits, _TINY), 1))


def log_dwell_function(fitted: Parameters, data: ChoiceData) -> Callable[[Parameters], Floats]:
    """log dwell (state,) as a function of the parameters near `fitted`, for its standard error.

    The posterior's own counts would hardly move with the parameters, as the choices pin them. So
    this takes the model's chance of leaving each state, on the trials that are spent in it.
    """
    rows = np.arange(len(data.y) - 1)[:: max(1, len(data.y) // _SAMPLE)]
    inside, inputs = inference(fitted, data).states("smoothed")[rows], data.U[rows + 1]

    def log_dwell(at: Parameters) -> Floats:
        logits = at.baseline + np.einsum("ijm,tm->tij", at.transition_weights, inputs)
        moves = np.einsum("ti,tij->ij", inside, softmax(logits, axis=2))
        return np.log(dwell_times(moves))

    return log_dwell
