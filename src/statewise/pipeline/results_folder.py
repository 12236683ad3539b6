"""Keeps a results folder true to one study, as that study now stands.

A hidden record in the folder says which data the results came from, what the user calls the states,
and which files the workflow made. Any other file is the user's, and is never touched.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statewise.analyses.questions import QUESTIONS
from statewise.errors import InputError
from statewise.pipeline.study import Study
from statewise.report.tables.names import table_files

if TYPE_CHECKING:
    from statewise.data.trials import Trials
    from statewise.io.recordings.discovery import Listed

RECORD = ".statewise.json"
OUTDATED = "outdated"
# What each kind of data is read into.
_FIRST_FILES = {
    "trials": ["trials.nc"],
    "recording": ["spikes/design.nc", "recordings/*/design.nc"],
}
_FITS = re.compile(r"pooled/|spikes/fits/|recordings/[^/]+/model.nc")
# Of a recording's own folder, all but what only a new fit could replace.
_FINAL_OF_RECORDING = re.compile(
    r"recordings/[^/]+/(?!folds/|(design|model|scores|summaries/spike_(verdict|validation)).nc)"
)
_VERDICTS = {"report.html", "findings.csv", *table_files()}
_FINAL = _VERDICTS | {"trials.csv", "trials.parquet", "model.nc", "states.nc", "figures"}
_FINAL |= {"recordings.csv", "contest.nc"}
_FINAL |= {file for question in QUESTIONS for file in question.files}
_HASHED_BYTES = 10_000_000


def _place(file: str | Path) -> str:
    """From the working folder if it lies within, so that the two can move together."""
    return str(Path(file).resolve()).removeprefix(str(Path.cwd()))


def _fingerprints(files: Iterable[str]) -> set[str]:
    """A file's place outlasts a correction, and its content outlasts a move."""
    fingerprints = set()
    for path in map(Path, files):
        fingerprints.add(_place(path))
        with suppress(OSError), path.open("rb") as file:
            digest, size = hashlib.sha256(file.read(_HASHED_BYTES)).hexdigest(), path.stat().st_size
            fingerprints.add(digest if size <= _HASHED_BYTES else f"{digest} {size}")
    return fingerprints


def _spike_fingerprints(named: Sequence[str], files: Sequence[str]) -> set[str]:
    # The largest file, and its namesakes in other probes, hold the spikes. Two recordings may
    # well share another file, such as a table of trials.
    paths = sorted(filter(Path.is_file, map(Path, files)), key=lambda f: f.stat().st_size)
    return _fingerprints([*named, *(str(path) for path in paths if path.name == paths[-1].name)])


def _is_final(name: str) -> bool:
    return bool({name, name.partition("/")[0]} & _FINAL) or bool(_FINAL_OF_RECORDING.match(name))


