"""A first study file for a user's own recording, for `statewise init`."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

from statewise.drafts import DECIDE
from statewise.errors import InputError
from statewise.io.cells import fold
from statewise.io.files import KINDS
from statewise.io.recordings.layout import locate
from statewise.io.recordings.nwb import read_contents
from statewise.io.recordings.read import read_recording
from statewise.io.tables import read_table
from statewise.spikes import clocks
from statewise.spikes.recording import Recording
from statewise.spikes.settings import Source

# The usual names of the tidy tables' columns.
_COLUMNS = {
    "unit_column": (
        "unit",
        "unit_id",
        "neuron",
        "neuron_id",
        "cell",
        "cell_id",
        "cluster",
        "cluster_id",
    ),
    "event_column": ("event", "event_name", "event_type"),
    "time_column": (
        "time",
        "times",
        "spike_time",
        "spike_times",
        "timestamp",
        "timestamps",
        "time_s",
        "time_ms",
    ),
}
_STARTS = ("start", "start_time", "trial_start", "t_start", "onset")
_STOPS = ("stop", "stop_time", "trial_stop", "trial_end", "end", "end_time", "t_stop", "t_end")


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # JSON is YAML, whatever the text holds


def _column(table: pd.DataFrame, names: Sequence[str]) -> str | None:
    columns = {fold(column).replace(" ", "_"): str(column) for column in table.columns}
    return next((columns[name] for name in names if name in columns), None)


def _role(path: Path) -> tuple[str, dict[str, str]]:
    """What a file or folder is ("recording" or a key of `Source`), and the columns it names."""
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (".npy", ".dat"):
        try:
            files = locate(path, Source()).files
        except InputError:
            return "", {}
        tidy = "spikes" in files and files["spikes"].suffix.lower() in KINDS
        return "recording", _role(files["spikes"])[1] if tidy else {}
    if suffix == ".nwb":
        try:
            with import_module("h5py").File(path, "r") as file:
                return "recording" if "units/spike_times" in file else "trials", {}
        except OSError as error:
            raise InputError(f"{path} is not a readable NWB file: {error}") from None
    if suffix == ".mat":
        return "recording", {}
    table = read_table(path)
    found = {key: name for key, names in _COLUMNS.items() if (name := _column(table, names))}
    for role, key in (("recording", "unit_column"), ("events", "event_column")):
        if {key, "time_column"} <= found.keys():
            return role, {key: found[key], "time_column": found["time_column"]}
    is_path = "time_column" in found and _column(table, ["x"]) and _column(table, ["y"])
    return "positions" if is_path else "trials", {}


def is_recording(paths: Sequence[Path]) -> bool:
    """Whether the files or folders hold spikes. A recording comes as a few files at most."""
    try:
        return len(paths) <= 4 and any(_role(path)[0] == "recording" for path in paths)
    except (InputError, ImportError):
        return False


def _source(paths: Sequence[Path]) -> tuple[Path, dict[str, object]]:
    given: dict[str, Path] = {}
    source: dict[str, object] = {}
    for path in paths:
        role, columns = _role(path)
        if role in given:
            raise InputError(
                f"Both {given[role]} and {path} look like the {role}; a study has one."
            )
        given[role] = path
        source |= {k: v for k, v in columns.items() if fold(v) != Source.model_fields[k].default}
    if "recording" not in given:
        raise InputError(
            "None of the files holds spikes. Give an NWB file, a Phy or ALF folder, or a table "
            "with the columns `unit` and `time`."
        )
    recording = given.pop("recording")
    return recording, source | {role: str(path) for role, path in given.items() if role}


def _design(recording: Recording, assumptions: list[str]) -> tuple[list[str], list[str]]:
    """Lines for the `source` block, and the `design` block."""
    trials, clock_lines = recording.trials, []
    numeric = trials.select_dtypes("number").astype(float)
    start, stop = _column(numeric, _STARTS), _column(numeric, _STOPS)
    order = np.argsort(recording.times)
    times, key = recording.times[order], "spike_clock"
    try:
        span = clocks.recorded_span(times, recording.units[order])
        if start and stop:
            key = "task_clock"
            clocks.check_trials(
                numeric[start].dropna().to_numpy(),
                numeric[stop][numeric[start].notna()].to_numpy(),
                times,
                span,
            )
        assumptions.append("Spikes, trials and events share one clock, and tables are in seconds.")
    except InputError:
        keys = ["spike_clock", "task_clock"] if key == "spike_clock" else [key]
        advice = (
            "ticks a second (1 for s, 1000 for ms): the times do not look like seconds on one clock"
        )
        clock_lines = [f"    {name}: {DECIDE}  # {advice}" for name in keys]

    events = list(recording.events) if len(recording.events) <= 30 else []
    if start and stop:
        assumptions.append(f"Each trial is modelled from {start!r} to {stop!r}.")
        length = numeric[stop] - numeric[start]
        inside = numeric.ge(numeric[start] - length, axis=0) & numeric.le(
            numeric[stop] + length, axis=0
        )
        timed = numeric.columns[inside.sum() > 0.9 * numeric.count()]
        events = [
            name
            for name in timed
            if not any(numeric[name].equals(numeric[end]) for end in (start, stop))
        ] + [e for e in events if e not in timed]
    choices = _quoted(list(numeric.columns))
    lines = [
        "  design:",
        "    bin_width: 0.05  # seconds; the default basis spans 52 bins",
        "    epoch:",
        *(
            f"      {name}: {_quoted(column)}"
            if column
            else f"      {name}: {DECIDE}  # the column of {name} times, one of {choices}"
            for name, column in (("start", start), ("stop", stop))
        ),
        f"    # Which events get a kernel? Candidates: {_quoted(events or [start or 'start'])}",
        "    # Such as [{name: cue}, {name: press, windows: [before, after], by: side}], or [].",
        f"    events: {DECIDE}",
        "    scalars: []  # trial columns that enter as one number a trial",
    ]
    return clock_lines, lines


def draft_spike_study(paths: Sequence[Path]) -> tuple[str, list[str]]:
    """The YAML of the `recording` and `spikes` keys, and the assumptions that it makes."""
    path, source = _source(paths)
    kind, files = locate(path, Source.parse(source))
    assumptions, open_lines = [f"{path} holds the spikes."], []
    assumptions += [
        f"{file} holds the {role}."
        for role, file in files.items()
        if role in ("trials", "events", "positions")
    ]
    preview = dict(source)
    if kind == "nwb" and "trials" not in files:
        tables = list(read_contents(path).intervals)
        if tables and "trials" not in tables:
            preview["intervals"] = tables
            open_lines.append(
                f"    intervals: {DECIDE}  # a list of the tables of trials, from {_quoted(tables)}"
            )
    recording = read_recording(path, preview)
    clock_lines, design_lines = _design(recording, assumptions)
    assumptions += [
        f"There are {len(recording.names)} neurons; those under 0.2 Hz will be left out.",
        "Bins are 50 ms wide, and each neuron's own history predicts it.",
        "Three states are reported, and compared with one, two and four.",
    ]
    source_lines = (
        [f"    {key}: {_quoted(value)}" for key, value in source.items()] + open_lines + clock_lines
    )
    lines = [
        f"recording: {_quoted(str(path))}",
        "",
        "spikes:",
        *(["  source:", *source_lines] if source_lines else []),
        *design_lines,
        "  n_states: 3  # the count that is reported, tested and drawn",
        "  compare_states: [2, 4]",
        "  held_out: {first: 40}  # trials left out in turn; each costs two fits",
    ]
    return "\n".join(lines) + "\n", assumptions
