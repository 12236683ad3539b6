"""The states with input-driven transitions beside those with fixed ones."""

from copy import copy
from dataclasses import replace

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.behaviour.examples import in_examples
from statewise.analyses.parts import Part, Unavailable
from statewise.choice.labelled_weights import with_interval
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.matching import match_by_choices
from statewise.support.tally import tally
from statewise.validation.intervals import ratio, share_interval

_BINS = 40


def with_fixed_transitions(cohort: CohortStates, fixed: CohortStates) -> CohortStates:
    """`cohort` with `fixed`, whose states take the places of those that choose most alike."""
    order = match_by_choices(
        fixed.pooled.parameters_.weights, cohort.pooled.parameters_.weights, cohort.design.data.X
    )

    def aligned(model: ChoiceGLMHMM) -> ChoiceGLMHMM:
        return copy(model).reorder(order, [fixed.names[k] for k in order])

    models, posterior = [aligned(model) for model in fixed.models], fixed.posterior[:, order]
    matched = replace(fixed, pooled=aligned(fixed.pooled), models=models, posterior=posterior)
    return replace(cohort, fixed=matched)


def fixed_comparison(cohort: CohortStates) -> Part:
    cohort.need_inputs()
    if (fixed := cohort.fixed) is None:
        raise Unavailable("subjects are fitted with fixed transitions only at the reported K")
    K = cohort.pooled.n_states
    driven, plain = cohort.posterior.max(axis=1), fixed.posterior.max(axis=1)
    edges = np.linspace(1 / K, 1, _BINS + 1)
    places = (np.clip((p - 1 / K) / (1 - 1 / K) * _BINS, 0, _BINS - 1) for p in (driven, plain))
    agreement = tally((cohort.state, fixed.state), (K, K))
    n_trials = np.bincount(cohort.sample)
    surer = share_interval(np.bincount(cohort.sample, driven > plain), n_trials)
    same = share_interval(np.bincount(cohort.sample, cohort.state == fixed.state), n_trials)
    weights = fixed.uncertainty.interval(lambda at: at.weights)
    variables = {
        "certainty": (
            ("driven_certainty", "fixed_certainty"),
            tally(tuple(places), (_BINS, _BINS)),
            {"units": "trials", "surer": surer[0], "edges": edges},
        ),
        "agreement": (("origin", "state"), ratio(agreement, agreement.sum(axis=1, keepdims=True))),
        **with_interval("weights_fixed", ("state", "against", "covariate"), weights),
        "example_posterior_fixed": in_examples(cohort, fixed.posterior, "state"),
    }
    surer_means = (
        "The share of trials whose most probable state is more probable than under fixed "
        "transitions"
    )
    same_means = "The share of trials in the same state as under fixed transitions"
    return xr.Dataset(variables), [
        cohort.finding("share_trials_surer_than_fixed", surer_means, surer),
        cohort.finding("share_trials_same_state_as_fixed", same_means, same),
    ]
