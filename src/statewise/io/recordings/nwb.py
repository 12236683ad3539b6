"""Neurodata Without Borders files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.arrays import Array, Floats
from statewise.errors import InputError, suggest
from statewise.io.nwb import open_nwb, plain_columns, ragged_column
from statewise.io.recordings.parts import Parts
from statewise.io.tables import tidy_frame
from statewise.spikes.settings import Source


class Contents(NamedTuple):
    times: Floats
    units: Array
    ids: Array
    intervals: dict[str, pd.DataFrame]


def read_contents(file: Path) -> Contents:
    with open_nwb(file) as root:
        if "units/spike_times" not in root:
            raise InputError(f"{file} has no units table with spike times.")
        times, rows = ragged_column(root["units"], "spike_times")
        ids = root["units/id"][()]
        intervals = {n: plain_columns(table) for n, table in root.get("intervals", {}).items()}
    if len(set(ids.tolist())) < len(ids):  # some writers repeat ids, as for each probe
        ids = np.arange(len(ids))
    return Contents(times.astype(float), ids[rows], ids, intervals)


def read_nwb(files: dict[str, Path], source: Source) -> Parts:
    """The units, and the trials in `source.intervals`. Any table's starts are an event."""
    file, trials = files["spikes"], None
    times, units, ids, intervals = read_contents(file)
    if "trials" not in files:
        for name in set(source.intervals) - set(intervals):
            raise InputError(
                f"{file} has no interval table {name!r}; `spikes.source.intervals` names the "
                f"tables of trials. {suggest(name, intervals)}"
            )
        tables = [intervals[name].assign(table=name) for name in dict.fromkeys(source.intervals)]
        trials = tidy_frame(pd.concat(tables, ignore_index=True), str(file))
    events = {name: table["start_time"].to_numpy(float) for name, table in intervals.items()}
    return Parts(times, units, silent=tuple(ids), trials=trials, events=events)
