"""The user's files as one table, each row traceable to its file."""

import filecmp
import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from statewise.data.cells import as_labels, as_numbers, clean, fold
from statewise.data.columns import find_column
from statewise.data.trials import locate_row
from statewise.errors import InputError
from statewise.io.files import EmptyTable, Found, NotATable, TablePaths, extension, search_tables
from statewise.io.tables.frames import check_size, tidy_frame
from statewise.io.tables.read import has_sheets, read_sheets
from statewise.io.trials.ibl import add_ibl_columns, check_one_table_a_mouse
from statewise.io.trials.settings import TableSettings
from statewise.support.arrays import Array, Floats, Ints


class FileTable(NamedTuple):
    """One file's table, or one sheet's, and what messages call it."""

    frame: pd.DataFrame
    file: Path
    where: str


@dataclass(frozen=True)
class Rows:
    """Some of the user's rows. `table`'s index and `origin` are as in `Trials`.

    `skipped` has a sentence about each file or sheet that was not read.
    """

    table: pd.DataFrame
    origin: pd.DataFrame
    skipped: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> pd.Series:
        return self.table[self.spelling(name)]

    def spelling(self, name: str) -> str:
        return find_column(self.table, name, self.origin["file"].iloc[0])

    def locate(self, position: int) -> str:
        return locate_row(self.origin, int(self.table.index[position]))

    def numbers(self, name: str) -> Floats:
        return as_numbers(self[name], self.locate)

    def files(self) -> Ints:
        """A code for each row's file."""
        runs = np.searchsorted(self.origin["start"], self.table.index, side="right") - 1
        return pd.factorize(self.origin["file"])[0][runs].astype(np.int64, copy=False)

    def take(self, positions: Array) -> Self:
        unchanged = np.array_equal(positions, np.arange(len(self)))
        return self if unchanged else replace(self, table=self.table.take(positions))


def read_rows(source: TablePaths | Found | pd.DataFrame, settings: TableSettings) -> Rows:
    """Every row of `source`, in its order, with the columns that `settings` name checked."""
    if isinstance(source, pd.DataFrame):
        for key in ("file_names", "sheet"):
            if getattr(settings, key):
                raise InputError(f"`{key}` needs files, but the table is a DataFrame.")
        frame = tidy_frame(source, "the table")
        frame = frame.set_axis(frame.index - 1)  # a frame's rows are counted as `iloc` does
        _complete(frame, None, "The table", settings)
        return stack([FileTable(frame, Path(), "the table")])
    if not isinstance(source, Found):
        source = search_tables(source, ibl=settings.format == "ibl")
    telling = settings.choice
    if telling is None and settings.outcome:
        telling = settings.outcome.column
    parts, skipped = read_parts(
        source, settings.sheet, settings.label_columns(), lambda h: fold(telling) in map(fold, h)
    )
    for part in parts:
        _complete(part.frame, part.file, part.where, settings)
    if settings.format == "ibl":
        check_one_table_a_mouse([part.frame for part in parts], [part.file for part in parts])
    _refuse_copied_files(parts)
    return replace(stack(parts), skipped=skipped)


def _refuse_copied_files(parts: Sequence[FileTable]) -> None:
    """A copy's name may make it a new session. Very short files may be equal by chance."""
    by_ending: dict[tuple[int, bytes], Path] = {}
    for file in (part.file for part in parts if len(part.frame) >= 20):
        with file.open("rb") as opened:
            start = opened.seek(max(file.stat().st_size - 4096, 0))
            first = by_ending.setdefault((start, opened.read()), file)
        if first != file and filecmp.cmp(first, file, shallow=False):
            raise InputError(
                f"{first} and {file} have the same content, so their trials seem to be there "
                "twice. If one is a copy, remove it; if not, add a column that tells them apart, "
                "such as the date."
            )


