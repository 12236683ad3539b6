"""Tidy tables: a row for each spike, event or position."""

from pathlib import Path

import numpy as np
import pandas as pd

from statewise.arrays import Floats, Ints
from statewise.errors import InputError
from statewise.io.cells import as_labels
from statewise.io.recordings.parts import Parts
from statewise.io.tables import find_column, numbers, read_table
from statewise.spikes.settings import Source


def _labelled_times(file: Path, label: str, time: str) -> tuple[Ints, list[str], Floats]:
    """Each row's code, the codes' labels and each row's time, none of which may be missing."""
    table, where = read_table(file, labels=[label]), str(file)
    codes, names = as_labels(table[find_column(table, label, where)])
    times = numbers(table, time, where)
    for column, missing in ((label, np.array(names)[codes] == ""), (time, ~np.isfinite(times))):
        if missing.any():
            raise InputError(f"{where}, row {table.index[missing][0]}: {column!r} has no value.")
    for name in names:
        if (bare := name.strip(".,;:*")) != name and bare in names:
            row = table.index[codes == names.index(name)][0]
            raise InputError(
                f"{where}, row {row}: is {name!r} meant to be {bare!r}? "
                "Make them the same, or plainly different."
            )
    return codes, names, times


def read_spike_table(files: dict[str, Path], source: Source) -> Parts:
    codes, names, times = _labelled_times(files["spikes"], source.unit_column, source.time_column)
    return Parts(times, pd.Categorical.from_codes(codes, pd.Index(names)))  # type: ignore[arg-type]


def read_events(file: Path, source: Source) -> dict[str, Floats]:
    codes, names, times = _labelled_times(file, source.event_column, source.time_column)
    return {name: times[codes == code] / source.task_clock for code, name in enumerate(names)}


def read_positions(file: Path, source: Source) -> pd.DataFrame:
    table = read_table(file)
    time, x, y = (numbers(table, name, str(file)) for name in (source.time_column, "x", "y"))
    return pd.DataFrame({"time": time / source.task_clock, "x": x, "y": y})