class ResultsFolder:
    """`tables` and `recording` are the files that `study` reads, unless it has `recordings`."""

    def __init__(
        self,
        folder: str,
        study: Study,
        tables: Sequence[str],
        recording: Sequence[str],
        recordings: Iterable["Listed"] = (),
    ) -> None:
        self.folder, self.study, self.tables = Path(folder), study, tables
        self.data: dict[str, set[str]] = {}
        if study.choice:
            origin = "simulated" if study.choice.simulate else "downloaded"
            self.data["trials"] = _fingerprints(tables) or {origin}
        if study.recordings:
            each = (_spike_fingerprints(one.paths, one.files) for one in recordings)
            self.data["recording"] = set().union(*each)
        elif study.spikes:
            self.data["recording"] = self._recording_fingerprints(recording)

    def _recording_fingerprints(self, files: Sequence[str]) -> set[str]:
        if self.study.recording is None:
            download = self.study.spikes and self.study.spikes.source.download
            return _fingerprints(files[:1]) | {download.sha256} if download else {"simulated"}
        named = self.study.recording
        return _spike_fingerprints([named] if isinstance(named, str) else named, files)

    def refuse_another_study(self) -> None:
        """Raise unless the folder has no fits, or has those of at least some of the same data."""
        record = _read_record(self.folder)
        names = filter(_FITS.match, record["files"])
        fits = [self.folder / name for name in names if (self.folder / name).exists()]
        if not fits:
            return
        same = [
            self._same_trials(set(fingerprints), fits)
            if kind == "trials"
            else not self.data[kind].isdisjoint(fingerprints)
            for kind, fingerprints in record["data"].items()
            if kind in self.data
        ]
        if same and all(same):
            return
        raise InputError(
            f"{self.folder} holds the results of other data, under the same name as this study. "
            "Nothing was changed. Give this study another `name`, in its file or with "
            f"`--config name=NEW`. If it is meant to replace the other, rename {self.folder} first."
        )

    def _same_trials(self, known: set[str], fits: list[Path]) -> bool:
        """Whether the tables hold some of the trials whose files had the fingerprints `known`."""
        source, choice, fingerprints = self.study.trials, self.study.choice, self.data["trials"]
        if not (source and choice) or known <= fingerprints:
            return not known.isdisjoint(fingerprints)
        # Slow to import, and needed only after the files have changed.
        from statewise.io.trials.read import read_trials
        from statewise.io.trials.store import load_trials

        try:
            trials = read_trials(source, choice.table)
        except InputError:
            if known.isdisjoint(map(_place, self.tables)):
                raise
            self.data["trials"] = known  # the run will say why it fails; judge the mended tables
            return True
        # Only files that gave trials count: an aborted session's may be the same in any study.
        files = {where.partition(", sheet '")[0] for where in trials.origin["file"]}
        places = set(map(_place, files))
        if known & (_fingerprints(files) - places):
            return True
        stored, now = self.folder / "trials.nc", _choices_made(trials)
        before = _choices_made(load_trials(stored, table=False)) if stored.exists() else set()
        if now & before:  # as in a later export under a new name
            return True
        # A correction leaves a subject's name, or else a session's choices.
        renamed = {choices for _, choices in now} & {choices for _, choices in before}
        subjects = _fitted_subjects(fits) & set(trials.sessions["subject"])
        return bool(known & places and (subjects or renamed))

    def begin(
        self,
        planned: Iterable[str],
        read: Iterable[str],
        due: Iterable[str],
        targets: Iterable[str],
    ) -> None:
        """Before any job, move to `outdated/` what could be mistaken for this run's results.

        Args:
            planned: The outputs and logs of the run's jobs, including those that are up to date.
            read: Their inputs.
            due: The outputs that the run will write.
            targets: What a run of the whole study makes.
        """
        planned, due = self._inside(planned), self._inside(due)
        ours = set(_read_record(self.folder)["files"])
        outdated = set(filter(_is_final, due))
        if self._inside(targets) <= planned:
            unused = ours - planned - self._inside(read)
            outdated |= {name for name in unused if not name.startswith("download/")}
            ours = set()
        elif any((self.folder / name).exists() for name in due):
            outdated |= (_VERDICTS & ours) - planned
        for name in outdated:
            if (self.folder / name).exists():
                (self.folder / OUTDATED / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).replace(self.folder / OUTDATED / name)
                if name.startswith("recordings/"):
                    _remove_empty_folders(self.folder / name, len(Path(name).parts) - 1)
        data = {kind: sorted(fingerprints) for kind, fingerprints in self.data.items()}
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{RECORD}.partial"
        record = {"data": data, "files": sorted(ours | planned), "state_names": self._state_names()}
        partial.write_text(json.dumps(record, indent=1))
        partial.replace(self.folder / RECORD)

    def _state_names(self) -> dict[str, dict[str, str]]:
        """By the file of each reported model, which a new name must not make the run write anew."""
        looks, spikes = self.study.figures, self.study.spikes
        names = {"model.nc": looks.state_names}
        if spikes:
            stem = "chosen" if spikes.n_states == "auto" else f"{spikes.n_states}_states"
            names[f"spikes/fits/{stem}.nc"] = looks.spike_state_names
        return names

    def finish(self) -> None:
        """After a run that succeeded, drop the outdated files that have been made again."""
        for name in _read_record(self.folder)["files"]:
            old = self.folder / OUTDATED / name
            if old.exists() and (self.folder / name).exists():
                old.unlink()
                _remove_empty_folders(old, len(Path(name).parts))

    def _inside(self, files: Iterable[str]) -> set[str]:
        inside = (path for path in map(Path, files) if path.is_relative_to(self.folder))
        return {path.relative_to(self.folder).as_posix() for path in inside}


