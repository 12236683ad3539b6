"""Choosing trials by the values in their table."""

from typing import Any

import numpy as np
import pandas as pd

from statewise.data.cells import fold
from statewise.errors import InputError, suggest
from statewise.io.tables import find_column
from statewise.spikes.settings import Condition
from statewise.support.arrays import Bools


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