def read_parts(
    found: Found,
    sheets: Sequence[str],
    labels: Collection[str],
    is_trials: Callable[[Sequence[str]], bool],
) -> tuple[list[FileTable], list[str]]:
    """The tables in the files that were found, and a sentence about whatever was not read.

    An empty file is skipped. So is one of `found.maybe_notes`, unless `is_trials(header)`.
    """

    def check_header(header: Sequence[str]) -> None:
        if file in found.maybe_notes and not is_trials(header):
            raise NotATable(f"{file} does not have the columns of a trial table.")

    if sheets and not any(map(has_sheets, found.files)):
        raise InputError(f"`sheet` is set, but {found.files[0]} has no sheets. Remove it.")
    parts, skipped, n_rows = [], [], 0
    for file in found.files:
        try:
            frames, unread = read_sheets(file, sheets, labels, check_header)
        except NotATable as error:
            if not isinstance(error, EmptyTable) and file not in found.maybe_notes:
                raise
            skipped.append(str(error).rstrip("."))
            continue
        if unread:
            skipped.append(f"{file} has sheets that were not read: {', '.join(unread)}")
        for sheet, frame in frames.items():
            n_rows += len(frame)
            check_size(n_rows, 0, f"The data up to {file}")
            if len(frames) > 1 and "sheet" not in map(fold, frame.columns):
                frame["sheet"] = sheet
            where = f"{file}, sheet {sheet!r}" if len(frames) > 1 else str(file)
            parts.append(FileTable(frame, file, where))
    if not parts:
        raise InputError(". ".join(skipped[:10]) + ".")
    pa.default_memory_pool().release_unused()  # the parser's buffers, which NumPy cannot reuse
    return parts, [*found.skipped, *(f"Skipped: {sentence}" for sentence in skipped)]


def stack(parts: Sequence[FileTable]) -> Rows:
    """One table from `read_sheets`'s, whose headers may differ in order and letter case."""
    spellings: dict[str, str] = {}
    frames, runs, start = [], [], 0
    for frame, _, where in parts:
        known = {name: spellings.get(fold(name), name) for name in frame.columns}
        spellings = {fold(name): name for name in frame.columns} | spellings
        frames.append(frame.rename(columns={a: b for a, b in known.items() if b not in frame}))
        header = json.dumps(list(frames[-1].columns))
        numbers = frame.index.to_numpy()
        breaks = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
        runs += [(where, start + place, numbers[place], header) for place in breaks]
        start += len(frame)
    table = pd.concat(frames, ignore_index=True)
    for name in table.columns:
        if table[name].dtype == object:  # numbers in one file and text in another
            codes, names = as_labels(table[name])
            table[name] = pd.array([name or None for name in names], dtype="str").take(codes)
    return Rows(table, pd.DataFrame(runs, columns=["file", "start", "row", "header"]))


def name_columns(pattern: str, file: Path) -> dict[str, str]:
    """The parts of `file`'s path that stand where `pattern` has a <name>."""
    suffix = file.name[len(file.name) - len(extension(file)) :]
    pieces = re.split(r"<([^<>]+)>", pattern.removesuffix(suffix))
    parts = [re.escape(piece).replace(r"\*", "[^/]*") for piece in pieces[::2]]
    path = file.absolute().as_posix().removesuffix(suffix)
    # A name may hold the separator, as "m_1" does in "m_1_day2": then two readings differ.
    short, long = (re.search(f"/{name.join(parts)}$", path) for name in ("([^/]+?)", "([^/]+)"))
    if short is None or long is None or len(pieces) == 1:
        raise InputError(f"{file} does not fit `file_names: {pattern}`, with its <column> parts.")
    if short.groups() != long.groups():
        raise InputError(
            f"`file_names: {pattern}` reads {file} as {short.groups()} or as {long.groups()}. "
            "Spell out more of the name, or give each part its own <column>."
        )
    return dict(zip(pieces[1::2], map(clean, short.groups()), strict=True))


def _complete(frame: pd.DataFrame, file: Path | None, where: str, settings: TableSettings) -> None:
    """Add to `frame` the columns that the path and the format give, and require the others."""
    if settings.file_names and file is not None:
        for name, value in name_columns(settings.file_names, file).items():
            if fold(name) in map(fold, frame.columns):
                raise InputError(f"{where} has a column {name!r}: rename <{name}> in `file_names`.")
            frame[name] = value
    if settings.format == "ibl":
        add_ibl_columns(frame, file, where)
    for name in settings.columns():  # once stacked, a missing column would pass for empty cells
        find_column(frame, name, where)
