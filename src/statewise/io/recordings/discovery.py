"""The recordings that a study's folders, globs and lists name. Light enough for the Snakefile."""

import filecmp
import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from statewise.errors import InputError
from statewise.io.files import KINDS, extension, holds_results, natural_key
from statewise.io.nwb import has_spikes
from statewise.io.recordings.layout import PROBE, TABLES, Layout, format_of, locate
from statewise.io.recordings.list_settings import RecordingEntry, listed_twice
from statewise.io.recordings.path_names import animal_and_session, folder_names, labels_of
from statewise.io.recordings.settings import RecordingSource

MAX_RECORDINGS = 2_000
_DEEPEST = 6  # folders below the one that is named, as in lab/Subjects/name/date/number
_TABLE_KEYS = (*TABLES, "signals", "unit_table")
_WILDCARD = re.compile(r"[*?\[]")


class Found(NamedTuple):
    paths: list[Path]  # several are one session's probes
    depth: int  # how many parts of `place` make its label
    entry: RecordingEntry

    @property
    def place(self) -> Path:
        """The recording, or the folder that its probes share."""
        shared = os.path.commonpath(self.paths) if len(self.paths) > 1 else ""
        return Path(shared) if shared.strip("/") else self.paths[0]


class Listed(NamedTuple):
    """One recording of a study, in plain values that a job can be given.

    Attributes:
        label: What the report calls it.
        subject, session: What its path suggests. Its settings and its files come first.
    """

    label: str
    paths: list[str]
    source: dict[str, Any]
    files: list[str]
    subject: str
    session: str


class Search:
    """The recordings that some entries name, in `found`, and the folders that hold none."""

    def __init__(self, recordings: str | Sequence[str | RecordingEntry]) -> None:
        self.found: list[Found] = []
        self.barren: list[Path] = []  # folders, and NWB files, beside those with recordings
        self.empty_entries: list[str] = []
        self._sessions: dict[str, Found] = {}  # by their paths, but for the probes' names
        self._is_list = not isinstance(recordings, str)
        for given in [recordings] if isinstance(recordings, str) else recordings:
            self._add(RecordingEntry(path=given) if isinstance(given, str) else given)

    def _add(self, entry: RecordingEntry) -> None:
        if not isinstance(entry.path, str):
            self.found.append(Found([Path(path).expanduser() for path in entry.path], 2, entry))
            return
        root, matches = _matches(entry.path)
        before, places = len(self.found), [p for match in matches for p in self._within(match)]
        # A lone table or MATLAB file is a recording only if nothing that was named plainly is.
        files = [match for match in matches if match.is_file() and extension(match) != ".nwb"]
        places = places or [f for f in files if extension(f) in (*KINDS, ".mat") or f == root]
        if not places:
            self.empty_entries.append(entry.path)
        for place in places:
            depth = len(place.parts) - len(root.parts)
            found = Found([place], max(depth + self._is_list, 1 + self._is_list), entry)
            if place.is_dir() and format_of(place) in ("phy", "alf"):
                key = PROBE.sub("probe", str(place.absolute()))
                if (first := self._sessions.setdefault(key, found)) is not found:
                    first.paths.append(place)
                    continue
            self.found.append(found)
        if entry.session and len(self.found) > before + 1:
            raise InputError(
                f"In `recordings`, {entry.path} holds {len(self.found) - before} recordings, which "
                f"cannot all be the session {entry.session!r}."
            )

    def _within(self, path: Path, above: tuple[Path, ...] = ()) -> list[Path]:
        """The recordings at or below `path`. One is never searched for others."""
        if extension(path) == ".nwb" and not path.is_dir():
            if has_spikes(path):
                return [path]
            self.barren.append(path)
            return []
        if not path.is_dir():  # such a file stands for its folder
            is_spikes = path.name.lower().startswith(("spikes.", "spike_times."))
            return [path.parent] if is_spikes and format_of(path.parent) else []
        if not os.access(path, os.R_OK | os.X_OK):  # such as a disk's lost+found
            self.barren.append(path)
            return []
        if path.resolve() in above or len(above) > _DEEPEST or (above and holds_results(path)):
            return []
        if format_of(path) not in (None, "nwb"):
            return [path]
        n_barren, above = len(self.barren), (*above, path.resolve())
        inside = _visible([c for c in path.iterdir() if c.is_dir() or extension(c) == ".nwb"])
        places = [place for child in inside for place in self._within(child, above)]
        if not places:
            self.barren[n_barren:] = [path]
        return places

    def notes(self) -> list[str]:
        if not self.barren:
            return []
        more = f" and {len(self.barren) - 10:,} more" if len(self.barren) > 10 else ""
        return [f"No spikes were found in {', '.join(map(str, self.barren[:10]))}{more}."]

    def labels(self) -> list[str]:
        lost = [len(one.paths[0].parts) - len(one.place.parts) for one in self.found]
        depths = [max(one.depth - n, 1) for one, n in zip(self.found, lost, strict=True)]
        return labels_of([one.place for one in self.found], depths)


