"""Which format a recording has and which files make it up. Light enough for the Snakefile."""

import os
from pathlib import Path
from typing import NamedTuple

from statewise.errors import InputError
from statewise.io.files import KINDS
from statewise.spikes.settings import Source

TABLES = ("trials", "events", "positions")

# For each folder format, the patterns of each of its files. The first file identifies it.
_FOLDERS = {
    "phy": {
        "times": ["spike_times.npy"],
        "clusters": ["spike_clusters.npy", "spike_templates.npy"],
        "params": ["params.py"],
        "labels": ["cluster_group.tsv", "cluster_KSLabel.tsv"],
    },
    "alf": {
        "times": ["*spikes.times.npy", "*spikes.times.*.npy"],
        "clusters": ["*spikes.clusters.npy", "*spikes.clusters.*.npy"],
        "trials": [f"{'../' * up}*trials.table*.pqt" for up in range(3)],
    },
    "pfc6": {
        "spikes": ["*_SpikeData.dat"],
        "behaviour": ["*_Behavio*r.dat"],
        "cells": ["*_CellType.dat"],
        "path": ["*_Pos.dat"],
    },
    "tables": {"spikes": [f"[Ss]pikes{suffix}" for suffix in KINDS]},
}
_NEEDED = {
    "phy": ["times", "clusters"],
    "alf": ["times", "clusters"],
    "pfc6": ["spikes", "behaviour"],
}


class Layout(NamedTuple):
    """A format, and its files by their roles. The roles in `TABLES` hold tidy tables."""

    format: str
    files: dict[str, Path]


def _find(folder: Path, patterns: list[str]) -> Path | None:
    for pattern in patterns:
        found = sorted(file for file in folder.glob(pattern) if not file.name.startswith("."))
        if len(found) > 1:
            raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}: keep one.")
        if found:
            return found[0]
    return None


def _folder(folder: Path, wanted: str) -> Layout:
    for kind, roles in _FOLDERS.items():
        if wanted == kind or (wanted == "auto" and _find(folder, next(iter(roles.values())))):
            tables = {
                name: [f"[{name[0].upper()}{name[0]}]{name[1:]}{s}" for s in KINDS]
                for name in TABLES
            }
            found = {role: _find(folder, patterns) for role, patterns in (tables | roles).items()}
            for role in _NEEDED.get(kind, ["spikes"]):
                if found[role] is None:
                    raise InputError(f"{folder} has no file like {roles[role][0]}.")
            return Layout(kind, {role: file for role, file in found.items() if file})
    raise InputError(
        f"{folder} is not a recording: it has no spikes table (such as spikes.csv), "
        "spike_times.npy, spikes.times.npy or *_SpikeData.dat. For other formats, name the file."
    )


def locate(recording: str | os.PathLike[str], source: Source) -> Layout:
    """The layout of the file or folder `recording`, with the tables that `source` names."""
    path, kind = Path(recording).expanduser(), str(source.format)
    if not path.exists():
        raise InputError(f"The recording {os.fspath(recording)!r} is not in {Path.cwd()}.")
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (".npy", ".dat"):
        kind, files = _folder(path if path.is_dir() else path.parent, kind)
    else:
        files = {"spikes": path}
        if kind == "auto":
            kind = {".nwb": "nwb", ".mat": "matlab"}.get(suffix, "tables")
        elif kind in _NEEDED:
            raise InputError(f"A {kind} recording is a folder, but {path} is a file.")
    for name in TABLES:
        if (given := getattr(source, name)) is not None:
            files[name] = Path(given).expanduser()
            if not files[name].is_file():
                raise InputError(f"spikes.source.{name}: there is no file {given!r}.")
    return Layout(kind, files)
