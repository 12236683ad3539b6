"""From a trial table and declared covariates to a design."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.leaks import refuse_leaks
from statewise.choice.covariates.rates import fitted_rates
from statewise.choice.covariates.recipe import PARTS, DataSeries, Recipe
from statewise.choice.covariates.saturation import with_saturations
from statewise.choice.covariates.scaling import scaled, varies
from statewise.choice.covariates.settings import Inputs
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.limits import MAX_MAGNITUDE
from statewise.data.cells import as_labels, as_numbers, fold
from statewise.data.trials import Trials
from statewise.errors import InputError, suggest
from statewise.support.arrays import Floats


def build_design(
    trials: Trials,
    inputs: Inputs | Mapping[str, Any],
    *,
    tau: float | None = None,
    response_time: bool = False,
) -> Design:
    """Compute the declared covariates, and learn their scaling from all of `trials`.

    Rates that are declared as `fit` are fitted to all of `trials` too, and are then in
    `recipe.rates`. `Folds` fits them again to each fold's training sessions.

    Args:
        trials: From `read_trials`.
        inputs: `covariates`, `choice_inputs` and so on, as in a study's `choice` block.
        tau: The span of covariates with `filter: tau`.
        response_time: Whether the model is to explain the response times too.

    Returns:
        The design, which a model's methods take. Its `data` has the arrays X (trial, covariate),
        U (trial, input), y (trial,) and `lengths` (session,).

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import CohortSettings, simulate_cohort
        >>> trials = simulate_cohort(CohortSettings(subjects=1, sessions=1))
        >>> inputs = {
        ...     "covariates": {"last": {"role": "choice", "lag": 1}},
        ...     "choice_inputs": ["last", "bias"],
        ... }
        >>> sw.build_design(trials, inputs).recipe.names("X")
        ['last', 'bias']
    """
    design = scaled(checked_design(trials, inputs, tau, response_time))
    return design.at_rates(fitted_rates(design)) if design.recipe.compiled.rates else design


def checked_design(
    trials: Trials, inputs: Inputs | Mapping[str, Any], tau: float | None, response_time: bool
) -> Design:
    """The part of `build_design` that may refuse the covariates. It scales and fits nothing."""
    declared = Inputs.parse(inputs, "the covariates").only_inputs(response_time=response_time)
    if tau is not None and not tau >= 1:
        raise InputError(f"tau is a span, so it must be at least 1, not {tau}.")
    categorical = (c.column for c in declared.covariates.values() if c.categorical and c.column)
    recipe = Recipe(
        inputs=declared,
        tau=tau if declared.uses_tau else None,
        choices=list(trials.choices),
        miss=trials.miss,
        go=trials.go,
        timed=response_time,
        levels={column: _levels(trials, column) for column in categorical},
        role_columns=_role_columns(trials, declared),
        filters_skip_misses=True,
    )
    design = with_saturations(follow_recipe(trials, recipe))
    _refuse_lags_that_skip_everything(design, trials)
    _refuse_answers_that_mark_misses(design, trials)
    refuse_leaks(design)
    return design


def _refuse_lags_that_skip_everything(design: Design, trials: Trials) -> None:
    """A column that only marks the missed trials is lost to a lag that skips them."""
    responded = ~trials.missed
    for source, values in design.sources.items():
        lagged = source in design.recipe.compiled.lagged_by_response
        if lagged and responded.any() and varies(values) and not varies(values[responded]):
            raise InputError(
                f"Column {source.column or 'answer'!r} changes only on trials with no response, "
                "which a lag skips. Add `lag_counts: trials` to the covariate that lags it, or "
                "declare `{role: no_response, lag: 1}`."
            )


def _refuse_answers_that_mark_misses(design: Design, trials: Trials) -> None:
    """An answer that is derived from the response is lacking on misses, and so gives them away."""
    lacking, columns = np.isnan(design.answer), design.recipe.compiled.columns
    if not trials.miss or not lacking.any() or lacking[~trials.missed].any():
        return
    for name, _, term in (column for part in PARTS for column in columns[part]):
        if any(source.column is None for source in term.current):
            raise InputError(
                f"Covariate {name!r} reads the answer, which is unknown only on trials with no "
                "response. With `no_response_as` it would give those away. Name a column that has "
                "every trial's answer as `table.answer`, or read the stimulus from a column."
            )


def _role_columns(trials: Trials, inputs: Inputs) -> dict[str, str]:
    """Of the columns that `inputs` name, those that are not known before the choice."""
    roles = {fold(name): role for role, names in trials.role_columns.items() for name in names}
    columns = {fold(column): column for column in trials.table.columns}
    vouched = [name for name, covariate in inputs.covariates.items() if covariate.known_before]
    behind = inputs.needed_for(vouched).values()
    known = {name for covariate in behind for name in (covariate.column, *covariate.operands)}
    found = {}
    for name in inputs.columns():
        if name == "bias" and name in columns and name not in inputs.covariates:
            raise InputError(
                f"The table has a column {columns['bias']!r}, and `bias` also stands for the "
                "constant 1. Say which you mean: `bias: {constant: 1}` or `bias: {column: bias}`."
            )
        if fold(name) in roles:
            found[name] = roles[fold(name)]
        elif name in known or fold(name) not in columns:
            continue
        elif _repeats(trials.table[columns[fold(name)]], trials.outcome):
            found[name] = "outcome"
    return found


def _repeats(column: pd.Series, outcome: Floats | None) -> bool:
    """Whether a column is the outcome in other codes, beyond any coincidence."""
    if outcome is None:
        return False
    rewarded, unrewarded = (column[outcome == sign].head(1_000).dropna() for sign in (1, -1))
    if min(len(rewarded), len(unrewarded)) < 10:
        return False
    codes = set(rewarded), set(unrewarded)
    return len(codes[0]) == len(codes[1]) == 1 and codes[0] != codes[1]


def follow_recipe(trials: Trials, recipe: Recipe) -> Design:
    """The design of `trials`, with the covariates, levels and scaling of an earlier one."""
    if list(trials.choices) != recipe.choices:
        raise InputError(f"The trials' choices are {list(trials.choices)}, not {recipe.choices}.")
    used = {role for reads in recipe.reading(*PARTS).values() for role in reads}
    if recipe.timed:
        used.add("response_time")
    for role in sorted(used & {"answer", "outcome", "response_time"}):
        if getattr(trials, role) is None:
            raise InputError(f"The model uses the {role}: name its column in `table.{role}`.")
    n = len(trials.choice)
    unknown = np.full(n, np.nan)
    X = U = Z = np.empty((n, 0))
    y, answer, outcome = (
        np.array(unknown if series is None else series, np.float64)
        for series in (trials.choice, trials.answer, trials.outcome)
    )
    forced = None
    if trials.forced is not None:
        forced, y = np.where(trials.forced, y, np.nan), np.where(trials.forced, np.nan, y)
    design = Design(
        ChoiceData(X, y, U, trials.lengths, Z, trials.response_time if recipe.timed else None),
        recipe,
        subject=trials.sessions["subject"].to_numpy(str),
        session=trials.sessions["session"].to_numpy(str),
        group=trials.sessions["group"].to_numpy(str),
        sources={source: _read(trials, source, recipe) for source in recipe.compiled.sources},
        answer=answer,
        outcome=outcome,
        simulated=trials.simulated,
        forced=forced,
        reward_probabilities=trials.reward_probabilities,
        baited=trials.baited,
    ).computed_by(recipe)
    for part in PARTS:
        matrix = getattr(design.data, part)
        if matrix.size and not max(matrix.max(), -matrix.min()) < MAX_MAGNITUDE:
            trial, column = np.argwhere(~(np.abs(matrix) < MAX_MAGNITUDE))[0]
            name = recipe.names(part)[column]
            raise InputError(f"{trials.locate(trial)}: covariate {name!r} is too large to use.")
    return design


def _column(trials: Trials, name: str) -> pd.Series:
    for column in trials.table.columns:
        if fold(column) == fold(name):
            return trials.table[column]
    file = trials.locate(0).rpartition(", row")[0] or "The trial table"
    raise InputError(
        f"{file} has no column {name!r}, and no covariate of that name is declared. "
        + suggest(name, map(str, trials.table.columns))
    )


def _levels(trials: Trials, column: str) -> list[str]:
    """A categorical column's values, in the order of numbers if they all are."""
    levels = sorted({fold(name) for name in as_labels(_column(trials, column))[1]} - {""})
    if len(levels) < 2:
        raise InputError(f"Column {column!r} is declared categorical, but has only one value.")
    numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
    return levels if numbers.isna().any() else [levels[n] for n in numbers.argsort()]


