"""One sample's fit, in which the condition may change both the weights and the transitions.

With the contrasts c[t, l] of schedule.py, the weights, the transitions' logits and those of a
session's first state are

    W[k] + Σ_l c[t, l] ΔW[l, k]
    B[i, j] + Σ_l c[t, l] ΔB[l, i, j]
    π[k] + Σ_l c[t, l] Δπ[l, k]

and the transition weights change as W does. A fit with only one kind of change would have to
explain the other kind by it. The changes have priors centred on 0, so no sample's values lean on
the condition's effect in the others. It is an ordinary GLM-HMM, with more columns in X and U.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from statewise.analyses.choice.conditions.schedule import Contrasts
from statewise.analyses.choice.light_fits import SHIFT_SPREAD, fit_sharing, with_weights
from statewise.choice.fitting.starts import Plan
from statewise.choice.inference.arrays import ChoiceData, sampling_step
from statewise.choice.inference.likelihood import inference, predict_choices
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.support.arrays import Floats, first_rows

# The prior's width for a change, in spreads between subjects. What it holds back of one kind of
# change shows as the other kind, in every subject alike, so it is wide.
_WIDTH = 2.0
_CERTAIN = 15.0  # a logit
_TYPICAL_TRIALS = 300  # about so many trials' inputs stand for all in the mean transition matrix


class LevelFit(NamedTuple):
    """A level that the sample lacks has NaN."""

    weights: Floats  # (level, state, choice − 1, covariate)
    input_weights: Floats  # (level, destination, input)
    moves: Floats  # (level, origin, destination): transitions, had the level held throughout
    occupancy: Floats  # (level, state)
    predicted: Floats  # (trial, choice)


def _widened_data(data: ChoiceData, contrasts: Floats) -> ChoiceData:
    """With e = [1, c]: X becomes [e ⊗ X, e], and U becomes [e ⊗ U, e on first trials, c].

    The last columns of X shift every state's bias alike, which would else pass for occupancy. No
    input reaches a session's first state, so each session gets an empty trial before it.
    """
    n, first = len(data.y), first_rows(data.lengths)
    terms, is_first = np.column_stack([np.ones(n), contrasts]), np.zeros((n, 1))
    is_first[first] = 1

    def crossed(columns: Floats) -> Floats:
        return np.reshape(terms[:, :, None] * columns[:, None], (n, -1))

    X = np.column_stack([crossed(data.X), terms])
    U = np.hstack([crossed(data.U * (1 - is_first)), terms * is_first, contrasts * (1 - is_first)])
    X, U, Z = (np.insert(matrix, first, 0, axis=0) for matrix in (X, U, data.Z))
    return ChoiceData(X, np.insert(data.y, first, np.nan), U, data.lengths + 1, Z)


def _widened(part: Parameters, n_levels: int, change: float, shift: float) -> Parameters:
    """For `_widened_data`. Each change gets `change` times the entry of `part` that it is to."""
    factors = np.r_[1, np.full(n_levels - 1, change)]
    first = np.outer(part.initial_logits, factors)[None]
    shared = np.dstack([np.kron(factors, part.transition_weights), first])
    moves = np.dstack(
        [shared.repeat(part.n_states, axis=0), part.baseline[..., None] * factors[1:]]
    )
    weights = np.asarray(np.kron(factors, part.weights), float)
    wide = part._replace(weights=weights, transition_weights=moves)
    return with_weights(wide, np.full((part.weights.shape[1], n_levels), shift))


def fit_levels(
    centre: Parameters, spread: Parameters, data: ChoiceData, contrasts: Contrasts
) -> LevelFit:
    """Around the cohort's parameters, `centre`, from which a subject strays by about `spread`."""
    (K, C, D), (n, M), L = centre.weights.shape, data.U.shape, len(contrasts.settings)
    wide = _widened_data(data, contrasts.columns)
    # The empty trial is in state 0, and the move out of it has the first state's probabilities.
    entry = centre._replace(initial_logits=centre.initial_logits - centre.baseline[0])
    start = _widened(entry, L, 0, 0)._replace(initial_logits=_CERTAIN * np.eye(K)[0])
    prior = Prior(start.flat(), _widened(spread, L, _WIDTH, SHIFT_SPREAD).flat())
    found = fit_sharing(L, wide, Plan([start], [], None), prior, L * (M + 1)).centred()

    terms = np.column_stack([np.ones(L), contrasts.settings])  # e at each level
    own, shifts = np.split(found.weights, [L * D], axis=2)
    weights = np.einsum("le,kced->lkcd", terms, own.reshape(K, C, L, D))
    for bias in np.flatnonzero((data.X == 1).all(axis=0))[:1]:
        weights[..., bias] += np.einsum("le,kce->lkc", terms, shifts)
    shared, _, by_origin = np.split(found.transition_weights, [L * M, L * (M + 1)], axis=2)
    input_weights = np.einsum("le,jem->ljm", terms, shared[0].reshape(K, L, M))
    baselines = found.baseline + np.einsum("le,ije->lij", contrasts.settings, by_origin)

    empty = first_rows(wide.lengths)
    states = np.delete(inference(found, wide).states("smoothed"), empty, axis=0)
    predicted = np.delete(predict_choices(found, wide), empty, axis=0)
    rows = np.arange(n - 1)[:: sampling_step(n, _TYPICAL_TRIALS)]
    drive = np.einsum("ljm,tm->tlj", input_weights, data.U[rows + 1])
    chances = softmax(baselines + drive[:, :, None], axis=3)
    moves = np.einsum("ti,tlij->lij", states[rows] + 1e-9, chances) * n / len(rows)
    return LevelFit(weights, input_weights, moves, contrasts.means(states), predicted)
