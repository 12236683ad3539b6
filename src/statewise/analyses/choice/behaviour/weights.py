"""The fitted weights with their 95% intervals, of the cohort and of each subject."""

import warnings

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.parts import Part, Unavailable
from statewise.choice.fitting.uncertainty import Uncertainty
from statewise.choice.inference.parameters import Parameters
from statewise.choice.labelled_weights import (
    LOGITS,
    WEIGHT_DIMS,
    model_weights,
    shown_weights,
    weight_intervals,
    with_interval,
)
from statewise.errors import FitWarning
from statewise.support.arrays import Floats
from statewise.validation.findings import share_finding
from statewise.validation.intervals import Samples


def _own_uncertainty(cohort: CohortStates, subject: int) -> Uncertainty:
    own, at = cohort.design_of(subject), cohort.unshrunk[subject]
    samples = Samples.from_subjects(own.subject)
    with warnings.catch_warnings(action="ignore", category=FitWarning):  # it gets no interval
        return Uncertainty.of(at, cohort.pooled.default_prior(at), own.data, samples)


def choice_weights(cohort: CohortStates) -> Part:
    """The pooled W and V, and each subject's from its own data, with their intervals."""
    summary = model_weights(cohort.pooled, cohort.uncertainty)
    each = [_own_uncertainty(cohort, subject) for subject in range(len(cohort.models))]
    for name, dims in WEIGHT_DIMS.items():
        own = np.stack([weight_intervals(one, name) for one in each], axis=1)
        summary.update(with_interval(f"subject_{name}", ("subject", *dims), own))
    summary["engaged"] = "state", cohort.engaged
    return summary.assign_coords(subject=cohort.design.subjects), []


def transition_weights(cohort: CohortStates) -> Part:
    """Says whether the transition weights in `choice_weights` mean anything."""
    cohort.need_inputs()
    return xr.Dataset(), []


def reward_gap(cohort: CohortStates) -> Part:
    column, engaged = cohort.need_reward_input(), cohort.need_engagement()
    contrast = np.where(engaged, -1 / engaged.sum(), 1 / (~engaged).sum())

    def gap(at: Parameters) -> Floats:
        return np.asarray(shown_weights(at, "transition_weights")[:, column] @ contrast)

    gaps, name = np.array([gap(at) for at in cohort.unshrunk]), cohort.pooled.inputs_[column]
    gap_means = f"The pooled transition weight of {name}: disengaged less engaged states"
    share_means = "The share of subjects whose own data put that gap above 0"
    return xr.Dataset({"subject_reward_weight_gap": ("subject", gaps, LOGITS)}), [
        cohort.finding("reward_weight_gap", gap_means, cohort.uncertainty.interval(gap)),
        share_finding("share_subjects_reward_gap_positive", share_means, gaps > 0),
    ]


def warm_up(cohort: CohortStates) -> Part:
    """What the bumps add to each state's transition logit, over a session's trials."""
    cohort.need_inputs()
    data, columns = cohort.design.data, np.flatnonzero(model_weights(cohort.pooled)["is_bump"])
    if not len(columns):
        raise Unavailable("no transition input is a bump over the trial number")
    rows = data.rows_of(data.lengths.argmax(axis=0, keepdims=True))
    bumps = np.column_stack([cohort.unscaled("U", n)[rows] for n in columns.tolist()])
    last = np.flatnonzero((np.abs(bumps) > 1e-9).any(axis=1)).max(initial=0)
    scaled = bumps[: last + 1] / np.array(cohort.design.recipe.scaling["U"])[columns, 1]
    effect = cohort.uncertainty.interval(
        lambda at: scaled @ shown_weights(at, "transition_weights")[:, columns].T
    )
    return xr.Dataset(with_interval("warm_up_effect", ("early_trial", "state"), effect)), []
