"""Compare the levels of a condition, paired within subjects."""

from collections.abc import Hashable, Iterator

import numpy as np
import xarray as xr

from statewise.analyses.choice.conditions import wording
from statewise.analyses.choice.conditions.measures import (
    DECODED,
    OVERALL,
    Cohort,
    blind_to,
    reads_column,
)
from statewise.analyses.choice.conditions.observed import Observed
from statewise.analyses.choice.conditions.schedule import FEWEST_TRIALS, Schedule, find_schedule
from statewise.analyses.choice.stored_fits import pooled_model
from statewise.analyses.parts import as_summary
from statewise.choice.covariates.design import Design
from statewise.choice.inference.likelihood import inference
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.matching import GOOD_RESEMBLANCE, resemblance
from statewise.data.trials import TrialCondition
from statewise.errors import InputError
from statewise.support.arrays import Array, Floats
from statewise.support.parallel import seeded, single_threaded_blas
from statewise.validation.findings import Answer, Finding
from statewise.validation.intervals import ratio
from statewise.validation.significance import LEVEL, differences, paired_differences


def summarise(design: Design, pooled: xr.Dataset, condition: TrialCondition) -> xr.Dataset:
    return compare_conditions(design, pooled, condition)


def _mean(values: Floats) -> Floats:
    """Over the first axis, of the values that are not NaN."""
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def _measured(
    model: ChoiceGLMHMM, design: Design, cohort: Cohort, schedule: Schedule, column: str
) -> tuple[xr.Dataset, Floats]:
    """`value` and the curves; and the mean weights (level, state, choice − 1, covariate)."""
    observed, values, counts, weights = Observed.of(design), [], [], []
    models = [cohort.without_states(model, design.data), cohort] if model.n_states > 1 else [cohort]
    blind = blind_to(design, column)
    for sample in schedule.samples:
        data, contrasts = design.data.subset(sample.sessions), sample.contrasts()
        fits = [one.fit_levels(data, contrasts) for one in models]
        quantities = list(observed.quantities(sample))
        for one, own in zip(models, fits, strict=True):
            quantities += one.quantities(model, own)
        if model.n_states > 1:
            decoded = inference(model.parameters_, blind.subset(sample.sessions)).states("smoothed")
            quantities.append((DECODED, model.state_names_, contrasts.means(decoded)))
        names, states, columns = zip(*quantities, strict=True)
        values.append(np.hstack(columns))
        counts.append(observed.choice_counts(sample, fits[-1].predicted))
        weights.append(fits[-1].weights)
    summary = observed.curves(np.array(counts)).assign(
        value=(("sample", "level", "measure"), np.array(values))
    )
    return summary.assign_coords(
        sample=[sample.name for sample in schedule.samples],
        quantity=("measure", np.repeat(names, [len(of) for of in states])),
        state_name=("measure", np.concatenate(states)),
    ), _mean(np.array(weights))


def _paired(summary: xr.Dataset, levels: tuple[str, ...], rng: np.random.Generator) -> xr.Dataset:
    """(pair, measure): each level against the first.

    Three families are corrected apart, and share the chance of an error. What needs no states has
    half, so a finding on accuracy does not weaken with each state that the model is given. The
    states' few shares under the pooled weights have a quarter, and so have their many parameters.
    """
    values, decoded = summary["value"].values, summary["quantity"].values == DECODED
    changes, plain = values[:, 1:] - values[:, :1], summary["state_name"].values == OVERALL
    found: dict[Hashable, Array] = {}
    for family in filter(np.any, (plain, ~plain & ~decoded, decoded)):
        flat = paired_differences(changes[..., family].reshape(len(changes), -1), rng)
        for name, tests in flat.items():
            whole = found.setdefault(name, np.zeros(changes.shape[1:], tests.dtype))
            whole[:, family] = tests.values.reshape(len(whole), -1)
    if not plain.all():
        found["p_corrected"] = np.minimum(found["p_corrected"] / np.where(plain, 0.5, 0.25), 1)
    found["reference_mean"] = _mean(values[:, 1:] - changes)
    found["n_agreeing"] = (changes * found["difference"] > 0).sum(axis=0)
    pairs = {"first": ("pair", [levels[0]] * len(levels[1:])), "second": ("pair", [*levels[1:]])}
    return xr.Dataset({name: (("pair", "measure"), found[name]) for name in found}, pairs)


