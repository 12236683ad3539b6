"""Do groups of subjects differ, in their weights or in how they move between the states?"""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from statewise.analyses.choice.conditions.wording import differences_in, significance_tests
from statewise.analyses.choice.groups.subject_measures import SubjectMeasures, measure_subjects
from statewise.analyses.choice.light_fits import named_weights
from statewise.analyses.choice.stored_fits import pooled_model
from statewise.analyses.parts import as_summary
from statewise.choice.covariates.design import Design
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.dwell import dwell_times
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded
from statewise.validation.findings import Finding
from statewise.validation.significance import LEVEL, differences

_DWELL = "Dwell time (log2 trials)"


def summarise(design: Design, pooled: xr.Dataset) -> xr.Dataset:
    return compare_groups(design, pooled)


def _quantities(
    model: ChoiceGLMHMM, own: SubjectMeasures, states: list[str]
) -> Iterator[tuple[str, list[str], Floats]]:
    """Each quantity's name, the states that it is of, and its values (subject, state)."""
    if model.n_states > 1:
        visits = own.moves.sum(axis=2)
        yield "Occupancy", states, visits / np.maximum(visits.sum(axis=1, keepdims=True), 1)
        # A state that is never left has lasted for at least all of its trials.
        dwell = np.minimum(dwell_times(own.moves), np.maximum(visits, 1))
        # Animals vary less in how often they switch at all, so a change in that shows sooner.
        overall = np.maximum(visits.sum(axis=1), 1) / np.maximum((visits / dwell).sum(axis=1), 1)
        yield _DWELL, [*states, "All states"], np.log2(np.column_stack([dwell, overall]))
    weights = np.array([one.weights for one in own.parameters])
    for name, values in named_weights(weights, model.choices_, model.covariates_):
        yield name, states, values
    weights = np.array([one.transition_weights.mean(axis=0) for one in own.parameters])
    for m, name in enumerate(model.inputs_ if model.n_states > 1 else []):
        yield f"Transition weight: {name}", states, weights[..., m]


def groups_under(model: ChoiceGLMHMM, design: Design) -> xr.Dataset:
    """`compare_groups`, given the `model` that was fitted to all of `design`."""
    subjects = np.array(design.subjects)
    groups = np.array([design.group[design.sessions_of(name)[0]] for name in subjects])
    grouped, notes = groups != "", []
    if n_without := int((~grouped).sum()):
        notes.append(f"Subjects without a group are left out: {n_without} of {len(groups)}.")
    if len(set(groups[grouped])) < 2:
        notes.append("There are fewer than two groups, so nothing is compared.")
        return as_summary(xr.Dataset(), design.simulated, notes=notes)

    own, states = measure_subjects(model, design), model.state_names_
    if model.n_states == 1:
        notes.append("The model has one state, so only its weights are compared.")
    if not own.as_pooled:
        states = [f"Refitted {k + 1}" for k in range(model.n_states)]
        notes.append(
            "With each subject's side bias taken out, the cohort has other states than in the "
            "pooled fit, whose states may partly tell subjects apart. The groups are compared "
            "in the refitted states; their weights show what they do."
        )
    names, of_states, columns = zip(*_quantities(model, own, states), strict=True)
    values = np.hstack(columns)[grouped]
    summary = differences(values, groups[grouped], seeded(model.seed, "splits"))
    summary = summary.assign(value=(("subject", "measure"), values)).assign_coords(
        subject=subjects[grouped],
        subject_group=("subject", groups[grouped]),
        quantity=("measure", np.repeat(names, [len(of) for of in of_states])),
        state_name=("measure", np.concatenate(of_states)),
    )
    if alone := summary["group"].values[summary["n_subjects"] == 1].tolist():
        notes.append(f"A group of one subject has no interval and no test: {', '.join(alone)}.")
    n_tests = int(summary["p"].count())
    meaning = f"Of {n_tests} comparisons between groups, those with a corrected p < {LEVEL}"
    if n_tests and (least := float(summary["least_p"])) >= LEVEL:
        meaning += "; the groups are too small for any to reach that"
        notes.append(
            f"The groups are too small for any test to reach p < {LEVEL}: however much they "
            f"differed, the corrected p would be at least {least:.2g}."
        )
    finding = Finding("n_group_differences", meaning, int((summary["p_corrected"] < LEVEL).sum()))
    tests = significance_tests("Groups of subjects", differences_in(summary))
    return as_summary(summary, design.simulated, [finding] if n_tests else [], notes, tests=tests)


def compare_groups(
    design: Design, pooled_fits: xr.Dataset, subject_fits: xr.Dataset | None = None
) -> xr.Dataset:
    """Test whether groups of subjects differ in their states' occupancy, dwell or weights.

    Args:
        design: The design that was fitted, with each session's `group`.
        pooled_fits: `fit_pooled`'s result.
        subject_fits: Not read, and may be left out. They lean on their group's mean, and a
            permutation test needs values that owe nothing to the groups' labels.

    Returns:
        Each subject's `value` (subject, measure), where a measure is a `quantity` in one state;
        and the tests between the groups, with `p` and `p_corrected`.

    Example:
        >>> from dataclasses import replace
        >>> import numpy as np
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> design = replace(design, group=np.repeat(["wild", "mutant"], 3))
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2))
        >>> sw.compare_groups(design, fits)["value"].shape  # two mice, three weights
        (2, 3)
    """
    model, design, _ = pooled_model(pooled_fits, design)
    return groups_under(model, design)
