"""Tables as labs keep them: CSV, TSV, Parquet, Excel and NWB."""

import csv
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from statewise.arrays import Floats, Ints
from statewise.errors import InputError, suggest
from statewise.io.cells import as_numbers, clean, fold, label, tidy_text, typed
from statewise.io.files import KINDS, MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from statewise.io.nwb import read_interval_table

_TOP_ROWS = 60  # how far down a header is looked for


def read_table(
    path: str | os.PathLike[str], *, sheet: str | None = None, labels: Collection[str] = ()
) -> pd.DataFrame:
    """Read one table. Its index is each row's number in the file, as a spreadsheet shows it.

    Titles above the header and empty rows are skipped, and text loses its padding.

    Args:
        path: A .csv, .tsv, .txt, .parquet, .pqt, .xlsx or .nwb file.
        sheet: The Excel sheet or NWB interval table, if there are several.
        labels: Columns of names, which stay as written: "1.10" and "NA" are not numbers there.
    """
    file, where = Path(path), os.fspath(path)
    kind = KINDS.get(file.suffix.lower())
    if not file.is_file():
        raise InputError(f"{where}: there is no such file.")
    if kind is None:
        raise InputError(f"{where} is not a table that statewise reads: {', '.join(KINDS)}.")
    if kind != "NWB" and file.stat().st_size > MAX_BYTES:
        raise InputError(f"{where} is larger than the limit of {MAX_BYTES / 1e9:.0f} GB a table.")
    try:
        if kind == "text":
            return _read_text(file, where, labels)
        if kind == "Excel":
            return _read_excel(file, where, sheet, labels)
        frame = _read_nwb(file, where, sheet) if kind == "NWB" else _read_parquet(file, where)
    except (UnicodeError, pa.ArrowException, OSError, csv.Error, BadZipFile) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(f"{where} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
        raise InputError(f"{where} is not a readable {kind} file: {error}") from None
    return tidy_frame(frame, where)


def tidy_frame(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    """A frame whose columns already have types, in the form that `read_table` returns."""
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
    return _with_rows(frame.dropna(how="all"), where)


def find_column(table: pd.DataFrame, name: str, where: str) -> str:
    """The table's own spelling of the column `name`, whatever its letter case or padding."""
    if name in table.columns:
        return name
    found = [str(column) for column in table.columns if fold(column) == fold(name)]
    if len(found) > 1:
        raise InputError(f"{where}: {name!r} could be column {found[0]!r} or {found[1]!r}.")
    if found:
        return found[0]
    for row, cells in table.head(5).iterrows():
        if fold(name) in map(fold, cells):
            raise InputError(
                f"{where}: the header seems to be row {row}, which names {name!r}. "
                "Delete the rows above it."
            )
    raise InputError(f"{where} has no column {name!r}. {suggest(name, map(str, table.columns))}")


def numbers(table: pd.DataFrame, name: str, where: str) -> Floats:
    """The column `name` as floats, with NaN for empty cells. Any other text is an error."""
    column = table[find_column(table, name, where)]
    return as_numbers(column, lambda position: f"{where}, row {table.index[position]}")


def check_size(n_rows: int, n_columns: int, where: str) -> None:
    for count, limit, what in ((n_rows, MAX_ROWS, "rows"), (n_columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"{where} has {count:,} {what}; the limit is {limit:,}.")


def _with_rows(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    if frame.empty:
        raise InputError(f"{where} has no rows of data.")
    return frame


def _names(header: Iterable[Any], where: str) -> list[str]:
    names = [label(name) or f"column {place}" for place, name in enumerate(header, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"{where} has {count} columns called {name!r}. A table needs one header row, "
                "with a different name for each column."
            )
    return names


def _has_name(row: Sequence[str]) -> bool:
    return not all(re.fullmatch(r"[-+\d.,eE]*\d|", clean(cell)) for cell in row)


def _header_row(top: Sequence[Sequence[str]], where: str) -> int:
    """The first row that is about as full as the data; a title or a note fills few cells."""
    # The first cell counts even if empty: pandas and R give their row names no heading.
    filled = [any(map(clean, row)) + sum(bool(clean(cell)) for cell in row[1:]) for row in top]
    if not any(filled):
        raise InputError(f"{where} is empty.")
    usual = median_high(filter(None, filled))
    row = next(i for i, count in enumerate(filled) if count > usual * 2 / 3)
    check_size(0, len(top[row]), where)
    if not _has_name(top[row]):
        raise InputError(f"{where} has no header: row {row + 1} holds numbers, not column names.")
    return row


def _read_text(file: Path, where: str, labels: Collection[str]) -> pd.DataFrame:
    with file.open(encoding="utf-8-sig", newline="") as stream:
        lines = list(islice(stream, _TOP_ROWS))
    splits = {mark: list(csv.reader(lines, delimiter=mark)) for mark in "\t;,"}

    def regularity(mark: str) -> int:
        """How many rows the mark splits into the same number of fields."""
        return max(Counter(len(row) for row in splits[mark] if len(row) > 1).values(), default=0)

    separator = max(splits, key=regularity) if any(map(regularity, splits)) else ","
    if regularity(",") and len(splits[","][0]) == 1 and not any(map(_has_name, splits[","][1:])):
        separator = ";"  # a lone column of decimal commas
    top = splits[separator]
    first = _header_row(top, where)
    slots = [str(place) for place in range(len(top[first]))]
    blank, ragged = [], []

    def note(row: Any) -> str:
        if row.text.replace(separator, "").strip():
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    try:
        table = arrow_csv.read_csv(
            file,
            arrow_csv.ReadOptions(use_threads=False, column_names=slots, skip_rows=first),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(slots, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"{where}, row {ragged[0].number} has {ragged[0].actual_columns} fields, but the "
            f"header in row {first + 1} has {len(slots)}: {ragged[0].text[:80]!r}. Look for a "
            f"stray {separator!r} or quotation mark, a cut-off row, or a note outside the table."
        ) from None
    rows = np.arange(first + 1, first + 1 + len(table) + len(blank))
    rows = np.delete(rows, np.array(blank, dtype=np.int64) - first - 1)
    # A quotation mark that is left open in the last column swallows the rows below it.
    for row in pc.indices_nonzero(pc.match_substring(table[-1], "\n")).to_pylist():
        if table[-1][row].as_py().partition("\n")[2].count(separator) >= len(slots) - 1:
            raise InputError(f"{where}, row {rows[row]} has a quotation mark that is not closed.")
    return _from_text(table, rows, where, labels, "," if separator == ";" else ".")


def _from_text(
    table: Any, rows: Ints, where: str, labels: Collection[str], usual_mark: str
) -> pd.DataFrame:
    """The frame for an Arrow table of text whose first row is the header."""
    check_size(table.num_rows, table.num_columns, where)
    header = [column[0].as_py() for column in table.columns]
    columns, filled = {}, np.zeros(len(table) - 1, dtype=bool)
    for name, heading, column in zip(_names(header, where), header, table.columns, strict=True):
        cells = tidy_text(column[1:])
        if clean(heading) or cells.null_count < len(cells):
            columns[name] = cells
            filled |= pc.is_valid(cells).to_numpy()
    body = pa.table(columns) if filled.all() else pa.table(columns).filter(filled)
    as_written = [name for name in columns if fold(name) in map(fold, labels)]
    frame: pd.DataFrame = typed(body, where, as_written, usual_mark).to_pandas(
        types_mapper={pa.bool_(): pd.BooleanDtype()}.get
    )
    frame = _with_rows(frame.set_axis(rows[1:][filled]), where)
    last = [column[-1].as_py() for column in body.columns]
    if fold(next(filter(None, last))).rstrip(":") in ("total", "totals", "sum", "mean", "average"):
        raise InputError(f"{where}, row {frame.index[-1]} holds totals, not data. Delete it.")
    return frame


def _read_parquet(file: Path, where: str) -> pd.DataFrame:
    with parquet.ParquetFile(file) as source:
        check_size(source.metadata.num_rows, source.metadata.num_columns, where)
        frame: pd.DataFrame = source.read(use_threads=False).to_pandas()
    return frame


def _require(module: str, extra: str, where: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"Reading {where} needs: pip install 'statewise[{extra}]'") from None


def _pick(names: list[str], wanted: str | None, what: str, where: str) -> str:
    if not names:
        raise InputError(f"{where} has no {what} with data.")
    if wanted is None and len(names) == 1:
        return names[0]
    for name in names:
        if fold(name) == fold(wanted or "trials"):
            return name
    if wanted is None:
        raise InputError(f"{where} has several {what}s: {', '.join(names)}. Name one as `sheet`.")
    raise InputError(f"{where} has no {what} {wanted!r}. {suggest(wanted, names)}")


def _read_excel(file: Path, where: str, sheet: str | None, labels: Collection[str]) -> pd.DataFrame:
    _require("openpyxl", "excel", where)
    try:
        book = pd.ExcelFile(file, engine="openpyxl")
    except KeyError:
        raise InputError(f"{where} is not an Excel workbook.") from None

    def cells_of(name: str, n_rows: int | None = None) -> pd.DataFrame:
        raw = pd.read_excel(book, name, header=None, nrows=n_rows, dtype=object, na_filter=False)
        return raw.map(lambda cell: label(cell) if cell == cell else "#ERROR")  # as #DIV/0! arrives

    with book:
        tops = {str(name): cells_of(str(name), _TOP_ROWS) for name in book.sheet_names}
        tops = {name: top for name, top in tops.items() if len(top)}
        # A sheet of notes does not count beside one that has columns, or more of those named.
        fits = {
            name: (len({*map(fold, labels)} & {*map(fold, top.to_numpy().flat)}), top.shape[1] > 1)
            for name, top in tops.items()
        }
        likely = [name for name in tops if sheet or fits[name] == max(fits.values())]
        cells = cells_of(_pick(likely, sheet, "sheet", where))
    first = _header_row(cells.head(_TOP_ROWS).to_numpy().tolist(), where)
    table = pa.table({str(i): pa.array(cells[i].tolist()[first:], pa.string()) for i in cells})
    return _from_text(table, np.arange(first, len(cells)) + 1, where, labels, ".")


def _read_nwb(file: Path, where: str, sheet: str | None) -> pd.DataFrame:
    return read_interval_table(file, lambda names: _pick(names, sheet, "interval table", where))
