"""Neurodata Without Borders files."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.arrays import Array, Floats
from statewise.errors import InputError, suggest
from statewise.io.recordings.parts import Parts
from statewise.io.tables import tidy_frame
from statewise.spikes.settings import Source


class Contents(NamedTuple):
    times: Floats
    units: Array
    ids: Array
    intervals: dict[str, pd.DataFrame]


def _plain_columns(table: Any) -> pd.DataFrame:
    """The columns with one number or word in each row."""
    columns = {name: table[name] for name in table.colnames}
    flat = {n: np.asarray(c.data[:]) for n, c in columns.items() if not hasattr(c, "target")}
    return pd.DataFrame({n: v for n, v in flat.items() if v.ndim == 1 and v.dtype.names is None})


def read_contents(file: Path) -> Contents:
    try:
        from pynwb import NWBHDF5IO
    except ImportError:
        raise InputError(f"Reading {file} needs: pip install 'statewise[nwb]'") from None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pynwb comments on parts of the file that we do not read
        try:
            with NWBHDF5IO(file, "r") as stream:
                nwb = stream.read()
                if nwb.units is None or "spike_times" not in nwb.units.colnames:
                    raise InputError(f"{file} has no units table with spike times.")
                spikes, ids = nwb.units["spike_times"], np.asarray(nwb.units.id[:])
                times = np.asarray(spikes.target.data[:], float)
                ends = np.asarray(spikes.data[:], np.int64)
                intervals = {name: _plain_columns(table) for name, table in nwb.intervals.items()}
        except (OSError, TypeError, KeyError) as error:
            raise InputError(f"{file} is not a readable NWB file: {error}") from None
    if len(set(ids.tolist())) < len(ids):  # some writers repeat ids, as for each probe
        ids = np.arange(len(ids))
    return Contents(times, np.repeat(ids, ends - np.r_[0, ends[:-1]]), ids, intervals)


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
