"""Text tables, whatever their compression, their encoding and the mark between their fields."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from statewise.errors import InputError
from statewise.io.encoding import as_utf8
from statewise.io.files import EmptyTable, NotATable, check_bytes, extension
from statewise.io.tables.frames import TOP_ROWS, HeaderCheck, frame_from_text, has_words, header_row


def read_text(file: Path, where: str, labels: Collection[str], check: HeaderCheck) -> pd.DataFrame:
    data = _read_utf8(file, where)
    separator = _find_separator(_top_lines(data), spaces=".txt" in extension(file))
    if separator == " ":  # columns may be aligned by runs of spaces, outside quotation marks
        data = re.sub(rb'("[^"]*")|^ +| +(?=\r?$)|( ) +', rb"\1\2", data, flags=re.MULTILINE)
    lines = _top_lines(data)
    top = list(csv.reader(lines, delimiter=separator))
    first = header_row(top, where)
    header = top[first]
    check(header)
    above = csv.reader(lines, delimiter=separator)
    list(islice(above, first + 1))  # a quoted cell may span lines
    header = _full_header(header, lines[above.line_num :], separator)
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
    return frame_from_text(header, table, rows, where, labels, "," if separator == ";" else ".")


def _read_utf8(file: Path, where: str) -> bytes:
    """The file's text, unpacked and in UTF-8."""
    with pa.input_stream(file, "gzip" if file.suffix.lower() == ".gz" else None) as stream:
        parts, size, step = [], 0, max(file.stat().st_size, 1 << 16)
        while part := stream.read(step):
            parts.append(part)
            size += len(part)
            check_bytes(size, where)
    data = as_utf8(b"".join(parts))
    if b"\0" in data[:8]:
        raise NotATable(f"{where} is not UTF-8, UTF-16 or Windows text. Save it as 'CSV UTF-8'.")
    return data


def _top_lines(data: bytes) -> list[str]:
    return list(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), TOP_ROWS))


def _find_separator(lines: list[str], spaces: bool) -> str:
    """The mark between fields. CleverCSV decides among those that most lines have."""
    counts = {mark: sum(mark in line.strip("\r\n ") for line in lines) for mark in "\t;, "}
    if not spaces or counts[" "] < 2:
        del counts[" "]
    marks = [mark for mark, count in counts.items() if count and 2 * count >= max(counts.values())]
    if marks == [","] and "," not in lines[0] and not has_words(lines[1:]):
        return ";"  # a lone column of decimal commas
    if len(marks) < 2:
        return marks[0] if marks else ","
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    sample = re.sub(" +", " ", "".join(lines).replace("\0", ""))
    dialects = [SimpleDialect(mark, '"', "") for mark in marks]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _full_header(header: list[str], lines: Sequence[str], separator: str) -> list[str]:
    """With an empty heading for a field that every row has, and that the header lacks."""
    rows = [row for row in csv.reader(lines, delimiter=separator) if row]
    if {len(row) for row in rows} != {len(header) + 1}:
        return header
    # R's `write.table` starts each row with a name of its own. Phy's clusters are no such names.
    is_named = len({row[0] for row in rows}) == len(rows) and header[0] != "cluster_id"
    # Between commas, the extra field may come of a decimal comma instead.
    if not any(row[-1].strip() for row in rows):  # each row ends in a separator
        return header if is_named or separator == "," else [*header, ""]
    return ["", *header] if is_named and (separator != "," or lines[0].startswith('"')) else header
