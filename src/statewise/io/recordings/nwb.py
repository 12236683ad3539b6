"""The recording in a Neurodata Without Borders file: its units, trials and events."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.data.cells import as_labels, label
from statewise.errors import InputError, suggest
from statewise.io.nwb import column_names, open_nwb, plain_columns, ragged_column, values_of
from statewise.io.recordings.parts import Parts
from statewise.io.recordings.settings import RecordingSource
from statewise.io.tables.frames import tidy_frame
from statewise.io.undecided import Unset, quoted
from statewise.support.arrays import Array, Floats

_MAX_KINDS = 100  # a column with more values than this does not name kinds of event


def _regions(root: Any) -> pd.Series | None:
    """For each row of the units table, where its first electrode, or else its group, lies."""
    units, locations = root["units"], "general/extracellular_ephys/electrodes/location"
    if "electrodes" in units and locations in root:
        electrodes, rows = ragged_column(units, "electrodes")
        return pd.Series(values_of(root[locations])[electrodes]).groupby(rows).first()
    if "electrode_group" in units:
        return pd.Series([label(root[g].attrs["location"]) for g in units["electrode_group"]])
    return None


def _units(root: Any, file: Path) -> Parts:
    if "units/spike_times" not in root:
        raise InputError(f"{file} has no units table with spike times.")
    units = root["units"]
    ids, table = units["id"][()], plain_columns(units)
    table = table.reindex(range(len(ids))).assign(id=ids)
    if "region" not in table and (regions := _regions(root)) is not None:
        table["region"] = regions
    if len(set(ids.tolist())) < len(ids):  # some writers repeat ids, as for each probe
        ids = np.arange(len(ids))
    observed = {}
    if "obs_intervals" in units:
        intervals, rows = ragged_column(units, "obs_intervals")
        each = np.split(intervals.reshape(-1, 2), np.searchsorted(rows, np.arange(1, len(ids))))
        observed = dict(zip(map(label, ids), each, strict=True))
    times, rows = ragged_column(units, "spike_times")
    return Parts(
        times.astype(float),
        ids[rows],
        silent=tuple(ids),
        unit_table=table.set_axis(pd.Index(ids)),
        observed=observed,
    )


def _kinds(name: str, times: Floats, kinds: Array) -> Iterator[tuple[str, Floats]]:
    """An event for each value in `kinds`, such as "reward large"."""
    codes, labels = as_labels(pd.Series(kinds))
    if len(labels) <= _MAX_KINDS:
        yield from ((f"{name} {kind}", times[codes == i]) for i, kind in enumerate(labels) if kind)


def _events_in(group: Any) -> Iterator[tuple[str, Floats]]:
    """The events of NWB's own event types, and of those of the ndx-events extension."""
    name, kind = group.name.rpartition("/")[2], label(group.attrs.get("neurodata_type"))
    if "colnames" in group.attrs and "timestamp" in group:
        table = plain_columns(group)
        times = table["timestamp"].to_numpy(float)
        yield name, times
        for text in table.select_dtypes(exclude=["number", "bool"]):
            yield from _kinds(name, times, table[text].to_numpy())
    elif "colnames" in group.attrs and "start_time" in group:
        yield name, group["start_time"][()].astype(float)
    elif kind == "AnnotatedEventsTable":
        times, rows = ragged_column(group, "event_times")
        yield from _kinds(name, times, values_of(group["label"])[rows])
    elif "timestamps" in group and (
        kind in ("Events", "LabeledEvents", "TTLs", "AnnotationSeries")
        or label(group.parent.attrs.get("neurodata_type")) == "BehavioralEvents"
        or name.lower() == "events"
    ):
        times = group["timestamps"][()].astype(float)
        yield name, times
        if "data" in group and group["data"].shape == times.shape:
            codes, labels = values_of(group["data"]), group["data"].attrs.get("labels")
            yield from _kinds(name, times, codes if labels is None else np.asarray(labels)[codes])