def _read(trials: Trials, source: DataSeries, recipe: Recipe) -> Floats:
    if source.column is None:
        return np.asarray(trials.answer == recipe.choices.index(str(source.level)), np.float64)
    column = _column(trials, source.column)
    if source.level is None:
        values = as_numbers(column, trials.locate)
    else:
        codes, labels = as_labels(column)
        labels = [fold(label) for label in labels]
        known = recipe.levels.get(source.column)
        for code, label in enumerate(labels):
            if label and known is not None and label not in known:
                raise InputError(
                    f"{trials.locate(int(np.argmax(codes == code)))}: column {column.name!r} holds "
                    f"{label!r}, which the model has not met. It knows {', '.join(known)}."
                )
        if not recipe.scaling and fold(source.level) not in labels:
            hint = suggest(source.level, labels)
            raise InputError(f"Column {column.name!r} never holds {source.level!r}. {hint}")
        values = np.array([label == fold(source.level) if label else np.nan for label in labels])
        values = values.astype(np.float64)[codes]
    if np.isnan(values).any():
        trials.check_files_have(str(column.name), may_lack=source.missing is not None)
    if source.missing is not None:
        values[np.isnan(values)] = source.missing
    if not np.isfinite(values).all():
        trial = int(np.argmin(np.isfinite(values)))
        empty = (
            "is empty. If such rows are not trials, as instructions are not, leave them out with "
            f"`drop: {{{column.name}: null}}`. If they are trials, and an empty cell stands for a "
            "number, give the covariate that number as `missing`"
        )
        fault = empty if np.isnan(values[trial]) else "is infinite"
        raise InputError(f"{trials.locate(trial)}: column {column.name!r} {fault}.")
    return values
