"""Columns of text, as Arrow holds them, turned into numbers or booleans where they are such."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from statewise.data.cells import GROUPED, MISSING, clean
from statewise.errors import InputError


def tidy_text(cells: Any) -> Any:
    """An Arrow column of text, with each cell `clean`, and null where that leaves nothing."""
    # Most columns have no byte but those from "!" to "~", which is far quicker seen than trimmed.
    raw = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks)
    plain = all(part.min(initial=33) >= 33 and part.max(initial=126) <= 126 for part in raw)
    cells = cells if plain else pc.utf8_trim_whitespace(cells)
    if not plain and pc.all(pc.ascii_is_printable(cells)).as_py() is False:
        coded = pc.dictionary_encode(cells).combine_chunks()
        names = pa.array(map(clean, coded.dictionary.to_pylist()), cells.type)
        cells = pa.chunked_array([names.take(coded.indices)])
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, None, cells) if pc.any(empty).as_py() else cells


def convert_columns(table: Any, where: str, labels: Collection[str], usual_mark: str) -> Any:
    """An Arrow table of text, with its columns of numbers and of booleans converted.

    The columns in `labels` are converted only if nothing is lost: 1.10 is not 1.1. The decimal
    mark is the one that the table's own numbers show, or else `usual_mark`.
    """
    cells = dict(zip(table.column_names, table.columns, strict=True))
    done = {name: _convert(column, name in labels) for name, column in cells.items()}
    rest = [name for name in cells if name not in labels and pa.types.is_string(done[name].type)]
    commas = {}  # the columns that are numbers if a comma is the decimal mark
    for name in rest:
        if _any(cells[name], ",") and not _any(cells[name], r"\."):
            column = _convert(pc.replace_substring(cells[name], ",", "."), is_label=False)
            if pa.types.is_floating(column.type):
                commas[name] = column
    if usual_mark == "," or any(_is_decimal(cells[name], ",") for name in commas):
        floats = (name for name in cells if pa.types.is_floating(done[name].type))
        points = [name for name in floats if _any(cells[name], r"\.")]
        if not points:
            done |= commas
        elif not any(_is_decimal(cells[name], ".") for name in points):
            column = cells[points[0]]
            value = column.filter(pc.match_substring(column, "."))[0].as_py()
            raise InputError(
                f"{where}: column {points[0]!r} holds {value!r}, where the point may separate "
                "thousands or decimals. Save the file without thousands separators, or with "
                "commas between its fields."
            )
    return pa.table(done)


def _any(cells: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _is_decimal(cells: Any, mark: str) -> bool:
    """Whether `mark` stands somewhere that a thousands separator could not."""
    marked = cells.filter(pc.match_substring(cells, mark))
    return pc.all(pc.match_substring_regex(marked, GROUPED)).as_py() is False


def _cast(cells: Any, kind: Any) -> Any:
    try:
        pc.cast(cells[:100], kind)  # a cast that fails is slow, so let it fail early
        return pc.cast(cells, kind)
    except pa.ArrowInvalid:
        return None


def _convert(cells: Any, is_label: bool) -> Any:
    """`cells` as integers, floats or booleans if every one of them is, and otherwise as it is."""
    if cells.null_count == len(cells):
        return pc.cast(cells, pa.float64())
    if (whole := _cast(cells, pa.int64())) is not None:
        return cells if _any(pc.unique(cells), r"^0.") else whole  # 007 is a name
    if is_label:
        return cells
    if (real := _cast(cells, pa.float64())) is not None:
        return real
    lower = pc.replace_substring(pc.ascii_lower(cells), "−", "-")
    present = pc.if_else(pc.is_in(lower, pa.array(MISSING)), None, lower)
    if present.null_count == len(cells) or _any(present[:100], r"^0\d"):
        return cells
    for kind in (pa.float64(), pa.bool_()):
        if (converted := _cast(present, kind)) is not None:
            return converted
    return cells
