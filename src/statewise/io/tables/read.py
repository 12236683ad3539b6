"""Reading a table, whatever its kind of file."""

import csv
import os
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet
from python_calamine import CalamineError

from statewise.errors import InputError
from statewise.io.files import KINDS, NotATable, check_bytes, extension
from statewise.io.nwb import open_nwb, plain_columns, session_ids
from statewise.io.tables.frames import HeaderCheck, check_size, tidy_frame
from statewise.io.tables.text import read_text
from statewise.io.tables.workbook import pick_sheet, read_workbook


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The one table in a file, as `read_sheets` gives it."""
    (frame,) = read_sheets(path)[0].values()
    return frame


def has_sheets(file: Path) -> bool:
    return KINDS.get(extension(file)) in ("Excel", "NWB")


def read_sheets(
    path: str | os.PathLike[str],
    sheets: Sequence[str] = (),
    labels: Collection[str] = (),
    check_header: HeaderCheck = lambda header: None,
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """A frame for each sheet that is read, by name, and the names of the other sheets.

    A file without sheets gives one frame, named "". A frame's index is each row's number in the
    file, as a spreadsheet shows it. Titles above the header, repeats of the header and empty rows
    are skipped, and text loses its padding.

    Args:
        path: A file with one of the extensions in `KINDS`.
        sheets: The Excel sheets or NWB interval tables; by default, the one that holds the data.
        labels: Columns of names, which stay as written: "1.10" and "NA" are not numbers there.
        check_header: Sees the header of a text file or a sheet before its rows are judged.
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
            return {"": read_text(file, where, labels, check_header)}, []
        if kind == "Excel":
            return read_workbook(file, where, sheets, labels, check_header)
        if kind == "NWB":
            return _read_nwb(file, where, sheets)
        return {"": tidy_frame(_read_parquet(file, where), where)}, []
    except (pa.ArrowException, OSError, csv.Error, CalamineError) as error:
        raise NotATable(f"{where} is not a readable {kind} file: {error}") from None


def _read_parquet(file: Path, where: str) -> pd.DataFrame:
    with parquet.ParquetFile(file) as source:
        check_size(source.metadata.num_rows, source.metadata.num_columns, where)
        frame: pd.DataFrame = source.read(use_threads=False).to_pandas()
    return frame


def _read_nwb(
    file: Path, where: str, wanted: Sequence[str]
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The interval tables' plain columns, with the file's `subject_id` and `session_id`."""
    frames = {}
    with open_nwb(file) as root:
        names, ids = list(root.get("intervals", {})), session_ids(root)
        for name in [pick_sheet(names, one, "interval table", where) for one in wanted or [""]]:
            frame = plain_columns(root["intervals"][name])
            frame = frame.assign(**{key: ids[key] for key in ids if key not in frame})
            frames[name] = tidy_frame(frame, where)
    return frames, [name for name in names if name not in frames]
