"""What a table's cells mean: a number, a label, or nothing."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from statewise.errors import InputError
from statewise.support.arrays import Floats, Ints

# Missing in a column of numbers. Among labels they are text: a subject may be called NA.
MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none")
_GROUPED = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 and 1.234 can each be read in two ways


def clean(text: str) -> str:
    """Without padding, and with each accent joined to its letter."""
    return unicodedata.normalize("NFC", text).strip().strip("\0")


def label(value: Any) -> str:
    """A cell as text, the same whether a file holds 3, 3.0 or "3.0". Missing is ""."""
    if pd.isna(value) is True:
        return ""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    text = clean(value.decode(errors="replace") if isinstance(value, bytes) else str(value))
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def fold(value: Any) -> str:
    """The form in which names and values are compared: case and padding do not count."""
    return " ".join(unicodedata.normalize("NFKC", label(value)).casefold().split())


def has_name(row: Sequence[str]) -> bool:
    """Whether any cell is more than a number."""
    return not all(re.fullmatch(r"[-+\d.,eE]*\d|", clean(cell)) for cell in row)


def as_labels(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's code, and the codes' labels in order of appearance. Missing is ""."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    merged, names = pd.factorize(np.array([label(value) for value in values], dtype=object))
    return merged[codes].astype(np.int64, copy=False), list(names)


def as_numbers(column: pd.Series, locate: Callable[[int], str]) -> Floats:
    """A column as floats, NaN where it is empty. `locate` names the row at a position.

    25% is 0.25, as in the spreadsheet that showed it so.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan, copy=True)
    codes, names = as_labels(column)
    text = pd.Series(names, dtype="str").str.lower().str.replace("−", "-")
    text = text.replace({"true": "1", "false": "0"})
    values = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, copy=True)
    is_percent = text.str.fullmatch(r"[-+]?\d*([.,]\d+)?\s?%").to_numpy(bool)
    if is_percent.any() and not np.nan_to_num(values).any():  # beside 25%, a bare 50 is unclear
        digits = text[is_percent].str.rstrip("%").str.strip()
        digits = digits.mask(digits.str.contains(",") & digits.str.match(_GROUPED))
        values[is_percent] = pd.to_numeric(digits.str.replace(",", ".") + "e-2", errors="coerce")
    wrong = np.isnan(values) & ~text.isin(["", *MISSING]).to_numpy()
    if wrong.any():
        # One word among decimal commas leaves them all as text: it is the word that is at fault.
        words = wrong & ~text.str.fullmatch(r"[-+]?\d+,\d+").to_numpy(bool)
        row = int(np.argmax((words if words.any() else wrong)[codes]))
        raise InputError(
            f"{locate(row)}: column {column.name!r} holds {names[codes[row]][:60]!r}, which is "
            "not a plain number. Write numbers like -1234.5, with no thousands separator and all "
            "or none as percentages, and delete any row of units or totals."
        )
    return values[codes]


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


def typed(table: Any, where: str, labels: Collection[str], usual_mark: str) -> Any:
    """An Arrow table of text, with its columns of numbers and of booleans converted.

    The columns in `labels` are converted only if nothing is lost: 1.10 is not 1.1. The decimal
    mark is the one that the table's own numbers show, or else `usual_mark`.
    """
    cells = dict(zip(table.column_names, table.columns, strict=True))
    done = {name: _convert(column, name in labels) for name, column in cells.items()}
    rest = [name for name in cells if name not in labels and pa.types.is_string(done[name].type)]
    commas = {
        name: column
        for name in rest
        if _any(cells[name], ",")
        and not _any(cells[name], r"\.")
        and pa.types.is_floating(
            (column := _convert(pc.replace_substring(cells[name], ",", "."), False)).type
        )
    }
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
    return pc.all(pc.match_substring_regex(marked, _GROUPED)).as_py() is False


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
