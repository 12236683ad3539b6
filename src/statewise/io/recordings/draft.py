"""A first study file for a user's own recording, for `statewise init`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from statewise.data import clocks
from statewise.data.cells import fold
from statewise.data.recording import Recording
from statewise.errors import InputError
from statewise.io.nwb import has_spikes
from statewise.io.recordings.draft_design import DesignDraft
from statewise.io.recordings.layout import Layout, format_of, locate
from statewise.io.recordings.read import read_layout
from statewise.io.recordings.sessions import has_word, is_named
from statewise.io.recordings.settings import RecordingSource
from statewise.io.recordings.tidy import TIME_NAMES, UNIT_WORDS, columns_called
from statewise.io.tables.read import read_table
from statewise.io.undecided import DECIDE, Unset, quoted
from statewise.spikes.design.gaps import inside, unobserved, well_observed
from statewise.support.arrays import Floats

_EVENT_NAMES = ("event", "event_name", "event_type")
_TRIAL_WORDS = ("start", "stop", "end", "onset")  # in a column of a table of trials
_TICKS = "ticks a second (1 for s, 1000 for ms, or the sampling rate)"


def _table_role(file: Path) -> tuple[str, dict[str, list[str]]]:
    """What a table is ("recording" or a key of the source), and the candidates for its columns."""
    table = read_table(file)
    times = columns_called(table, TIME_NAMES)
    if times and (units := [str(c) for c in table.columns if is_named(c, UNIT_WORDS)]):
        return "recording", {"unit_column": units, "time_column": times}
    if times and (events := columns_called(table, _EVENT_NAMES)):
        return "events", {"event_column": events}
    if times and len(columns_called(table, ("x", "y"))) == 2:
        return "positions", {}
    is_numbered = any(is_named(str(c), ("trial",)) and table[c].is_unique for c in table.columns)
    if is_numbered or any(has_word(str(column), _TRIAL_WORDS) for column in table.columns):
        return "trials", {}
    if times:
        return "signals", {}
    has_units = any(is_named(str(column), UNIT_WORDS) for column in table.columns)
    return "unit_table" if has_units else "trials", {}


def _role(path: Path) -> str:
    kind = format_of(path)
    if kind == "nwb" and path.is_file():
        return "recording" if has_spikes(path) else "trials"
    if kind == "tables" and path.is_file():
        return _table_role(path)[0]
    return "recording" if kind else ""


def is_recording(paths: Sequence[Path]) -> bool:
    """Whether the files or folders hold spikes. A recording comes as a few tables at most."""
    try:
        few = sum(path.is_file() for path in paths) <= 8
        return few and any(_role(path) == "recording" for path in paths)
    except InputError:
        return False


class SourceDraft:
    """The `source` block: what is clear, and what is left to the user."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}  # with stand-ins for the open keys
        self.open: dict[str, str] = {}  # the advice on each

    def leave_open(self, unset: Unset) -> None:
        key, _, inner = unset.key.partition(".")
        self.open[unset.key] = unset.advice
        if inner:
            self.values[key] = self.values.get(key, {}) | {inner: unset.stand_in}
        elif isinstance(unset.stand_in, list):
            self.values[key] = self.values.get(key, []) + unset.stand_in
        else:
            self.values[key] = unset.stand_in

    def name_columns(self, file: Path) -> None:
        for key, names in _table_role(file)[1].items():
            if len(names) > 1:
                self.leave_open(Unset("", key, f"one of {quoted(names)}", names[0]))
            elif fold(names[0]) != RecordingSource.model_fields[key].default:
                self.values[key] = names[0]

    def lines(self) -> list[str]:
        texts = {key: quoted(value) for key, value in self.values.items() if key != "session"}
        asked = {key: f"{DECIDE}  # {advice}" for key, advice in self.open.items()}
        texts |= {key: text for key, text in asked.items() if "." not in key}
        lines = [f"    {key}: {text}" for key, text in texts.items()]
        if "session" in self.values:
            lines.append("    session:")
            for column in self.values["session"]:
                lines.append(f"      {quoted(column)}: {asked[f'session.{column}']}")
        return ["  source:", *lines] if lines else []


def _sort_paths(paths: Sequence[Path], source: SourceDraft) -> list[Path]:
    """Those that hold spikes. The others go to `source`."""
    spikes = []
    for path in paths:
        role = _role(path)
        if role == "recording":
            spikes.append(path)
        elif role == "signals":
            source.values.setdefault(role, []).append(str(path))
        elif not role:
            raise InputError(f"{path} holds no spikes. If it holds a table to use, name the file.")
        elif source.values.setdefault(role, str(path)) != str(path):
            raise InputError(
                f"Both {source.values[role]} and {path} look like the {role}; a study has one."
            )
    if not spikes:
        raise InputError(
            "None of the files holds spikes. Give an NWB file, a Phy or ALF folder, or a table "
            "with the columns `unit` and `time`."
        )
    return spikes


