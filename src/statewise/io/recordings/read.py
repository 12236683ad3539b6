"""Reading a recording, whatever its format."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.data.cells import as_labels, fold, label
from statewise.data.clocks import active_span
from statewise.data.recording import Recording
from statewise.errors import InputError
from statewise.io.files import natural_key
from statewise.io.recordings.layout import Layout, Paths, locate
from statewise.io.recordings.nwb import read_nwb, with_nwb_task
from statewise.io.recordings.parts import Parts
from statewise.io.recordings.published import read_matlab, read_pfc6
from statewise.io.recordings.sessions import SessionTables
from statewise.io.recordings.settings import RecordingSource
from statewise.io.recordings.signals import (
    Readers,
    Signals,
    alf_signals,
    nwb_signals,
    path_signals,
    table_signals,
)
from statewise.io.recordings.sorters import read_alf, read_alf_trials, read_phy
from statewise.io.recordings.tidy import read_events, read_positions, read_spike_table
from statewise.io.recordings.unit_table import join_unit_table, with_region
from statewise.io.recordings.units import choose_units, repeated_spikes
from statewise.support.arrays import Floats, Ints

_PUBLISHED = {"pfc6": read_pfc6, **dict.fromkeys(("matlab", "insula", "pmd1"), read_matlab)}
_READERS = {"nwb": read_nwb, "phy": read_phy, "alf": read_alf, **_PUBLISHED}
# What NWB and ALF call a trial's start and stop.
_SYNONYMS = {"start": ("start_time", "intervals_0"), "stop": ("stop_time", "intervals_1")}


def _with_start_and_stop(trials: pd.DataFrame) -> pd.DataFrame:
    for name, synonyms in _SYNONYMS.items():
        for synonym in synonyms:
            if synonym in trials and name not in map(fold, trials.columns):
                trials = trials.assign(**{name: trials[synonym]})
    return trials


def _is_nwb(file: Path | None) -> bool:
    return file is not None and file.suffix.lower() == ".nwb"


def _refuse_idle_settings(source: RecordingSource, layout: Layout) -> None:
    kind, tables = layout.format, layout.tables.keys()
    needs = {
        "unit_column": (kind == "tables", "a table of spikes"),
        "time_column": (
            kind == "tables" or bool(tables - {"trials"} or layout.signal_tables),
            "a table of spikes, events, positions or signals",
        ),
        "simultaneous": (len(layout.probes) > 1, "a list of folders"),
        "event_column": ("events" in tables, "a table of events"),
        "intervals": (
            _is_nwb(layout.tables["trials"]) if "trials" in tables else kind == "nwb",
            "trials in an NWB file",
        ),
        "spike_clock": (kind not in _PUBLISHED, "a format whose clock is not fixed"),
        "task_clock": (kind not in _PUBLISHED or "trials" in tables, "a table of trials"),
    }
    for key in source.changed():
        if key in needs and not needs[key][0]:
            raise InputError(
                f"`spikes.source.{key}` has no effect on this {kind} recording: it is for "
                f"{needs[key][1]}. Remove it."
            )


def _kept_units(
    probes: dict[str, Parts],
    unit_files: dict[str, Path],
    reader: SessionTables,
    where: str,
    notes: list[str],
) -> tuple[Floats, Ints, pd.DataFrame, dict[str, Floats]]:
    """The kept units of all probes: spike times in seconds, units, their table, when observed."""
    source, times, units = reader.source, [], []
    tables: list[pd.DataFrame] = []
    observed: dict[str, Floats] = {}
    for probe, parts in probes.items():
        if (missing := np.flatnonzero(~np.isfinite(parts.times))).size:
            raise InputError(f"{where}: spike {missing[0] + 1} has no finite time.")
        clock, prefix = source.spike_clock or parts.clock, f"{probe}/" if len(probes) > 1 else ""
        codes, labels = as_labels(pd.Series(parts.units))
        own = sorted({*labels, *map(label, parts.silent)}, key=lambda n: (natural_key(n), n))
        table = pd.DataFrame() if parts.unit_table is None else parts.unit_table
        table = table.set_axis(table.index.map(label))
        table = table[~table.index.duplicated()].reindex(own)
        if file := unit_files.get(probe):
            is_shared = list(unit_files.values()).count(file) > 1
            keys = parts.unit_keys or ("unit",)
            table = join_unit_table(table, file, keys, probe if is_shared else None, reader)
        times.append(parts.times / clock)
        units.append((table.index.get_indexer(pd.Index(labels)) + sum(map(len, tables)))[codes])
        tables.append(table.add_prefix(prefix, axis=0))
        observed |= {prefix + name: spans / clock for name, spans in parts.observed.items()}
        if prefix:
            tables[-1]["probe"] = probe
    if len(probes) > 1:  # one probe may have started late, or stopped early
        first, last = np.min(np.concatenate(times)), np.max(np.concatenate(times))
        for own_times, table in zip(times, tables, strict=True):
            start, stop = active_span(own_times)
            span = [own_times.min() if start > first else -np.inf]
            span += [own_times.max() if stop < last else np.inf]
            observed |= dict.fromkeys(table.index, np.array([span]))
    table = with_region(pd.concat(tables))
    table = table if "name" in table else table.assign(name=table.index)
    kept = choose_units(table, source, str(next(iter(unit_files.values()), where)), notes)
    all_times, all_units = np.concatenate(times), np.concatenate(units)
    if not kept.all():
        chosen = kept[all_units]
        all_times, all_units = all_times[chosen], (np.cumsum(kept) - 1)[all_units[chosen]]
    return all_times, all_units.astype(np.int64, copy=False), table[kept], observed


def _signals(layout: Layout, positions: pd.DataFrame | None, tables: SessionTables) -> Signals:
    """Of two signals with one name, that of a table of signals is read."""
    clock, spikes = tables.source.task_clock, next(iter(layout.probes.values())).get("spikes")
    readers: Readers = alf_signals(layout.alf_signals, clock)
    for file in (spikes, layout.tables.get("trials")):
        if file and _is_nwb(file):
            readers |= nwb_signals(file, clock)
    if positions is not None:
        readers |= path_signals(positions, str(layout.tables.get("positions", "The path")))
    if "positions" in layout.tables:  # it may have further columns, such as a heading
        readers = table_signals([layout.tables["positions"]], tables) | readers
    return Signals(readers | table_signals(layout.signal_tables, tables))


def read_layout(layout: Layout, source: RecordingSource, where: str) -> Recording:
    """The recording, whose table of trials is empty if it has none."""
    _refuse_idle_settings(source, layout)
    tables, files = SessionTables(source), layout.tables
    probes = {
        name: read_spike_table(own["spikes"], tables)
        if layout.format == "tables"
        else _READERS[layout.format](own, source)
        for name, own in layout.probes.items()
    }
    parts = next(iter(probes.values()))  # formats with several probes hold only spikes
    if _is_nwb(files.get("trials")):
        parts = with_nwb_task(parts, files["trials"], source)
    notes = [*layout.notes, *parts.notes]
    notes += [note for other in list(probes.values())[1:] for note in other.notes]
    times, units, unit_table, observed = _kept_units(
        probes, layout.unit_tables, tables, where, notes
    )
    names = tuple(unit_table.index)
    if layout.format not in _PUBLISHED and (repeated := repeated_spikes(times, units)).any():
        notes.append(f"{repeated.sum():,} spikes were listed again, and are counted once.")
        times, units = times[~repeated], units[~repeated]

    trials = read_alf_trials(layout.alf_trials, notes) if layout.alf_trials else parts.trials
    own_clock = source.task_clock  # that of the times that came with the trials
    if "trials" in files and not _is_nwb(files["trials"]):
        trials, own_clock = tables.read(files["trials"], []), 1.0
    events = {name: own / own_clock for name, own in parts.events.items()}
    for name, own in (read_events(files["events"], tables) if "events" in files else {}).items():
        if name in events:
            notes.append(f"The event {name!r} is read from {files['events']}, not from {where}.")
        events[name] = own
    positions = (
        read_positions(files["positions"], tables) if "positions" in files else parts.positions
    )
    signals = _signals(layout, positions, tables)
    for key in ("session", "ignore_columns"):
        for column in getattr(source, key):
            if fold(column) not in tables.columns:
                raise InputError(
                    f"`spikes.source.{key}` has no effect: no table of spikes, trials, events or "
                    f"positions has a column {column!r}."
                )
    probe_files = next(iter(layout.probes.values())).values()
    subject, session = tables.subject_and_session([*probe_files, *files.values()])
    return Recording(
        times=times,
        units=units,
        names=names,
        trials=pd.DataFrame() if trials is None else _with_start_and_stop(trials),
        events=events,
        positions=positions,
        task_clock=source.task_clock,
        trials_source=str(files.get("trials", layout.alf_trials.get("table", where))),
        observed={name: observed[name] for name in names if name in observed},
        invalid=np.empty((0, 2)) if parts.invalid is None else parts.invalid / own_clock,
        notes=(*notes, *tables.notes),
        subject=subject,
        session=session,
        signals=signals,
        signals_source=" or ".join(map(str, layout.signal_tables)) or where,
        unit_table=unit_table,
        only_in_trials=source.only_in_trials,
    )


def read_recording(
    path: Paths, source: RecordingSource | Mapping[str, Any] | None = None
) -> Recording:
    """Read one session's spikes, with its trials, events and signals.

    Args:
        path: An NWB file; a table of spikes; a Phy or ALF folder, or one with tables called
            `spikes`, `trials`, `events`, `signals` and `units`, of which only the first is
            needed; or a list of the folders of one session's probes.
        source: What a study file has under `spikes.source`, such as `{"trials": "trials.csv"}`.

    Returns:
        The spikes' `times` in seconds and their `units`, both (spike,), the neurons' `names`, and
        the table of `trials`. `bin_recording` takes it.

    Example:
        >>> import pathlib, tempfile, statewise as sw
        >>> folder = pathlib.Path(tempfile.mkdtemp())
        >>> _ = (folder / "spikes.csv").write_text("unit,time\\n7,0.1\\n9,0.4\\n7,1.2\\n")
        >>> _ = (folder / "trials.csv").write_text("start,stop\\n0,1\\n1,2\\n")
        >>> recording = sw.read_recording(folder)
        >>> recording.names, recording.times.tolist(), len(recording.trials)
        (('7', '9'), [0.1, 0.4, 1.2], 2)
    """
    source = RecordingSource.parse(source or {}, "the recording's source")
    where = str(path) if isinstance(path, str | os.PathLike) else ", ".join(map(str, path))
    return read_layout(locate(path, source), source, where)
