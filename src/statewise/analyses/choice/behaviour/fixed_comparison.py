"""The states with input-driven transitions beside those with fixed ones."""

from copy import copy
from dataclasses import replace

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.behaviour.examples import shown
from statewise.analyses.parts import Part, Unavailable
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.matching import match_by_choices
from statewise.support.tally import tally
from statewise.validation.findings import Finding
from statewise.validation.intervals import ratio, share_interval

_BINS = 40


def with_fixed_transitions(cohort: CohortStates, fixed: CohortStates) -> CohortStates:
    """`cohort` with `fixed`, whose states take the places of those that choose most alike."""
    order = match_by_choices(
        fixed.pooled.parameters_.weights, cohort.pooled.parameters_.weights, cohort.design.data.X
    )

    def aligned(model: ChoiceGLMHMM) -> ChoiceGLMHMM:
        return copy(model).reorder(order, [fixed.names[k] for k in order])

    models = [aligned(model) for model in fixed.models]
    pooled, posterior = aligned(fixed.pooled), fixed.posterior[:, order]
    matched = replace(fixed, pooled=pooled, models=models, posterior=posterior)
    return replace(cohort, fixed=matched)


def fixed_comparison(cohort: CohortStates) -> Part:
    cohort.need_inputs()
    if (fixed := cohort.fixed) is None:
        raise Unavailable("subjects are fitted with fixed transitions only at the reported K")
    K, everyone = cohort.pooled.n_states, np.arange(len(cohort.state))
    driven, plain = (one.posterior[everyone, one.state] for one in (cohort, fixed))
    edges = np.linspace(1 / K, 1, _BINS + 1)
    places = (np.clip((p - 1 / K) / (1 - 1 / K) * _BINS, 0, _BINS - 1) for p in (driven, plain))
    agreement = tally((cohort.state, fixed.state), (K, K))
    n_trials = np.bincount(cohort.sample)
    surer, same = (
        share_interval(np.bincount(cohort.sample, holds), n_trials)
        for holds in (driven > plain, cohort.state == fixed.state)
    )
    variables = {
        "certainty": (
            ("driven_certainty", "fixed_certainty"),
            tally(tuple(places), (_BINS, _BINS)),
            {"units": "trials", "surer": surer[0], "edges": edges},
        ),
        "agreement": (("origin", "state"), ratio(agreement, agreement.sum(axis=1, keepdims=True))),
        "weights_fixed": (
            ("estimate", "state", "against", "covariate"),
            fixed.uncertainty.interval(lambda at: at.weights),
        ),
        "example_posterior_fixed": shown(cohort, fixed.posterior, "state"),
    }
    return xr.Dataset(variables), [
        Finding(
            "share_trials_surer_than_fixed",
            "The share of trials whose most probable state is more probable than under fixed "
            f"transitions; {cohort.interval_note}",
            *surer,
        ),
        Finding(
            "share_trials_same_state_as_fixed",
            "The share of trials in the same state as under fixed transitions; "
            + cohort.interval_note,
            *same,
        ),
    ]
