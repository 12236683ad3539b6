"""Which files a study's paths and globs name. Light enough for the Snakefile to import."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from statewise.errors import InputError

KINDS = {
    ".csv": "text",
    ".tsv": "text",
    ".txt": "text",
    ".parquet": "Parquet",
    ".pqt": "Parquet",
    ".xlsx": "Excel",
    ".nwb": "NWB",
}
IBL_NAMES = ("_ibl_subjectTrials.table", "_ibl_trials.table")
MAX_BYTES = 8_000_000_000
MAX_ROWS = 100_000_000
MAX_COLUMNS = 2_000

Source = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def natural_key(text: str) -> list[str | int]:
    """Sorts "mouse2" before "mouse10"."""
    parts = re.split(r"([0-9]{1,30})", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def find_tables(source: Source, *, ibl: bool = False) -> list[Path]:
    """The table files that a file, a folder, a glob or a list of those names, each once.

    A folder gives its tables at any depth, in natural order, apart from hidden files, the lock
    files of open workbooks, a study's results, and .txt files, which are more often notes. With
    `ibl`, a folder that has trial tables under the IBL's names gives only those.
    """
    found: dict[Path, Path] = {}
    for entry in [source] if isinstance(source, str | os.PathLike) else source:
        path = Path(entry).expanduser()
        matches = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        if not matches:
            raise InputError(f"No file or folder matches {os.fspath(entry)!r} in {Path.cwd()}.")
        files = []
        for match in map(Path, matches):
            if match.is_dir():
                inside = glob.glob("**/*", root_dir=match, recursive=True)  # noqa: PTH207
                ours = tuple(
                    n.removesuffix("trials.nc") for n in inside if n.endswith("/trials.nc")
                )
                files += [
                    match / name
                    for name in inside
                    if not name.lower().endswith(".txt") and not name.startswith(ours)
                ]
            else:
                files.append(match)
        if files != [path]:
            files = [file for file in files if _is_table(file)]
            files = [file for file in files if ibl and file.name.startswith(IBL_NAMES)] or files
        if not files:
            raise InputError(f"{os.fspath(entry)} holds no tables ({', '.join(KINDS)}).")
        for file in sorted(files, key=lambda file: natural_key(str(file))):
            found.setdefault(file.resolve(), file)
    if not found:
        raise InputError("The list of tables is empty.")
    if sum(f.stat().st_size for f in found if f.suffix.lower() != ".nwb") > MAX_BYTES:
        raise InputError(f"The tables are larger than the limit of {MAX_BYTES / 1e9:.0f} GB.")
    return list(found.values())


def _is_table(file: Path) -> bool:
    return file.suffix.lower() in KINDS and not file.name.startswith("~$") and file.is_file()
