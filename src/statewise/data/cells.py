"""What a table's cells mean: a number, a label, or nothing."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from statewise.errors import InputError
from statewise.support.arrays import Floats, Ints

# Missing in a column of numbers. Among labels they are text: a subject may be called NA.
MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none")
GROUPED = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 and 1.234 can each be read in two ways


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


def letters_of(name: str) -> str:
    """Only the letters and digits, so that "Session ID", "session_id" and "sessionId" agree."""
    return re.sub(r"[\W_]", "", fold(name))


def as_labels(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's code, and the codes' labels in order of appearance. Missing is ""."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    merged, names = pd.factorize(np.array([label(value) for value in values], dtype=object))
    return merged[codes].astype(np.int64, copy=False), list(names)


def first_appearances(codes: Ints) -> Ints:
    """The first row of each code, for codes that are numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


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
        digits = digits.mask(digits.str.contains(",") & digits.str.match(GROUPED))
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
