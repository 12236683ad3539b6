"""Tables as labs keep them: text, Parquet, workbooks and NWB."""

import csv
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet
from python_calamine import CalamineError, CalamineWorkbook, CellError

from statewise.data.cells import clean, fold, has_name, label, tidy_text, typed
from statewise.errors import InputError, suggest
from statewise.io.dialects import TOP_ROWS, find_separator, full_header, read_utf8, top_lines
from statewise.io.files import (
    KINDS,
    MAX_COLUMNS,
    MAX_ROWS,
    EmptyTable,
    NotATable,
    check_bytes,
    extension,
)
from statewise.io.nwb import open_nwb, read_interval_table
from statewise.support.arrays import Ints

HeaderCheck = Callable[[Sequence[str]], None]


def read_table(
    path: str | os.PathLike[str], *, sheet: str | None = None, labels: Collection[str] = ()
) -> pd.DataFrame:
    """Read one table. Its index is each row's number in the file, as a spreadsheet shows it.

    Titles above the header, repeats of the header and empty rows are skipped, and text loses
    its padding.

    Args:
        path: A file with one of the extensions in `KINDS`.
        sheet: The Excel sheet or NWB interval table, if there are several.
        labels: Columns of names, which stay as written: "1.10" and "NA" are not numbers there.
    """
    if sheet and not has_sheets(Path(path)):
        raise InputError(f"`sheet` is set, but {path} has no sheets. Remove it.")
    (frame,) = read_sheets(path, [sheet] if sheet else [], labels)[0].values()
    return frame


def has_sheets(file: Path) -> bool:
    return KINDS.get(extension(file)) in ("Excel", "NWB")


