"""A fitted choice model's states and predictions for new sessions."""

import logging
from collections.abc import Mapping
from typing import Any

import pandas as pd
import xarray as xr

from statewise.choice.covariates.build import follow_recipe
from statewise.choice.model import ChoiceGLMHMM
from statewise.data.cells import fold
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.io.files import TablePaths
from statewise.io.trials.export import results_table
from statewise.io.trials.read import trials_in
from statewise.io.trials.rows import Rows, read_rows
from statewise.io.trials.settings import TableSettings

log = logging.getLogger("statewise")


def apply_to_trials(
    model: ChoiceGLMHMM,
    source: TablePaths | pd.DataFrame,
    settings: TableSettings,
    state_names: Mapping[str, str],
) -> Any:
    """An Arrow table of the rows of `source`, with the columns that a study's trials.csv adds."""
    if model.recipe_ is None:
        raise InputError(
            "The model was fitted to arrays, so it cannot build its covariates from a table. Pass "
            "the new arrays to its `posterior` and `predict_proba`."
        )
    # The model needs no group or condition, but as covariates they must be read as they were.
    used = set(map(fold, model.recipe_.inputs.columns()))
    labels = {"group": settings.group, "condition": getattr(settings.condition, "column", None)}
    unused = {key: None for key, column in labels.items() if fold(column) not in used}
    rows = read_rows(source, settings.model_copy(update=unused))
    trials = _every_session(rows, settings)
    log.info("%s", repr(trials).strip("<>"))
    for reason, count in trials.excluded.groupby("reason")["n_trials"].sum().items():
        if count:
            log.warning("%s rows have no states, because %s.", f"{count:,}", reason)
    design = follow_recipe(trials, model.recipe_)
    names = [state_names.get(name, name) for name in model.state_names_]
    states = xr.Dataset(
        {
            "posterior": (("trial", "state"), model.posterior(design)),
            "viterbi": ("trial", model.viterbi(design)),
            "choice_probability": (("trial", "choice"), model.predict_proba(design)),
        },
        {"state": names, "choice": model.choices_},
    )
    return results_table(trials, states, rows.table)


def _every_session(rows: Rows, settings: TableSettings) -> Trials:
    """Filters that say which rows are trials apply. Those that chose the fit's sessions do not."""
    whole = {fold(name) for name in (*settings.subject, *settings.session, settings.group)}
    filtered = settings.model_copy(update={"subjects": [], "group": None, "condition": None})
    of_rows = {
        key: {column: rule for column, rule in filters.items() if fold(column) not in whole}
        for key, filters in (("keep", settings.keep), ("drop", settings.drop))
    }
    if of_rows != {"keep": settings.keep, "drop": settings.drop}:
        try:
            return trials_in(rows, filtered.model_copy(update=of_rows), new=True)
        except InputError as error:  # as for a block of instructions, which is no session
            log.warning("The study's filters on sessions apply, since without them: %s", error)
    return trials_in(rows, filtered, new=True)
