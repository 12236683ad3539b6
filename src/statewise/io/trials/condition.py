"""From the user's column of conditions to its levels, with the reference first."""

import numpy as np
import pandas as pd

from statewise.data.cells import MISSING, as_labels, letters_of
from statewise.data.trials import TrialCondition
from statewise.errors import InputError
from statewise.io.files import natural_key
from statewise.io.trials.roles import decode, value_key
from statewise.io.trials.rows import Rows
from statewise.io.trials.settings import MAX_LEVELS, ConditionColumn, Value
from statewise.support.arrays import Floats, Ints

# What labs call the level that the others are compared with, likeliest first.
_CONTROLS = (
    *("control", "ctrl", "ctl", "saline", "sal", "vehicle", "veh", "placebo", "pbs", "acsf"),
    *("sham", "off", "laseroff", "lightoff", "nolaser", "nodrug", "nostim", "no", "false", "none"),
    *("baseline", "pre"),
)
_UNKNOWN: list[Value] = [word for word in MISSING if word != "none"]  # no drug is a level


def found_levels(column: pd.Series) -> list[str]:
    """The column's values, each in its first spelling: a control, then the rest in order."""
    spellings = {value_key(name): name for name in reversed(as_labels(column)[1])}
    names = [name for key, name in spellings.items() if key and key not in _UNKNOWN]
    keys = pd.Series([value_key(name) for name in names], dtype="str")
    amounts = keys.str.extract(r"^([-+]?[0-9]*[.,]?[0-9]+(?:e[-+]?[0-9]+)?)")[0]
    amount = dict(zip(names, amounts.str.replace(",", ".").astype(float), strict=True))

    def rank(name: str) -> tuple[int, float, list[str | int]]:
        word = letters_of(name)
        control = _CONTROLS.index(word) if word in _CONTROLS else len(_CONTROLS)
        return control, np.nan_to_num(amount[name], nan=np.inf), natural_key(name.casefold())

    return sorted(names, key=rank)


def read_condition(
    rows: Rows, settings: ConditionColumn | None, lengths: Ints
) -> TrialCondition | None:
    """Of `rows`, which are sessions of these `lengths`."""
    if settings is None:
        return None
    column = rows.spelling(settings.column)
    levels = settings.levels or {name: [name] for name in found_levels(rows[column])}
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"The `condition` column {column!r} has {len(levels):,} values, and the limit is "
            f"{MAX_LEVELS}. Gather them with `condition: {{column: …, levels: {{low: [0, 1], high: "
            "[2, 3]}}`, or make the column a covariate."
        )
    meanings = [
        (values, float(n), f"condition.levels.{name}")
        for n, (name, values) in enumerate(levels.items())
    ]
    listed = {value_key(value) for values in levels.values() for value in values}
    unknown = [word for word in _UNKNOWN if value_key(word) not in {"", *listed}]
    empty = next((number for values, number, _ in meanings if None in values), np.nan)
    level = decode(rows, column, [*meanings, (unknown, empty, "empty")])
    _refuse_unclear_gaps(rows, column, level, len(levels), lengths)
    return TrialCondition(column, tuple(levels), level)


def _refuse_unclear_gaps(
    rows: Rows, column: str, level: Floats, n_levels: int, lengths: Ints
) -> None:
    """Empty cells that stand for the control, or for "as above", would be left out unnoticed."""
    empty = np.isnan(level)
    if empty.all() or not empty.any():
        return
    filled = np.bincount(np.repeat(np.arange(len(lengths)), lengths), ~empty)
    if filled.max() == 1 < np.median(lengths):
        fault = "has a value on only one trial of a session. Fill it in on every trial"
    elif n_levels == 1:
        value = as_labels(rows[column][~empty])[1][0]
        fault = (
            f"is empty here, and holds only {value!r} elsewhere. If an empty cell is the control, "
            f"write `condition: {{column: {column}, levels: {{control: null, treated: {value}}}}}`"
        )
    else:
        return
    where = rows.locate(int(empty.argmax()))
    raise InputError(f"{where}: the `condition` column {column!r} {fault}.")