def state_names_of(model: Path) -> dict[str, str]:
    """The user's names for the states of a model that lies in its study's results folder."""
    model = model.resolve()
    for folder in model.parents[:3]:
        if (folder / RECORD).is_file():
            names = _read_record(folder).get("state_names", {})
            return dict(names.get(model.relative_to(folder).as_posix(), {}))
    return {}


def _remove_empty_folders(file: Path, levels: int) -> None:
    with suppress(OSError):
        for parent in file.parents[:levels]:
            parent.rmdir()


def _choices_made(trials: "Trials") -> set[tuple[str, bytes]]:
    """Each session's subject and choices, but for short or one-sided runs, which could recur."""
    spans = zip(trials.lengths.cumsum(), trials.lengths, strict=True)
    sessions = (trials.choice[end - n : end] > 0 for end, n in spans)
    return {
        (subject, choices.tobytes())
        for subject, choices in zip(trials.sessions["subject"], sessions, strict=True)
        if 10 <= choices.sum() <= len(choices) - 10
    }


def _fitted_subjects(fits: list[Path]) -> set[str]:
    """From the fits themselves, since a rerun that failed has removed the trials."""
    from netCDF4 import Dataset

    subjects: set[str] = set()
    for fit in fits:
        with suppress(OSError, IndexError), Dataset(fit) as opened:
            subjects.update(opened["session_subject"][:])
    return subjects


def _read_record(folder: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads((folder / RECORD).read_bytes()))
    return _infer_record(folder)


def _infer_record(folder: Path) -> dict[str, Any]:
    """For a folder that has lost its record, or is older than records."""
    files = [folder / name for name in _FINAL - {"figures"}]
    for section in folder.glob("sections/*.json"):
        files += [section, *(folder / f"figures/{section.stem}.{kind}" for kind in ("png", "pdf"))]
    for stage in (
        "designs",
        "pieces",
        "pooled",
        "subjects",
        "summaries",
        "synthetic",
        "spikes",
        "recordings",
    ):
        files += filter(_attributes, folder.glob(f"{stage}/**/*.nc"))
    data: dict[str, set[str]] = {}
    for kind, patterns in _FIRST_FILES.items():
        firsts = (file for pattern in patterns for file in folder.glob(pattern))
        for attributes in filter(None, map(_attributes, firsts)):
            checksums = json.loads(attributes.get("input_checksums", "{}"))
            fingerprints = {*checksums.values(), *map(_place, checksums)}
            if any(Path(file).is_relative_to(folder / "download") for file in checksums):
                fingerprints.add("downloaded")
            data.setdefault(kind, set()).update(fingerprints or {"simulated"})
    return {"data": data, "files": [file.relative_to(folder).as_posix() for file in files]}


def _attributes(file: Path) -> dict[str, Any]:
    """Empty unless statewise saved the file."""
    if file.exists():
        from netCDF4 import Dataset

        with suppress(OSError), Dataset(file) as opened:
            if "statewise_version" in opened.ncattrs():
                return {name: opened.getncattr(name) for name in opened.ncattrs()}
    return {}