def _visible(paths: list[Path]) -> list[Path]:
    shown = (path for path in paths if not path.name.startswith((".", "~$", "__MACOSX")))
    return sorted(shown, key=lambda path: natural_key(str(path)))


def _matches(pattern: str) -> tuple[Path, list[Path]]:
    """The part of a path before its first wildcard, and what it matches."""
    path = Path(pattern).expanduser()
    if path.exists():
        return path, [path]
    matches = _visible(list(map(Path, glob.glob(str(path), recursive=True))))  # noqa: PTH207
    if not matches:
        raise InputError(f"No file or folder matches {pattern!r} in {Path.cwd()}.")
    root = next(folder for folder in path.parents if not _WILDCARD.search(str(folder)))
    if "**" in pattern:  # it matches a folder, and also what is in that
        matched = set(matches)
        matches = [match for match in matches if matched.isdisjoint(match.parents)]
    return root, matches


def source_of(found: Found, shared: RecordingSource) -> RecordingSource:
    """The study's settings, with tables named from the recording's folder, and then its own."""
    first, entry = found.paths[0], found.entry
    folder, values = first if first.is_dir() else first.parent, shared.plain()
    for key in _TABLE_KEYS:
        if isinstance(names := values[key], list):
            values[key] = [str(folder / Path(name).expanduser()) for name in names]
        elif names is not None:
            values[key] = str(folder / Path(names).expanduser())
    values["simultaneous"] &= len(found.paths) > 1
    names = {"subject": entry.subject, "session_name": entry.session}
    values |= entry.source | {key: name for key, name in names.items() if name}
    return RecordingSource.parse(values, f"the `source` of {found.place}")


def _spike_files(layout: Layout) -> list[Path]:
    return [files.get("spikes") or files["times"] for files in layout.probes.values()]


def _claims(layout: Layout, source: RecordingSource) -> Iterator[tuple[Path, str]]:
    """The files that no other recording may have, unless it picks another session from them."""
    session = repr(sorted(source.session.items()))
    for file in _spike_files(layout):
        yield file, session
    for name, file in layout.tables.items():
        if getattr(source, name) is not None:
            yield file, session


def _refuse_repeats(located: list[tuple[Found, Layout, RecordingSource]]) -> None:
    owners: dict[tuple[Path, str], Found] = {}
    by_size: dict[tuple[int, str], list[tuple[Path, Found]]] = {}
    for found, layout, source in located:
        for file, session in _claims(layout, source):
            owner = owners.setdefault((file.resolve(), session), found)
            if file in _spike_files(layout):
                alike = by_size.setdefault((file.stat().st_size, session), [])
                for other_file, other in alike:
                    if other is not found and filecmp.cmp(other_file, file, shallow=False):
                        raise listed_twice(str(other.place), str(found.place), "spikes")
                alike.append((file, found))
            elif owner is not found:
                raise InputError(
                    f"{owner.place} and {found.place} would both read all of {file}. Give each "
                    "entry of `recordings` its own table, as `source: {trials: FILE}`, or its own "
                    "rows of that one, as `source: {session: {COLUMN: VALUE}}`."
                )


def list_recordings(
    recordings: str | Sequence[str | RecordingEntry], source: RecordingSource
) -> tuple[dict[str, Listed], list[str]]:
    """Each recording, by the name of its folder of results, and notes on what was passed over."""
    search = Search(recordings)
    for entry in search.empty_entries:
        raise InputError(
            f"In `recordings`, {entry} holds no recording: no NWB file with spikes, no Phy or ALF "
            "folder, and no folder with a table called `spikes`."
        )
    if len(search.found) > MAX_RECORDINGS:
        raise InputError(f"`recordings` names more than the limit of {MAX_RECORDINGS:,}.")
    sources = [source_of(found, source) for found in search.found]
    located = [(f, locate(f.paths, own), own) for f, own in zip(search.found, sources, strict=True)]
    _refuse_repeats(located)
    labels = search.labels()
    for n, (found, _, own) in enumerate(located):
        if own.session:  # one file may give several recordings
            labels[n] = f"{found.place.stem} {' '.join(map(_plain, own.session.values()))}"
    listed: dict[str, Listed] = {}
    for name, label, (found, layout, own) in zip(
        folder_names(labels), labels, located, strict=True
    ):
        if name in listed:
            raise listed_twice(listed[name].paths[0], str(found.place), "name")
        paths, files = list(map(str, found.paths)), list(map(str, layout.files))
        names = animal_and_session(found.place, label)
        listed[name] = Listed(label, paths, own.plain(), files, *names)
    return listed, search.notes()


def _plain(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