def _events(root: Any) -> dict[str, Floats]:
    """Of two events with one name, the later is named by its place in the file."""
    events: dict[str, Floats] = {}

    def collect(_: str, item: Any) -> None:
        if hasattr(item, "keys") and item.name != "/intervals/invalid_times":
            for name, times in _events_in(item):
                full = f"{item.parent.name[1:]}/{name}" if name in events else name
                events[full] = times[np.isfinite(times)]

    for place in ("intervals", "events", "processing", "acquisition"):
        if place in root:
            root[place].visititems(collect)
    return events


def _trials(
    tables: dict[str, Any], file: Path
) -> tuple[pd.DataFrame | None, dict[str, Floats], tuple[str, ...]]:
    """The trials, the events in columns with several times in a trial, and notes."""
    frames, events, notes = [], dict[str, Floats](), []
    for table_name, table in tables.items():
        frame = plain_columns(table).assign(table=table_name)
        starts, stops = frame["start_time"].to_numpy(), frame["stop_time"].to_numpy()
        for name in (n for n in column_names(table) if n not in frame and table[n].ndim == 1):
            values, rows = ragged_column(table, name)
            if values.dtype.kind == "f":
                values, rows = values[np.isfinite(values)], rows[np.isfinite(values)]
                near = np.abs(values - (starts + stops)[rows] / 2) <= 1.5 * (stops - starts)[rows]
                if 2 * near.sum() >= len(near):
                    events[name] = np.append(events.get(name, []), values)
                    continue
            elif all(isinstance(value, str) for value in values):
                frame[name] = pd.Series(values).groupby(rows).agg(", ".join)
                continue
            if values.dtype.names is None:
                notes.append(
                    f"The trial column {name!r} is not read: it has several values in a trial, "
                    "and they are not times on the session's clock."
                )
        frames.append(frame)
    trials = tidy_frame(pd.concat(frames, ignore_index=True), str(file)) if frames else None
    return trials, events, tuple(notes)


def _trial_tables(root: Any, wanted: list[str], file: Path) -> dict[str, Any]:
    tables = {n: table for n, table in root.get("intervals", {}).items() if n != "invalid_times"}
    if not tables and wanted == ["trials"]:
        return {}
    if missing := [name for name in wanted if name not in tables]:
        raise Unset(
            f"{file} has no interval table {missing[0]!r}; `spikes.source.intervals` names the "
            f"tables of trials. {suggest(missing[0], tables)}",
            "intervals",
            f"a list of the tables of trials, from {quoted(list(tables))}, or [] for no trials",
            list(tables),
        )
    return {name: tables[name] for name in wanted}


def _with_task(parts: Parts, root: Any, tables: dict[str, Any], file: Path) -> Parts:
    trials, events, notes = _trials(tables, file)
    invalid = [] if parts.invalid is None else [parts.invalid]
    if (table := root.get("intervals/invalid_times")) is not None:
        invalid.append(np.column_stack([table["start_time"][()], table["stop_time"][()]]))
    return parts._replace(
        trials=trials,
        events={**parts.events, **_events(root), **events},
        invalid=np.concatenate(invalid) if invalid else None,
        notes=parts.notes + notes,
    )


def read_nwb(files: dict[str, Path], source: RecordingSource) -> Parts:
    """The units, the trials in `source.intervals`, and the events."""
    with open_nwb(file := files["spikes"]) as root:
        parts = _units(root, file)
        tables = {} if source.trials else _trial_tables(root, source.intervals, file)
        return _with_task(parts, root, tables, file)


def with_nwb_task(parts: Parts, file: Path, source: RecordingSource) -> Parts:
    """With the trials and events of an NWB file other than the one that holds the spikes."""
    with open_nwb(file) as root:
        names = [name for name in root.get("intervals", {}) if name != "invalid_times"]
        is_clear = len(names) == 1 and "intervals" not in source.changed()
        tables = _trial_tables(root, names if is_clear else source.intervals, file)
        return _with_task(parts, root, tables, file)
