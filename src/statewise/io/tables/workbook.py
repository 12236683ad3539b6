"""Workbooks, and which of a file's sheets to read."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError

from statewise.data.cells import fold, label
from statewise.errors import InputError, suggest
from statewise.io.files import EmptyTable
from statewise.io.tables.frames import TOP_ROWS, HeaderCheck, frame_from_text, header_row


def read_workbook(
    file: Path, where: str, wanted: Sequence[str], labels: Collection[str], check: HeaderCheck
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    def cells_of(sheet: Any, n_rows: int | None = None) -> list[list[str]]:
        rows = sheet.to_python(skip_empty_area=False, nrows=n_rows, preserve_errors=True)
        return [["#ERROR" if isinstance(c, CellError) else label(c) for c in row] for row in rows]

    with file.open("rb") as stream:  # by its content, since labs rename .xlsx to .xls
        book = CalamineWorkbook.from_filelike(stream)
    sheets = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names}
    tops = {name: cells_of(sheet, TOP_ROWS) for name, sheet in sheets.items() if sheet.height}
    picked = [pick_sheet(list(tops), name, "sheet", where) for name in wanted]
    frames = {}
    for name in picked or [_likeliest_sheet(tops, labels, where)]:
        place = f"{where}, sheet {name!r}" if len(picked) > 1 else where
        first = header_row(tops[name], place)
        header = tops[name][first]
        check(header)
        body = cells_of(sheets[name])[first + 1 :]
        table = pa.table(
            {str(i): pa.array([row[i] for row in body], pa.string()) for i in range(len(header))}
        )
        rows = np.arange(len(body)) + first + 2
        frames[name] = frame_from_text(header, table, rows, place, labels, ".")
    return frames, [name for name in tops if name not in frames]


def _likeliest_sheet(tops: dict[str, list[list[str]]], labels: Collection[str], where: str) -> str:
    """A sheet of notes does not count beside one that has columns, or more of those named."""
    words = {name: {fold(cell) for row in top for cell in row} for name, top in tops.items()}
    fits = {n: (len(words[n] & {*map(fold, labels)}), len(tops[n][0]) > 1) for n in tops}
    name = pick_sheet([n for n in tops if fits[n] == max(fits.values())], "", "sheet", where)
    header = {*map(fold, tops[name][header_row(tops[name], where)])} - {""}
    alike = [n for n in tops if len(header & words[n]) > len(header) * 2 / 3]
    if len(alike) > 1:  # the trials go on in another sheet
        raise _several(alike, "sheet", where)
    return name


def pick_sheet(names: list[str], wanted: str, what: str, where: str) -> str:
    """The sheet called `wanted`; for "", the only one, or else the one called "trials"."""
    if not names:
        raise EmptyTable(f"{where} has no {what} with data.")
    if not wanted and len(names) == 1:
        return names[0]
    for name in names:
        if fold(name) == fold(wanted or "trials"):
            return name
    if not wanted:
        raise _several(names, what, where)
    raise InputError(f"{where} has no {what} {wanted!r}. {suggest(wanted, names)}")


def _several(names: list[str], what: str, where: str) -> InputError:
    return InputError(
        f"{where} has several {what}s: {', '.join(names)}. List all that hold trials under "
        "`sheet`, or give `statewise init` a --sheet for each."
    )
