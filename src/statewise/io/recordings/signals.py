"""Continuous signals in tables, NWB files and ALF objects. Each is read only when it is used."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet

from statewise.data.cells import label
from statewise.data.columns import numbers
from statewise.data.recording import Signal
from statewise.errors import InputError
from statewise.io.nwb import open_nwb
from statewise.io.recordings.sessions import SessionTables
from statewise.io.recordings.sorters import load_array
from statewise.io.recordings.tidy import time_column
from statewise.support.arrays import Floats

Readers = dict[str, Callable[[], Signal]]

_MAX_CHANNELS = 8  # a series with more is an image, or the voltage of a probe
_NOT_SIGNALS = ("ElectricalSeries", "SpikeEventSeries")
_LEAST_LIKELIHOOD = 0.9  # of a tracked point: the IBL's own threshold


class Signals(Mapping[str, Signal]):
    """Signals by name. A session's files may hold gigabytes of them that no design uses."""

    def __init__(self, readers: Readers) -> None:
        self._readers = readers

    def __getitem__(self, name: str) -> Signal:
        return self._readers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)


def _column(table: pd.DataFrame, time: str, name: str, where: str, clock: float) -> Signal:
    times, values = numbers(table, time, where), numbers(table, name, where)
    if (untimed := np.isfinite(values) & ~np.isfinite(times)).any():
        raise InputError(f"{where}, row {table.index[untimed][0]}: {time!r} has no value.")
    return Signal(times / clock, values, f"{where}, column {name!r}")


def table_signals(files: list[Path], tables: SessionTables) -> Readers:
    """Every column beside the times. A name that several tables have becomes `file.column`."""
    found = []
    for file in files:
        table = tables.read(file, [])
        time = time_column(table, tables.source.time_column, str(file))
        found += [(file, table, time, str(name)) for name in table.columns if name != time]
    names = [name for *_, name in found]
    return {
        name if names.count(name) == 1 else f"{file.name.partition('.')[0]}.{name}": partial(
            _column, table, time, name, str(file), tables.source.task_clock
        )
        for file, table, time, name in found
    }


def path_signals(positions: pd.DataFrame, where: str) -> Readers:
    """The animal's path as `position`, and its coordinates as `x` and `y`."""
    times = positions["time"].to_numpy(float)
    return {
        name: partial(Signal, times, positions[columns].to_numpy(float), f"{where}, {name!r}")
        for name, columns in (("position", ["x", "y"]), ("x", ["x"]), ("y", ["y"]))
    }


def _paired(times: Floats, values: Floats, where: str, on_change: bool = False) -> Signal:
    if len(times) != len(values):
        raise InputError(f"{where} has {len(values):,} samples, but {len(times):,} times.")
    return Signal(times, values, where, on_change)


def _series(file: Path, place: str, clock: float) -> Signal:
    where = f"{file}, series {place!r}"
    with open_nwb(file) as root:
        series = root[place]
        data = series["data"]
        values = data[()].astype(float) * data.attrs.get("conversion", 1.0)
        values += data.attrs.get("offset", 0.0)
        if "timestamps" in series:
            return _paired(series["timestamps"][()].astype(float) / clock, values, where)
        start = series["starting_time"]
        if not (rate := float(start.attrs["rate"])) > 0:
            raise InputError(f"{where} has a rate of {rate:g} Hz, and no timestamps.")
        return Signal(float(start[()]) / clock + np.arange(len(values)) / rate, values, where)


def _is_signal(group: Any) -> bool:
    if not hasattr(group, "keys") or not ("timestamps" in group or "starting_time" in group):
        return False
    data = group.get("data")
    return (
        hasattr(data, "dtype")
        and data.dtype.kind in "biuf"
        and (data.ndim == 1 or (data.ndim == 2 and data.shape[1] <= _MAX_CHANNELS))
        and label(group.attrs.get("neurodata_type")) not in _NOT_SIGNALS
        and label(group.parent.attrs.get("neurodata_type")) != "BehavioralEvents"
    )


def nwb_signals(file: Path, clock: float) -> Readers:
    """The time series. Those that share a name are named by their places in the file."""
    places: list[str] = []
    with open_nwb(file) as root:
        for top in ("processing", "acquisition", "stimulus/presentation"):
            if top in root:
                root[top].visititems(
                    lambda _, item: places.append(item.name[1:]) if _is_signal(item) else None
                )
    names = [place.rpartition("/")[2] for place in places]
    return {
        name if names.count(name) == 1 else place: partial(_series, file, place, clock)
        for name, place in zip(names, places, strict=True)
    }


def _attribute(file: Path, column: str | None, clock_file: Path, clock: float) -> Signal:
    """An array, or a table's column. A point that the tracker was unsure of is missing."""
    if column is None:
        where, values = str(file), load_array(file)
        if values.dtype.kind not in "biuf" or values[0].size > _MAX_CHANNELS or values.ndim > 2:
            raise InputError(f"{file} must hold 1 to {_MAX_CHANNELS} numbers for each sample.")
    else:
        # Not as a user's table is read: an empty row is a frame in which nothing was measured.
        where, table = f"{file}, column {column!r}", pd.read_parquet(file)
        values = numbers(table, column, str(file))
        if column[-2:] in ("_x", "_y") and (sure := f"{column[:-2]}_likelihood") in table:
            values[numbers(table, sure, str(file)) < _LEAST_LIKELIHOOD] = np.nan
    times = load_array(clock_file).astype(float)
    if times.ndim == 2 and times.shape[1] == 2:  # ALF's short form: some samples, and their times
        times = np.interp(np.arange(len(values)), *times.T)
    # A rotary encoder writes a sample only when the wheel turns.
    on_change = "wheel.position" in file.name
    return _paired(times.ravel() / clock, values.astype(float), where, on_change)


def alf_signals(files: dict[str, Path], clock: float) -> Readers:
    """`object.attribute` for each array, and `object.attribute.column` for each table."""
    readers: Readers = {}
    for name, file in files.items():
        owner, _, attribute = name.partition(".")
        times = files.get(f"{owner}.timestamps", files.get(f"{owner}.times"))
        if times is None or attribute in ("times", "timestamps"):
            continue
        if file.suffix == ".npy":
            readers[name] = partial(_attribute, file, None, times, clock)
            continue
        try:
            columns = parquet.read_schema(file).names
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{file} is not a readable Parquet file: {error}") from None
        readers |= {f"{name}.{c}": partial(_attribute, file, c, times, clock) for c in columns}
    return readers
