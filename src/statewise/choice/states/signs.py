"""Transition inputs that are signs of the state, not its causes.

The model takes every input for a cause. A noisy sign of the state, such as pupil size, then makes
the posterior flicker with its noise, and states seem half as long as they are. So dwell times are
counted under a fit without such inputs. A cause cannot be foretold from the state, once its own
past is known, and a sign can.
"""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from statewise.choice.covariates.design import Design
from statewise.choice.fitting.search import Search, fit
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.support.arrays import Bools, Floats, first_rows

_SPANS = (1, 2, 4, 16, 64)  # trials: the filters that stand for an input's own past
_LEVEL = 0.001


def without_inputs(
    dropped: Bools, parameters: Parameters, prior: Prior, data: ChoiceData
) -> tuple[Parameters, ChoiceData]:
    """The fit made again without the `dropped` (input,), and its data."""
    if not dropped.any():
        return parameters, data

    def fewer(full: Parameters) -> Parameters:
        return full._replace(transition_weights=full.transition_weights[..., ~dropped])

    data = replace(data, U=np.ascontiguousarray(data.U[:, ~dropped]))
    smaller = Prior(*(fewer(parameters.unflatten(part)).flat() for part in prior))
    return fit(data, [fewer(parameters)], smaller, Search()).parameters, data


def signs_of_state(parameters: Parameters, prior: Prior, design: Design) -> Bools:
    """(input,): the recorded columns that the state foretells. History is never a sign."""
    readings = design.recipe.reading("U").values()
    signs = np.array([any(r.startswith("column ") for r in reads) for reads in readings], bool)
    signs &= parameters.n_states > 1
    if signs.any():
        states = inference(*without_inputs(signs, parameters, prior, design.data))
        filtered = states.states("filtered")[:, 1:]
        for column in np.flatnonzero(signs):
            signs[column] = _foretold(design.data.U[:, column], filtered, design.data) < _LEVEL
    return signs


def _foretold(signal: Floats, states: Floats, data: ChoiceData) -> float:
    """Granger's p: whether `states` (trial, state − 1) help to predict the signal's next value."""
    from scipy.signal import lfilter

    past = [lfilter([1], [1, 2 / (span + 1) - 1], signal) for span in _SPANS]
    own = np.column_stack([np.ones(len(signal)), *past])
    later = np.delete(np.arange(len(signal)), first_rows(data.lengths))
    errors = []
    for known in (own[later - 1], np.column_stack([own, states])[later - 1]):
        weights = np.linalg.lstsq(known, signal[later])[0]
        errors.append(((signal[later] - known @ weights) ** 2).sum())
    n_free = max(len(later) - known.shape[1], 1)
    ratio = max(errors[0] - errors[1], 0) / states.shape[1] / max(errors[1] / n_free, 1e-12)
    return float(fdtrc(states.shape[1], n_free, ratio))
