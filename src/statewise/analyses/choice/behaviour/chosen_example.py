"""The example panels' numbers for a subject whom the user names. Nothing is fitted for them."""

from dataclasses import replace

import xarray as xr

from statewise.analyses.choice.behaviour import examples
from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.behaviour.psychometric import psychometric
from statewise.analyses.choice.behaviour.transitions import state_changes
from statewise.analyses.parts import assemble
from statewise.plots.settings import require_known

_PARTS = examples.example_sessions, examples.example_inputs, psychometric, state_changes


def describe_example(cohort: CohortStates, subject: str) -> xr.Dataset:
    """The variables of the summary of behaviour that depend on its example subject."""
    require_known("example_subject", "subject", [subject], list(cohort.design.subjects))
    cohort = replace(cohort, named_example=subject)
    summary = assemble(_PARTS, cohort, cohort.design.simulated).drop_dims("finding")
    if cohort.fixed is not None:
        fixed = examples.in_examples(cohort, cohort.fixed.posterior, "state")
        summary["example_posterior_fixed"] = fixed
    return summary.assign_attrs(example_subject=subject)