def preview(paths: list[Path], source: SourceDraft) -> tuple[Layout, Recording]:
    """Read the recording, with a stand-in for each setting that it leaves open."""
    try:
        layout = locate(paths, RecordingSource.parse(source.values))
    except Unset as unset:
        source.leave_open(unset)
        layout = locate(paths, RecordingSource.parse(source.values))
    if layout.format == "tables":
        source.name_columns(next(iter(layout.probes.values()))["spikes"])
    if "events" in layout.tables:
        source.name_columns(layout.tables["events"])
    while True:
        try:
            return layout, read_layout(layout, RecordingSource.parse(source.values), str(paths[0]))
        except Unset as unset:
            if source.open.get(unset.key) == unset.advice:
                raise
            source.leave_open(unset)


def _unclear_clocks(recording: Recording, epochs: Floats | None) -> list[str]:
    """The clocks that the times show not to tick in seconds."""
    order = np.argsort(recording.times)
    times = recording.times[order]
    try:
        span = clocks.recorded_span(times, recording.units[order])
    except InputError:
        return ["spike_clock", "task_clock"]
    try:
        if epochs is not None:
            starts, stops = epochs.T
            neurons = well_observed(recording, epochs, []).names
            seen = ~inside(unobserved(recording, neurons), starts, stops)
            if not seen.any():
                return ["task_clock"]
            clocks.check_trials(starts[seen], stops[seen], times, span)
    except InputError:
        return ["task_clock"]
    return []


def _regions(recording: Recording) -> list[str]:
    """An assumption about the regions, if they are known."""
    if recording.unit_table is None or "region" not in recording.unit_table:
        return []
    counts = recording.unit_table["region"].value_counts().head(10).items()
    listed = ", ".join(f"{count} in {region}" for region, count in counts)
    return [f"All regions are modelled together: {listed}. `source.units` chooses among them."]


def draft_spike_study(paths: Sequence[Path]) -> tuple[str, list[str]]:
    """The YAML of the `recording` and `spikes` keys, and the assumptions that it makes."""
    source = SourceDraft()
    spikes = _sort_paths(paths, source)
    names = [str(path) for path in spikes]
    named = quoted(names if len(names) > 1 else names[0])
    if len(spikes) > 1 and any(format_of(path) != "alf" for path in spikes):
        named, spikes = f"{DECIDE}  # one of {named}", spikes[:1]
        if format_of(spikes[0]) == "phy":
            named += ", or the list if they are one session's probes"
    layout, recording = preview(spikes, source)
    assumptions = [f"{path} holds the spikes." for path in spikes]
    assumptions += [f"{file} holds the {role}." for role, file in layout.tables.items()]
    assumptions += [f"{file} holds continuous signals." for file in layout.signal_tables]
    assumptions += [f"{file} describes the units." for file in {*layout.unit_tables.values()}]
    block, assumed = draft_spike_block(recording, source)
    return f"recording: {named}\n\n{block}", assumptions + assumed


def draft_spike_block(recording: Recording, source: SourceDraft) -> tuple[str, list[str]]:
    """The YAML of the `spikes` key that suits `recording`, and the assumptions that it makes."""
    design, assumptions = DesignDraft(recording), []
    epochs = design.epochs
    # Against a stand-in for the spikes' clock, nothing can be learned of the trials'.
    unclear = ["task_clock"] if "spike_clock" in source.open else _unclear_clocks(recording, epochs)
    if fold(source.values.get("time_column")).endswith("ms"):
        unclear = ["spike_clock", "task_clock"]
    in_seconds = not unclear
    if recording.trials.empty and not (recording.events or recording.signals):
        unclear = [key for key in unclear if key != "task_clock"]
    for key in unclear:
        source.open[key] = f"{_TICKS}: the times may not be seconds on one clock"
    if in_seconds:
        assumptions.append("Spikes, trials and events share one clock, and tables are in seconds.")
    design_lines = design.lines(in_seconds)
    assumptions += [
        *recording.notes,
        f"There are {len(recording.names)} neurons; those under 0.2 Hz will be left out.",
        *_regions(recording),
        *design.assumptions,
        "Held-out trials choose among two, three and four states, and test them against no states.",
    ]
    lines = [
        "spikes:",
        *source.lines(),
        *design_lines,
        "  n_states: auto  # or the number to report and draw",
        "  compare_states: [2, 3, 4]",
    ]
    return "\n".join(lines) + "\n", assumptions