def _between_groups(summary: xr.Dataset, groups: Array, rng: np.random.Generator) -> xr.Dataset:
    """The `differences` between groups in the changes, or nothing without two groups to test.

    A permutation needs every value of every subject, so those that lack a level are left out.
    """
    values = summary["value"].values
    changes = (values[:, 1:] - values[:, :1]).reshape(len(values), -1)
    known = np.isfinite(summary["p"].values).ravel()
    used = np.isfinite(changes[:, known]).all(axis=1) & (groups != "")
    if not known.any() or (np.unique(groups[used], return_counts=True)[1] > 1).sum() < 2:
        return xr.Dataset()
    pair, measure = np.divmod(np.flatnonzero(known), summary.sizes["measure"])
    levels = summary["second"].values
    at = [f" at {level}" * (len(levels) > 1) for level in levels[pair]]
    return differences(changes[used][:, known], groups[used], rng).assign_coords(
        quantity=("measure", summary["quantity"].values[measure]),
        state_name=("measure", summary["state_name"].values[measure]),
        at_level=("measure", at),
    )


def _changed_states(
    model: ChoiceGLMHMM, weights: Floats, X: Floats, condition: TrialCondition
) -> Iterator[str]:
    """A warning for each level at which a state no longer does what it does at the reference."""
    for level, own in zip(condition.levels[1:], weights[1:], strict=True):
        if model.n_states > 1 and np.isfinite(own).all():
            unlike = resemblance(own, weights[0], X) < GOOD_RESEMBLANCE
            if names := ", ".join(np.compress(unlike, model.state_names_)):
                yield (
                    f"At {condition.column} = {level} the weights change so much that these states "
                    f"no longer mean the same: {names}. "
                    "Read the weights, and not the occupancy or the dwell times."
                )


def _count(name: str, what: str, tests: xr.Dataset) -> list[Finding]:
    n_tests = int(tests["p"].count())
    meaning = f"Of {n_tests} {what}, those with a corrected p < {LEVEL}"
    return [Finding(name, meaning, int((tests["p_corrected"] < LEVEL).sum()))] if n_tests else []


def _not_compared(design: Design, column: str, reason: str) -> xr.Dataset:
    text = f"Nothing is compared, because {reason}."
    answer = Answer(wording.QUESTION.format(column), text)
    return as_summary(xr.Dataset(), design.simulated, warnings=[text], answers=[answer])


