"""All that the figures show of the fits with one number of states."""

from collections.abc import Sequence
from dataclasses import replace

import xarray as xr

from statewise.analyses.choice.behaviour import blocks, engagement, examples, transitions, weights
from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.behaviour.fixed_comparison import (
    fixed_comparison,
    with_fixed_transitions,
)
from statewise.analyses.choice.behaviour.profiles import state_profiles
from statewise.analyses.choice.behaviour.psychometric import psychometric
from statewise.analyses.parts import assemble
from statewise.choice.covariates.design import Design
from statewise.data.trials import Trials
from statewise.validation.intervals import ESTIMATES

# In the order of their findings.
_PARTS = (
    weights.choice_weights,
    psychometric,
    weights.transition_weights,
    weights.reward_gap,
    weights.warm_up,
    transitions.transition_matrix,
    examples.example_sessions,
    examples.example_inputs,
    state_profiles,
    blocks.occupancy,
    blocks.block_matching,
    transitions.state_changes,
    transitions.dwell_times,
    transitions.run_lengths,
    engagement.response_times,
    engagement.session_course,
    engagement.reward_dependence,
    fixed_comparison,
)

# Those of the cohort and of its subjects; then their `trial_states`, if these are at hand.
Fits = Sequence[xr.Dataset]


def describe(cohort: CohortStates) -> xr.Dataset:
    summary = assemble(_PARTS, cohort, cohort.design.simulated).assign_coords(estimate=ESTIMATES)
    return summary.assign_attrs(
        example_subject=cohort.design.subjects[cohort.example],
        samples=cohort.samples.description,
        stimulus=cohort.pooled.covariates_[cohort.stimulus],
    )


def summarise_behaviour(
    trials: Trials, design: Design, fits: Fits, fixed: Fits | None = None
) -> xr.Dataset:
    """Describe `fits` to the `design` of `trials`, and compare them with the `fixed` ones."""
    cohort = CohortStates.from_fits(design, *fits)
    cohort = replace(cohort, block=trials.block, response_time=trials.response_time)
    if fixed is not None:
        cohort = with_fixed_transitions(cohort, CohortStates.from_fits(design, *fixed))
    return describe(cohort)