def read_sheets(
    path: str | os.PathLike[str],
    sheets: Sequence[str],
    labels: Collection[str],
    check_header: HeaderCheck = lambda header: None,
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """`read_table`'s frame for each of `sheets`, by name, and the names of the other sheets.

    A file without sheets gives one frame, named "". `check_header` sees the header of a text
    file or a sheet before its rows are judged.
    """
    file, where = Path(path), os.fspath(path)
    kind = KINDS.get(extension(file))
    if not file.is_file():
        raise InputError(f"{where}: there is no such file.")
    if kind is None:
        raise InputError(f"{where} is not a table that statewise reads: {', '.join(KINDS)}.")
    if kind != "NWB":
        check_bytes(file.stat().st_size, where)
    try:
        if kind == "text":
            return {"": _read_text(file, where, labels, check_header)}, []
        if kind == "Excel":
            return _read_workbook(file, where, sheets, labels, check_header)
        if kind == "NWB":
            return _read_nwb(file, where, sheets)
        return {"": tidy_frame(_read_parquet(file, where), where)}, []
    except (pa.ArrowException, OSError, csv.Error, CalamineError) as error:
        raise NotATable(f"{where} is not a readable {kind} file: {error}") from None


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


def _header_row(top: Sequence[Sequence[str]], where: str) -> int:
    """The first row that is about as full as the data; a title or a note fills few cells."""
    # The first cell counts even if empty: pandas and R give their row names no heading.
    filled = [any(map(clean, row)) + sum(bool(clean(cell)) for cell in row[1:]) for row in top]
    if not any(filled):
        raise EmptyTable(f"{where} is empty.")
    usual = median_high(filter(None, filled))
    row = next(i for i, count in enumerate(filled) if count > usual * 2 / 3)
    check_size(0, len(top[row]), where)
    if not has_name(top[row]):
        raise NotATable(f"{where} has no header: row {row + 1} holds numbers, not column names.")
    return row


def _read_text(file: Path, where: str, labels: Collection[str], check: HeaderCheck) -> pd.DataFrame:
    data = read_utf8(file, where)
    separator = find_separator(top_lines(data), spaces=".txt" in extension(file))
    if separator == " ":  # columns may be aligned by runs of spaces, outside quotation marks
        data = re.sub(rb'("[^"]*")|^ +| +(?=\r?$)|( ) +', rb"\1\2", data, flags=re.MULTILINE)
    lines = top_lines(data)
    top = list(csv.reader(lines, delimiter=separator))
    first = _header_row(top, where)
    header = top[first]
    check(header)
    above = csv.reader(lines, delimiter=separator)
    list(islice(above, first + 1))  # a quoted cell may span lines
    header = full_header(header, lines[above.line_num :], separator)
    body = pa.py_buffer(data)[len("".join(lines[: above.line_num]).encode()) :]
    if not body.size:
        raise EmptyTable(f"{where} has no rows of data.")
    slots = [str(place) for place in range(len(header))]
    blank, ragged = [], []

    def note(row: Any) -> str:
        if row.text.replace(separator, "").strip():
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    try:
        table = arrow_csv.read_csv(
            body,
            arrow_csv.ReadOptions(use_threads=False, column_names=slots),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(slots, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        bad = ragged[0]
        raise InputError(
            f"{where}, row {first + 1 + bad.number} has {bad.actual_columns} fields, but the "
            f"header in row {first + 1} has {len(slots)}: {bad.text[:80]!r}. Look for a "
            f"stray {separator!r} or quotation mark, a cut-off row, or a note outside the table."
        ) from None
    rows = np.arange(len(table) + len(blank))
    rows = np.delete(rows, np.array(blank, dtype=np.int64) - 1) + first + 2
    # A quotation mark that is left open in the last column swallows the rows below it.
    for row in pc.indices_nonzero(pc.match_substring(table[-1], "\n")).to_pylist():
        if table[-1][row].as_py().partition("\n")[2].count(separator) >= len(slots) - 1:
            raise InputError(f"{where}, row {rows[row]} has a quotation mark that is not closed.")
    return _from_text(header, table, rows, where, labels, "," if separator == ";" else ".")


def _from_text(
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
    frame: pd.DataFrame = typed(body, where, as_written, usual_mark).to_pandas(
        types_mapper={pa.bool_(): pd.BooleanDtype()}.get
    )
    frame = frame.set_axis(rows[filled])
    last = [column[-1].as_py() for column in body.columns]
    if fold(next(filter(None, last))).rstrip(":") in ("total", "totals", "sum", "mean", "average"):
        raise InputError(
            f"{where}, row {frame.index[-1]} holds totals, by its first word. If so, delete it; "
            "if it is data, move that column further right."
        )
    return frame


def _read_parquet(file: Path, where: str) -> pd.DataFrame:
    with parquet.ParquetFile(file) as source:
        check_size(source.metadata.num_rows, source.metadata.num_columns, where)
        frame: pd.DataFrame = source.read(use_threads=False).to_pandas()
    return frame


def _pick(names: list[str], wanted: str | None, what: str, where: str) -> str:
    if not names:
        raise EmptyTable(f"{where} has no {what} with data.")
    if wanted is None and len(names) == 1:
        return names[0]
    for name in names:
        if fold(name) == fold(wanted or "trials"):
            return name
    if wanted is None:
        raise _several(names, what, where)
    raise InputError(f"{where} has no {what} {wanted!r}. {suggest(wanted, names)}")


def _several(names: list[str], what: str, where: str) -> InputError:
    return InputError(
        f"{where} has several {what}s: {', '.join(names)}. List all that hold trials under "
        "`sheet`, or give `statewise init` a --sheet for each."
    )


def _read_workbook(
    file: Path, where: str, wanted: Sequence[str], labels: Collection[str], check: HeaderCheck
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    def cells_of(sheet: Any, n_rows: int | None = None) -> list[list[str]]:
        rows = sheet.to_python(skip_empty_area=False, nrows=n_rows, preserve_errors=True)
        return [["#ERROR" if isinstance(c, CellError) else label(c) for c in row] for row in rows]

    with file.open("rb") as stream:  # by its content, since labs rename .xlsx to .xls
        book = CalamineWorkbook.from_filelike(stream)
    sheets = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names}
    tops = {name: cells_of(sheet, TOP_ROWS) for name, sheet in sheets.items() if sheet.height}
    picked = [_pick(list(tops), name, "sheet", where) for name in wanted]
    frames = {}
    for name in picked or [_likeliest_sheet(tops, labels, where)]:
        place = f"{where}, sheet {name!r}" if len(picked) > 1 else where
        first = _header_row(tops[name], place)
        check(header := tops[name][first])
        body = cells_of(sheets[name])[first + 1 :]
        table = pa.table(
            {str(i): pa.array([row[i] for row in body], pa.string()) for i in range(len(header))}
        )
        frames[name] = _from_text(
            header, table, np.arange(len(body)) + first + 2, place, labels, "."
        )
    return frames, [name for name in tops if name not in frames]


def _likeliest_sheet(tops: dict[str, list[list[str]]], labels: Collection[str], where: str) -> str:
    """A sheet of notes does not count beside one that has columns, or more of those named."""
    words = {name: {fold(cell) for row in top for cell in row} for name, top in tops.items()}
    fits = {n: (len(words[n] & {*map(fold, labels)}), len(tops[n][0]) > 1) for n in tops}
    name = _pick([n for n in tops if fits[n] == max(fits.values())], None, "sheet", where)
    header = {*map(fold, tops[name][_header_row(tops[name], where)])} - {""}
    alike = [n for n in tops if len(header & words[n]) > len(header) * 2 / 3]
    if len(alike) > 1:  # the trials go on in another sheet
        raise _several(alike, "sheet", where)
    return name


def _read_nwb(
    file: Path, where: str, wanted: Sequence[str]
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    with open_nwb(file) as root:
        names = list(root.get("intervals", {}))
    picked = [_pick(names, name, "interval table", where) for name in wanted]
    frames = {
        name: tidy_frame(read_interval_table(file, name), where)
        for name in picked or [_pick(names, None, "interval table", where)]
    }
    return frames, [name for name in names if name not in frames]