def conditions_under(model: ChoiceGLMHMM, design: Design, condition: TrialCondition) -> xr.Dataset:
    """`compare_conditions`, given the `model` that was fitted to all of `design`."""
    column, levels, _ = condition
    if reads_column(design, "X", column)[design.recipe.stimulus].any():
        reason = f"the first of `choice_inputs`, which is taken as the stimulus, reads {column}"
        return _not_compared(design, column, f"{reason}. A condition needs no covariate")
    if len(levels) < 2 or not (schedule := find_schedule(design, condition)).samples:
        reason = (
            f"no subject has {FEWEST_TRIALS} trials both of the first level of {column} and of "
            f"another, at comparable times. Its levels are: {', '.join(levels) or 'none'}. To put "
            f"another first, list the `levels`. If {column} differs only between subjects, name it "
            "as `group` in place of `condition`"
        )
        return _not_compared(design, column, reason)

    with single_threaded_blas():
        cohort = Cohort.of(model, design, column)
        summary, weights = _measured(model, design, cohort, schedule, column)
    tests = _paired(summary, levels, seeded(model.seed, "rotations"))
    summary = xr.merge([summary, tests]).assign_coords(level=list(levels))
    rows, notes = wording.differences_in(summary), list(wording.notes(schedule, condition))
    warnings = list(wording.time_warnings(schedule, condition))
    teller = wording.Teller(rows, column, schedule)
    answers = [teller.without_states(confounded=bool(warnings)), *teller.in_states()]
    warnings += _changed_states(model, weights, design.data.X[:, cohort.covariates], condition)
    findings = _count("n_condition_differences", f"comparisons between levels of {column}", tests)
    made = list(wording.significance_tests(f"Levels of {column}", rows))
    if dropped := cohort.left_out(model):
        notes.append(
            f"These covariates read {column} or are signs of the state, so the comparison's fits "
            f"leave them out: {', '.join(dropped)}."
        )

    groups = np.array([design.group[sample.sessions[0]] for sample in schedule.samples])
    if schedule.are_subjects and (
        crossed := _between_groups(summary, groups, seeded(model.seed, "splits"))
    ):
        what = f"comparisons between groups in the effect of {column}"
        findings += _count("n_condition_group_differences", what, crossed)
        rows = wording.differences_in(crossed)
        answers.append(wording.group_answer(rows, column, float(crossed["least_p"])))
        made += wording.significance_tests(f"The effect of {column}, between groups", rows)
        notes.append(
            f"The groups are compared in the {int(crossed['n_subjects'].sum())} subjects that have "
            "a group and every level, with a correction of their own."
        )
        names = {name: f"crossed_{name}" for name in [*crossed.variables, *crossed.dims]}
        summary = xr.merge([summary, crossed.rename(names)])
    elif len(set(design.group) - {""}) > 1:
        notes.append(
            "Too few subjects have a group and every level to compare the groups' changes."
        )
    summary = summary.assign_attrs(condition=column, samples=wording.sample_noun(schedule))
    return as_summary(summary, design.simulated, findings, notes, warnings, None, answers, made)


def compare_conditions(
    design: Design, pooled_fits: xr.Dataset, condition: TrialCondition | None
) -> xr.Dataset:
    """Compare each level of a condition with the first, within subjects.

    Args:
        design: The design that was fitted. If its sessions have groups, they are compared in the
            condition's effect.
        pooled_fits: `fit_pooled`'s result.
        condition: The `condition` of the trials that `design` was built from.

    Returns:
        `value` (sample, level, measure), where a sample is a subject if three or more can be
        compared, and a measure is a `quantity` in one state. For each (pair, measure): the mean
        `difference` from the `reference_mean`, its `difference_margin`, `p` and `p_corrected`.
        The variables that start with `crossed_` compare the groups, as `compare_groups` does.

    Example:
        >>> import numpy as np, pandas as pd, statewise as sw
        >>> rng = np.random.default_rng(0)
        >>> table = pd.DataFrame({"subject": np.arange(4000) // 800, "x": rng.normal(size=4000)})
        >>> table = table.assign(session=np.arange(4000) // 400, laser=rng.integers(2, size=4000))
        >>> table["choice"] = table["x"] + table["laser"] > rng.logistic(size=4000)
        >>> trials = sw.read_trials(table, {"choices": [0, 1], "condition": "laser"})
        >>> design = sw.build_design(trials, {"choice_inputs": ["x", "bias"]})
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2))
        >>> found = sw.compare_conditions(design, fits, trials.condition).isel(pair=0)
        >>> found["quantity"].values[found["p_corrected"] < 0.05].tolist()
        ['One-state weight: bias']
    """
    if not isinstance(condition, TrialCondition):
        raise InputError(
            "Name a `condition` column in the settings of `read_trials`, and pass "
            "`trials.condition`."
        )
    if len(condition.level) != len(design.data.y):
        raise InputError(
            f"The condition has {len(condition.level):,} trials, and the design "
            f"{len(design.data.y):,}. Both must come from the same trials."
        )
    model, design, _ = pooled_model(pooled_fits, design)
    return conditions_under(model, design, condition)
