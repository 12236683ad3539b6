"""The columns of a user's table, found by name, and the rows that hold given values."""

from typing import Any

import numpy as np
import pandas as pd

from statewise.data.cells import as_numbers, fold
from statewise.errors import InputError, suggest
from statewise.support.arrays import Bools, Floats
from statewise.support.settings import Condition


def find_column(table: pd.DataFrame, name: str, where: str) -> str:
    """The table's own spelling of the column `name`, whatever its letter case or padding."""
    if name in table.columns:
        return name
    found = [str(column) for column in table.columns if fold(column) == fold(name)]
    if len(found) > 1:
        raise InputError(f"{where}: {name!r} could be column {found[0]!r} or {found[1]!r}.")
    if found:
        return found[0]
    for row, cells in table.head(5).iterrows():
        if fold(name) in map(fold, cells):
            raise InputError(
                f"{where} has no column {name!r}, though row {row} holds that word. If that row "
                "is the header, delete the rows above it."
            )
    raise InputError(f"{where} has no column {name!r}. {suggest(name, map(str, table.columns))}")


def numbers(table: pd.DataFrame, name: str, where: str) -> Floats:
    """The column `name` as floats, with NaN for empty cells. Any other text is an error."""
    column = table[find_column(table, name, where)]
    return as_numbers(column, lambda position: f"{where}, row {table.index[position]}")


def matching(trials: pd.DataFrame, condition: Condition, where: str) -> Bools:
    """(trial,): which trials have all of the values in `condition`."""
    chosen = np.ones(len(trials), bool)
    for name, value in condition.items():
        labels = trials[find_column(trials, name, where)].map(comparable)
        if not (found := (labels == comparable(value)).to_numpy(bool)).any():
            known = suggest(comparable(value), labels.unique())
            raise InputError(f"{where}: no trial has {value!r} in column {name!r}. {known}")
        chosen &= found
    return chosen


def comparable(value: Any) -> str:
    """The same for 1, 1.0, "1" and TRUE, and whatever the letter case."""
    text = fold(value)
    return {"true": "1", "false": "0"}.get(text, text)
