"""Which format a recording has and which files make it up. Light enough for the Snakefile."""

import filecmp
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from statewise.errors import InputError
from statewise.io.files import KINDS, extension
from statewise.io.nwb import has_spikes, open_nwb
from statewise.io.recordings import alf_layout
from statewise.io.recordings.settings import RecordingSource


def _table_patterns(name: str) -> list[str]:
    """Globs for a table with this name, in any letter case, since Windows ignores it."""
    plain = [name + suffix for suffix in KINDS]  # messages show the first
    return [plain[0], *("".join(f"[{c}{c.upper()}]" for c in file) for file in plain)]


Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

TABLES = ("trials", "events", "positions")

# For each folder format but ALF, the patterns of each of its files. The first file identifies it.
_FOLDERS = {
    "phy": {
        "times": ["spike_times.npy"],
        "clusters": ["spike_clusters.npy", "spike_templates.npy"],
        "params": ["params.py"],
    },
    "pfc6": {
        "spikes": ["*_SpikeData.dat"],
        "behaviour": ["*_Behavio*r.dat"],
        "cells": ["*_CellType.dat"],
        "path": ["*_Pos.dat"],
    },
    "tables": {"spikes": _table_patterns("spikes")},
}
_OPTIONAL = ("params", "cells", "path")
PROBE = re.compile(r"(?i)(probe|imec|shank|tetrode|array|headstage)[\W_]?\d*[a-z]?")


class Layout(NamedTuple):
    format: str
    probes: dict[str, dict[str, Path]]  # each one's files by their roles; most formats have one
    tables: dict[str, Path]  # the tidy tables, by their names in `TABLES`
    alf_trials: dict[str, Path]  # by attribute
    notes: list[str]
    unit_tables: dict[str, Path]  # by probe
    signal_tables: list[Path]
    alf_signals: dict[str, Path]  # by `object.attribute`

    @property
    def files(self) -> list[Path]:
        groups = (
            *self.probes.values(),
            self.tables,
            self.alf_trials,
            self.unit_tables,
            self.alf_signals,
        )
        files = [file for group in groups for file in group.values()]
        return list(dict.fromkeys(files + self.signal_tables))


def _visible(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if not file.name.startswith((".", "~$")))


def _find(folder: Path, patterns: list[str]) -> Path | None:
    for pattern in patterns:
        found = _visible(folder, pattern)
        if len(found) > 1:
            raise InputError(
                f"{folder} holds both {found[0].name} and {found[1].name}. Give each recording "
                "a folder of its own."
            )
        if found:
            return found[0]
    return None


def _is_single_file(path: Path) -> bool:
    """An .npy or .dat file stands for the folder that it is in."""
    return not path.is_dir() and path.suffix.lower() not in (".npy", ".dat")


def format_of(path: Path) -> str | None:
    """What the names of the files say. None is a folder that holds no recording."""
    if _is_single_file(path):
        return {".nwb": "nwb", ".mat": "matlab"}.get(path.suffix.lower(), "tables")
    folder = path if path.is_dir() else path.parent
    if path.match("*spikes.*.npy"):
        return "alf"
    for kind, roles in _FOLDERS.items():
        if any(_visible(folder, pattern) for pattern in next(iter(roles.values()))):
            return kind
    if alf_layout.sortings(folder):
        return "alf"
    files = _visible(folder, "*.nwb")
    return "nwb" if len(files) == 1 and has_spikes(files[0]) else None


def _probes(path: Path, kind: str, notes: list[str]) -> dict[Path, dict[str, Path]]:
    """The files of each sorting that `path` names, by where it is."""
    if _is_single_file(path):
        if kind in ("phy", "alf", "pfc6"):
            raise InputError(f"A {kind} recording is a folder, but {path} is a file.")
        return {path: {"spikes": path}}
    if kind == "alf" and (probes := alf_layout.find_probes(path, notes)):
        return probes
    if kind == "nwb" and (file := _find(path, ["*.nwb"])):
        return {file: {"spikes": file}}
    if kind not in _FOLDERS:
        raise InputError(f"`spikes.source.format` is {kind}, but {path} is not such a recording.")
    folder, files = path if path.is_dir() else path.parent, {}
    for role, patterns in _FOLDERS[kind].items():
        if file := _find(folder, patterns):
            files[role] = file
        elif role not in _OPTIONAL:
            raise InputError(f"{folder} has no file like {patterns[0]}.")
    if kind == "phy":  # Phy takes labels from any table in its folder
        files |= {file.name: file for file in _visible(folder, "*.[ct]sv")}
    return {folder: files}


def _probe_names(places: list[Path]) -> list[str]:
    """The parts of the paths that tell the probes apart."""
    names = [alf_layout.probe_name(place) for place in places]
    if all(names) and len(set(names)) < len(names):
        raise InputError(
            f"`recording` lists {max(names, key=names.count)} twice. Two sortings of a probe hold "
            "the same neurons, and two sessions have different clocks: list one."
        )
    if all(names):
        return names
    paths = [place.resolve() for place in places]
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        if len(set(names := ["/".join(path.parts[-depth:]) for path in paths])) == len(paths):
            return names
    raise InputError("`recording` lists a folder twice.")


