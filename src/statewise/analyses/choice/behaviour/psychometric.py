"""Choice probabilities against the stimulus, averaged over the real trials at each level."""

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.stimulus import stimulus_levels
from statewise.analyses.parts import Part, Unavailable
from statewise.choice.inference.emissions import choice_probabilities
from statewise.support.arrays import Floats, Ints
from statewise.support.tally import tally
from statewise.validation.intervals import binomial_interval, ratio, share_interval

_CHUNK = 50_000  # trials at a time, since each has a probability for every state and choice


def _sums(values: Floats, level: Ints, n_levels: int) -> Floats:
    """(level, …): the sums of (trial, …) values."""
    return np.tensordot(np.eye(n_levels)[level].T, values, 1)


def _observed(chosen: Floats) -> Floats:
    """(estimate, level, choice) from (session, level, choice) counts, with sessions as samples.

    Sessions can agree by chance, so the interval is at least that of independent trials.
    """
    counts = chosen.sum(axis=2, keepdims=True)
    value, low, high = binomial_interval(chosen.sum(axis=0), counts.sum(axis=0))
    _, lower, higher = share_interval(chosen, counts)
    return np.array([value, np.fmin(low, lower), np.fmax(high, higher)])


def _by_state(cohort: CohortStates, level: Ints, n_levels: int) -> Floats:
    """(level, state, choice): the real choices, weighted by each state's posterior.

    Sorting trials by their likeliest state would exaggerate, since a choice helps to decide that.
    """
    made, shape = cohort.design.data.responded, (n_levels, len(cohort.pooled.choices_))
    codes = level[made], cohort.design.data.y[made]
    chosen = np.stack([tally(codes, shape, p[made]) for p in cohort.posterior.T], axis=1)
    return ratio(chosen, chosen.sum(axis=2, keepdims=True))


def psychometric(cohort: CohortStates) -> Part:
    """Each pooled state's curves; and the example subject's choices beside its own model's."""
    data, W = cohort.design.data, cohort.pooled.parameters_.weights
    levels, level = stimulus_levels(cohort.unscaled("X", cohort.stimulus))
    n = len(levels)
    if n == 1:
        raise Unavailable("the stimulus does not vary")
    chunks = (slice(first, first + _CHUNK) for first in range(0, len(level), _CHUNK))
    sums = np.sum([_sums(choice_probabilities(W, data.X[c]), level[c], n) for c in chunks], axis=0)

    own, rows = cohort.design_of(cohort.example), cohort.rows_of(cohort.example)
    made = own.data.responded
    seen, predicted = level[rows][made], cohort.models[cohort.example].predict_proba(own)[made]
    session = np.arange(len(own.session)).repeat(own.data.lengths)[made]
    chosen = tally((session, seen, own.data.y[made]), (len(own.session), n, predicted.shape[1]))
    counts = chosen.sum(axis=(0, 2))[:, None]
    variables = {
        "level_trials": (("level",), np.bincount(level)),
        "state_curve": (("level", "state", "choice"), sums / np.bincount(level)[:, None, None]),
        "state_observed": (("level", "state", "choice"), _by_state(cohort, level, n)),
        "observed_curve": (("estimate", "level", "choice"), _observed(chosen)),
        "predicted_curve": (("level", "choice"), ratio(_sums(predicted, seen, n), counts)),
    }
    return xr.Dataset(variables, {"level": levels}), []
