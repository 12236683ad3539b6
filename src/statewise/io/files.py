"""Which files a study's paths and globs name. Light enough for the Snakefile to import."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from statewise.errors import InputError

KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz"), "text"),
    **dict.fromkeys((".parquet", ".pqt"), "Parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "Excel"),
    ".nwb": "NWB",
}
IBL_NAMES = ("_ibl_subjectTrials.table", "_ibl_trials.table")
BIDS_NAME = re.compile(r"sub-[^_]+(_[a-z]+-[^_]+)+_(events|beh)\.tsv")
_OFTEN_NOTES = (".txt", ".txt.gz", ".xlsm", ".xls", ".ods")
# Any of these marks a folder as a study's results.
_RESULTS = ("trials.nc", "logs/read_trials.log", "logs/write_findings.log")
MAX_BYTES = 8_000_000_000
MAX_ROWS = 100_000_000
MAX_COLUMNS = 2_000

TablePaths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class NotATable(InputError):
    """The file shows no sign of holding the table that is wanted."""


class EmptyTable(NotATable):
    """The file has no rows of data."""


def check_bytes(size: int, where: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{where} is larger than the limit of {MAX_BYTES / 1e9:.0f} GB a table.")


def natural_key(text: str) -> list[str | int]:
    """Sorts "mouse2" before "mouse10"."""
    parts = re.split(r"([0-9]{1,30})", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def extension(file: Path) -> str:
    """In lower case, and with the one before it if the file is compressed: ".csv.gz"."""
    return "".join(file.suffixes[-2:] if file.suffix.lower() == ".gz" else file.suffix).lower()


def revision_of(folder: Path) -> str:
    """The date in the name of an ALF revision's folder, "#2024-05-06#". Any other has ""."""
    return folder.name.strip("#") if folder.match("#*#") else ""


def collection_of(folder: Path) -> Path:
    """The folder itself, or the one that it revises."""
    return folder.parent if revision_of(folder) else folder


def _superseded(files: Iterable[Path]) -> list[Path]:
    """The sessions' trial tables of which `files` hold a later revision."""
    folders = {f: f.absolute().parent for f in files if f.name.startswith("_ibl_trials.table")}
    latest = {collection_of(f): f for f in sorted(folders.values(), key=revision_of)}
    return [file for file, folder in folders.items() if folder != latest[collection_of(folder)]]


class Found(NamedTuple):
    """What a search for tables found.

    Attributes:
        files: The tables, each once.
        maybe_notes: Those that a folder gave, of kinds that hold notes as often as trials.
        skipped: A sentence about each group of files that was passed over.
    """

    files: list[Path]
    maybe_notes: set[Path]
    skipped: list[str]


def search_tables(source: TablePaths, *, ibl: bool = False) -> Found:
    """The tables in a file, a folder, a glob or a list of those, and what was passed over.

    A folder gives its tables at any depth, in natural order. Neither a folder nor a glob gives
    hidden files, the lock files of open workbooks, or a study's results. Where there are BIDS
    events files or, with `ibl`, trial tables under the IBL's names, only those count.
    """
    found: dict[Path, Path] = {}
    maybe_notes: set[Path] = set()
    skipped: dict[Path, str] = {}
    for entry in [source] if isinstance(source, str | os.PathLike) else source:
        path = Path(entry).expanduser()
        files = [path]
        if not path.is_file():
            matches, in_folders = _expand(path)
            maybe_notes |= {file for file in in_folders if extension(file) in _OFTEN_NOTES}
            files = _only_trials([*matches, *in_folders], path, ibl, skipped)
        if not files:
            why = "".join(f" {sentence}." for sentence in _sentences(skipped))
            raise InputError(f"{os.fspath(entry)} holds no tables ({', '.join(KINDS)}).{why}")
        for file in files:
            found.setdefault(file.resolve(), file)
    if not found:
        raise InputError("The list of tables is empty.")
    if sum(f.stat().st_size for f in found if f.suffix.lower() != ".nwb") > MAX_BYTES:
        raise InputError(f"The tables are larger than the limit of {MAX_BYTES / 1e9:.0f} GB.")
    tables = list(found.values())
    for file in tables:  # another entry may have named it
        skipped.pop(file, None)
    if ibl:
        skipped |= dict.fromkeys(_superseded(tables), "a later revision is read")
    return Found([file for file in tables if file not in skipped], maybe_notes, _sentences(skipped))


def as_found(files: Iterable[str], source: TablePaths | None, table_format: str) -> Found:
    """What `source` gives, held to the `files` that it gave when a run began."""
    found = search_tables(source, ibl=table_format == "ibl") if source else Found([], set(), [])
    return found._replace(files=list(map(Path, files)))


def _expand(path: Path) -> tuple[list[Path], list[Path]]:
    """The files that a glob matches, and what is inside the folders that it matches."""
    names = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    if not names:
        raise InputError(f"No file or folder matches {str(path)!r} in {Path.cwd()}.")
    matches = list(map(Path, names))
    inside = [
        folder / name
        for folder in filter(Path.is_dir, matches)
        for name in glob.glob("**/*", root_dir=folder, recursive=True)  # noqa: PTH207
    ]
    return matches, inside


def _only_trials(paths: list[Path], entry: Path, ibl: bool, skipped: dict[Path, str]) -> list[Path]:
    """The files that may hold trials, in natural order. The others go to `skipped`, with why."""

    @cache
    def in_results(folder: Path) -> bool:
        if entry.is_relative_to(folder) or folder == folder.parent:
            return False  # the user has pointed at it
        return holds_results(folder) or in_results(folder.parent)

    def keep(is_kept: Callable[[Path], object], why_not: str) -> None:
        skipped.update({file: why_not for file in files if not is_kept(file)})
        files[:] = filter(is_kept, files)

    def is_bids(file: Path) -> bool:
        copied = {"derivatives", "sourcedata"} & ({*file.parts} - {*entry.parts})
        return bool(BIDS_NAME.fullmatch(file.name)) and not copied

    files = [
        file
        for file in sorted(set(paths), key=lambda file: natural_key(str(file)))
        if file.is_file() and not file.name.startswith("~$") and not in_results(file.parent)
    ]
    keep(lambda file: extension(file) in KINDS, "not a kind of table that statewise reads")
    if ibl and any(file.name.startswith(IBL_NAMES) for file in files):
        keep(lambda file: file.name.startswith(IBL_NAMES), "not named as the IBL names trials")
    elif any(map(is_bids, files)):
        keep(is_bids, "not among the BIDS events files")
    return files


def holds_results(folder: Path) -> bool:
    marks = [*_RESULTS, "findings.csv"] if folder.parent.name == "results" else _RESULTS
    return any((folder / mark).is_file() for mark in marks)


def _sentences(skipped: dict[Path, str]) -> list[str]:
    """One for each reason and extension, since a folder may hold thousands of videos."""
    groups: dict[tuple[str, str], list[str]] = {}
    for file, reason in skipped.items():
        groups.setdefault((reason, extension(file)), []).append(str(file))
    sentences = []
    for (reason, suffix), names in groups.items():
        more = f" and {len(names) - 10:,} more {suffix} files" if len(names) > 10 else ""
        sentences.append(f"Skipped {', '.join(names[:10])}{more}: {reason}")
    return sentences


def stem_of(source: str) -> str:
    """What to name an output after: the stem of a file or a folder, or of a glob's folder."""
    return Path(re.sub(r"[^/]*[*?\[].*", "", source)).absolute().stem
