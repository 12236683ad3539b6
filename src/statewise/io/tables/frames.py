"""From a file's cells to a frame: its header, its columns' names, and the rows that hold data."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from statewise.data.cells import clean, fold, label
from statewise.errors import InputError
from statewise.io.files import MAX_COLUMNS, MAX_ROWS, EmptyTable, NotATable
from statewise.io.tables.column_types import convert_columns, tidy_text
from statewise.support.arrays import Ints

TOP_ROWS = 60  # how far down a header is looked for
HeaderCheck = Callable[[Sequence[str]], None]


def tidy_frame(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    """A frame whose columns already have types, in the form that `read_sheets` returns."""
    check_size(*frame.shape, where)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    frame = frame.set_axis(_names(frame.columns, where), axis=1)
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    for name in frame.columns:
        column = frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = column = pd.Series(np.asarray(column), frame.index)
        if column.dtype == object:
            frame[name] = column = column.infer_objects()
        if column.dtype == object:
            column = column.map(label).astype("str")
        if isinstance(column.dtype, pd.StringDtype):
            cells = tidy_text(pa.table({"cells": column})[0])
            frame[name] = cells.to_pandas().astype("str").array
    frame = frame.dropna(how="all")
    if frame.empty:
        raise EmptyTable(f"{where} has no rows of data.")
    return frame


def check_size(n_rows: int, n_columns: int, where: str) -> None:
    for count, limit, what in ((n_rows, MAX_ROWS, "rows"), (n_columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"{where} has {count:,} {what}; the limit is {limit:,}.")


def _names(header: Iterable[Any], where: str) -> list[str]:
    names = [label(name) or f"column {place}" for place, name in enumerate(header, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"{where} has {count} columns called {name!r}. A table needs one header row, "
                "with a different name for each column."
            )
    return names


def has_words(row: Sequence[str]) -> bool:
    """Whether any cell is more than a number."""
    return not all(re.fullmatch(r"[-+\d.,eE]*\d|", clean(cell)) for cell in row)


def header_row(top: Sequence[Sequence[str]], where: str) -> int:
    """The first row that is about as full as the data; a title or a note fills few cells."""
    # The first cell counts even if empty: pandas and R give their row names no heading.
    filled = [any(map(clean, row)) + sum(bool(clean(cell)) for cell in row[1:]) for row in top]
    if not any(filled):
        raise EmptyTable(f"{where} is empty.")
    usual = median_high(filter(None, filled))
    row = next(i for i, count in enumerate(filled) if count > usual * 2 / 3)
    check_size(0, len(top[row]), where)
    if not has_words(top[row]):
        raise NotATable(f"{where} has no header: row {row + 1} holds numbers, not column names.")
    return row


def frame_from_text(
    header: Sequence[str],
    table: Any,
    rows: Ints,
    where: str,
    labels: Collection[str],
    usual_mark: str,
) -> pd.DataFrame:
    """The frame for an Arrow table of text, whose rows have the numbers `rows` in the file."""
    check_size(table.num_rows, table.num_columns, where)
    columns, filled = {}, np.zeros(len(table), dtype=bool)
    for name, heading, column in zip(_names(header, where), header, table.columns, strict=True):
        cells = tidy_text(column)
        if clean(heading) or cells.null_count < len(cells):
            columns[name] = cells
            filled |= pc.is_valid(cells).to_numpy() if cells.null_count else True
    is_header = np.full(len(table), len(header) > 1)  # as where files were joined end to end
    for heading, column in zip(header, table.columns, strict=True):
        if is_header.any():
            is_header &= pc.equal(column, heading).to_numpy()
    filled &= ~is_header
    if not filled.any():
        raise EmptyTable(f"{where} has no rows of data.")
    body = pa.table(columns) if filled.all() else pa.table(columns).filter(filled)
    as_written = [name for name in columns if fold(name) in map(fold, labels)]
    converted = convert_columns(body, where, as_written, usual_mark)
    frame: pd.DataFrame = converted.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    frame = frame.set_axis(rows[filled])
    last = [column[-1].as_py() for column in body.columns]
    if fold(next(filter(None, last))).rstrip(":") in ("total", "totals", "sum", "mean", "average"):
        raise InputError(
            f"{where}, row {frame.index[-1]} holds totals, by its first word. If so, delete it; "
            "if it is data, move that column further right."
        )
    return frame