def _require_probes(places: list[Path]) -> None:
    """Where the paths part, they must differ only in a probe's name, as in g0_imec0, g0_imec1."""
    paths = [place.resolve() for place in places]
    for folders in zip(*(path.parts for path in paths), strict=False):
        if len(set(folders)) > 1:
            if len({PROBE.sub("probe", folder) for folder in folders}) == 1:
                return
            break
    raise InputError(
        f"The names of {', '.join(map(str, places))} do not show them to be probes, as probe0 and "
        f"probe1 would. {alf_layout.ONE_SESSION} If they were recorded at once, on one clock, set "
        "`spikes.source.simultaneous: true`."
    )


def _named(key: str, given: str) -> Path:
    if not (file := Path(given).expanduser()).is_file():
        raise InputError(f"spikes.source.{key}: there is no file {given!r}.")
    return file


def tables_called(name: str, folders: list[Path]) -> list[Path]:
    """The tables in `folders` with this name, such as trials.csv or Trials.xlsx."""
    return [file for folder in folders if (file := _find(folder, _table_patterns(name)))]


def _unit_tables(
    probes: dict[str, Path], folders: list[Path], source: RecordingSource
) -> dict[str, Path]:
    """For each probe, the table that `source` names, its own folder's, or the session's."""
    if source.unit_table is not None:
        return dict.fromkeys(probes, _named("unit_table", source.unit_table))
    shared = [folder for folder in folders if folder not in probes.values()]
    own = {name: [place] * (place in folders) for name, place in probes.items()}
    return {
        name: found[0] for name in probes if (found := tables_called("units", own[name] + shared))
    }


def _tables(folders: list[Path], source: RecordingSource) -> dict[str, Path]:
    """The tidy tables that `source` names, or else those beside the spikes."""
    tables = {}
    for name in TABLES:
        if (given := getattr(source, name)) is not None:
            tables[name] = _named(name, given)
            continue
        for file in tables_called(name, folders):
            if tables.setdefault(name, file) != file and not filecmp.cmp(tables[name], file, False):
                raise InputError(f"{tables[name]} and {file} differ. {alf_layout.ONE_SESSION}")
    return tables


def locate(recording: Paths, source: RecordingSource) -> Layout:
    """The layout of a file, a folder or a list of probes' folders, with `source`'s tables."""
    given = [recording] if isinstance(recording, str | os.PathLike) else list(recording)
    paths, notes = [Path(entry).expanduser() for entry in given], list[str]()
    if not paths:
        raise InputError("`recording` is an empty list.")
    kinds: set[str] = set()
    found: list[tuple[Path, dict[str, Path]]] = []
    for entry, path in zip(given, paths, strict=True):
        if not path.exists():
            raise InputError(f"The recording {os.fspath(entry)!r} is not in {Path.cwd()}.")
        kind = format_of(path) if source.format == "auto" else source.format
        if kind is None:
            raise InputError(
                f"{path} is not a recording: it has no spikes table (such as spikes.csv), "
                "spike_times.npy, spikes.times.npy or *_SpikeData.dat. For other formats, name "
                "the file."
            )
        kinds.add(kind)
        found += _probes(path, kind, notes).items()
    if len(paths) > 1 and kinds not in ({"alf"}, {"phy"}):
        raise InputError("A list as `recording` holds one session's Phy folders, or its ALF ones.")
    kind, places = kinds.pop(), [place for place, _ in found]
    names = _probe_names(places)
    folders = [place for place in dict.fromkeys([*paths, *places]) if place.is_dir()]
    beside = [] if kind == "nwb" else folders
    tables, alf_trials = _tables(beside, source), {}
    if kind == "alf":
        alf_layout.require_one_session(places)
        if source.trials is None and (alf_trials := alf_layout.find_trials(places[0])):
            tables.pop("trials", None)
    if len(paths) > 1 and not source.simultaneous:
        _require_probes(places)
    probes = dict(zip(names, (files for _, files in found), strict=True))
    unit_tables = _unit_tables(dict(zip(names, places, strict=True)), beside, source)
    signals = [_named("signals", file) for file in source.signal_files]
    signals = tables_called("signals", beside)[:1] if source.signals is None else signals
    alf_signals = alf_layout.find_signals(places[0]) if kind == "alf" else {}
    layout = Layout(kind, probes, tables, alf_trials, notes, unit_tables, signals, alf_signals)
    read = {file.resolve() for file in layout.files}
    unread = [
        file.name
        for folder in folders
        for file in _visible(folder, "*")
        if extension(file) in KINDS and file.resolve() not in read
        if not (kind == "alf" and file.suffix == ".pqt")  # other objects, or earlier revisions
    ]
    if unread:
        notes.append(f"Beside the spikes, these tables are not read: {', '.join(unread[:20])}.")
    return layout


def megabytes_read(files: Iterable[str]) -> float:
    """For sizing a job. An NWB file counts by its spike times: most of it may be voltage."""
    total = 0
    for file in filter(Path.exists, map(Path, files)):  # a download may be yet to come
        if file.suffix.lower() != ".nwb":
            total += file.stat().st_size
            continue
        try:
            with open_nwb(file) as root:
                total += root["units/spike_times"].nbytes
        except InputError:
            continue  # it has no spikes, or the job itself will say what is wrong
    return total / 1e6
