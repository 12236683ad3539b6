"""The user's files as one table, each row traceable to its file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from statewise.arrays import Array, Floats, Ints
from statewise.choice.trials import locate_row
from statewise.errors import InputError
from statewise.io.cells import as_labels, as_numbers, clean, fold
from statewise.io.files import Source, find_tables
from statewise.io.tables import check_size, find_column, read_table, tidy_frame
from statewise.io.trials.ibl import add_ibl_columns, check_one_table_a_mouse
from statewise.io.trials.settings import TableSettings


@dataclass(frozen=True)
class Rows:
    """Some of the user's rows. `table`'s index and `origin` are as in `Trials`."""

    table: pd.DataFrame
    origin: pd.DataFrame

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


def read_rows(source: Source | pd.DataFrame, settings: TableSettings) -> Rows:
    """Every row of `source`, in its order, with the columns that `settings` name checked."""
    if isinstance(source, pd.DataFrame):
        if settings.file_names:
            raise InputError("`file_names` needs files, but the table is a DataFrame.")
        frame = tidy_frame(source, "the table")
        frame = frame.set_axis(frame.index - 1)  # a frame's rows are counted as `iloc` does
        return stack([_completed(frame, None, settings)], ["the table"])
    files = find_tables(source, ibl=settings.format == "ibl")
    frames: list[pd.DataFrame] = []
    n_rows = 0
    for file in files:
        frame = read_table(file, sheet=settings.sheet, labels=settings.label_columns())
        check_size(n_rows := n_rows + len(frame), 0, f"The data up to {file}")
        frames.append(_completed(frame, file, settings))
    pa.default_memory_pool().release_unused()  # the parser's buffers, which NumPy cannot reuse
    if settings.format == "ibl":
        check_one_table_a_mouse(frames, files)
    return stack(frames, [str(file) for file in files])


def stack(frames: Sequence[pd.DataFrame], files: Sequence[str]) -> Rows:
    """One table from `read_table`'s, whose headers may differ in order and letter case."""
    spellings: dict[str, str] = {}
    parts, runs, start = [], [], 0
    for frame, file in zip(frames, files, strict=True):
        known = {name: spellings.get(fold(name), name) for name in frame.columns}
        spellings = {fold(name): name for name in frame.columns} | spellings
        part = frame.rename(columns={old: new for old, new in known.items() if new not in frame})
        parts.append(part)
        numbers = frame.index.to_numpy()
        breaks = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
        runs += [(file, start + place, numbers[place]) for place in breaks]
        start += len(frame)
    table = pd.concat(parts, ignore_index=True)
    for name in table.columns:
        if table[name].dtype == object:  # numbers in one file and text in another
            codes, names = as_labels(table[name])
            table[name] = pd.array([name or None for name in names], dtype="str").take(codes)
    return Rows(table, pd.DataFrame(runs, columns=["file", "start", "row"]))


def name_columns(pattern: str, file: Path) -> dict[str, str]:
    """The parts of `file`'s path that stand where `pattern` has a <name>."""
    pieces = re.split(r"<([^<>]+)>", pattern.removesuffix(file.suffix))
    literals = (re.escape(piece).replace(r"\*", "[^/]*") for piece in pieces[::2])
    path = file.absolute().with_suffix("").as_posix()
    # A name may hold the separator, as "m_1" does in "m_1_day2": then two readings differ.
    parts = list(literals)
    short, long = (re.search(f"/{name.join(parts)}$", path) for name in ("([^/]+?)", "([^/]+)"))
    if short is None or long is None or len(pieces) == 1:
        raise InputError(f"{file} does not fit `file_names: {pattern}`, with its <column> parts.")
    if short.groups() != long.groups():
        raise InputError(
            f"`file_names: {pattern}` reads {file} as {short.groups()} or as {long.groups()}. "
            "Spell out more of the name, or give each part its own <column>."
        )
    return dict(zip(pieces[1::2], map(clean, short.groups()), strict=True))


def _completed(frame: pd.DataFrame, file: Path | None, settings: TableSettings) -> pd.DataFrame:
    where = "The table" if file is None else str(file)
    if settings.file_names and file is not None:
        for name, value in name_columns(settings.file_names, file).items():
            if fold(name) in map(fold, frame.columns):
                raise InputError(f"{where} has a column {name!r}: rename <{name}> in `file_names`.")
            frame[name] = value
    if settings.format == "ibl":
        frame = add_ibl_columns(frame, file, where)
    for name in settings.columns():  # once stacked, a missing column would pass for empty cells
        find_column(frame, name, where)
    return frame
