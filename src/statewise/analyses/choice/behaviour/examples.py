"""Single sessions, trial by trial."""

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.parts import Part
from statewise.support.arrays import Floats, first_rows

_MOST_TRIALS = 600  # of a session: more cannot be told apart on a page


def in_examples(cohort: CohortStates, values: Floats, *dims: str) -> xr.Variable:
    """(example, step, …): (trial, …) `values` at the start of each example session."""
    lengths, sessions = cohort.design.data.lengths, cohort.example_sessions
    steps = np.arange(min(*lengths[sessions], _MOST_TRIALS))
    rows = first_rows(lengths)[sessions, None] + steps
    return xr.Variable(("example", "step", *dims), values[rows])


def example_sessions(cohort: CohortStates) -> Part:
    design = cohort.design
    summary = xr.Dataset(
        {
            "example_posterior": in_examples(cohort, cohort.posterior, "state"),
            "example_choice": in_examples(cohort, design.data.y),
            "example_outcome": in_examples(cohort, design.outcome),
            "example_stimulus": in_examples(cohort, cohort.unscaled("X", cohort.stimulus)),
        },
        {"example": design.session[cohort.example_sessions]},
    )
    if cohort.block is not None:
        summary["example_block"] = in_examples(cohort, cohort.block)
    return summary, []


def example_inputs(cohort: CohortStates) -> Part:
    """The transition inputs in the user's units, and V · U under the subject's own model."""
    cohort.need_inputs()
    inputs = in_examples(cohort, cohort.design.data.U, "input")
    centre, scale = np.array(cohort.design.recipe.scaling["U"]).T
    V = cohort.models[cohort.example].parameters_.centred().transition_weights.mean(axis=0)
    variables = {
        "example_inputs": (inputs.dims, inputs.values * scale + centre),
        "example_drive": (("example", "step", "state"), inputs.values @ V.T, {"units": "logits"}),
    }
    return xr.Dataset(variables), []
