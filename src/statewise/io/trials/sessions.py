"""Which session each row belongs to, and the order of the rows."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from statewise.data.cells import as_labels, first_appearances, fold
from statewise.errors import InputError
from statewise.io.files import natural_key
from statewise.io.trials.ibl import protocols
from statewise.io.trials.rows import Rows
from statewise.io.trials.settings import TableSettings
from statewise.support.arrays import Array, Ints

_DAYS = ("%d-%b-%Y", "%d %b %Y", "%d-%b-%y", "%b %d, %Y", "%Y-%b-%d", "%Y-%m-%d", "")
_TIMES = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "")


def find_sessions(rows: Rows, settings: TableSettings) -> tuple[Ints, pd.DataFrame]:
    """Each row's session, as a position in a frame of `subject` and `session` names.

    Subjects are sorted by name. A subject's sessions are sorted if their keys are numbers or
    ISO dates, and otherwise stay in order of appearance.
    """
    keys = {name: as_labels(rows[name]) for name in (*settings.subject, *settings.session)}
    session = np.zeros(len(rows), dtype=np.int64)
    for codes, names in keys.values():
        session = pd.factorize(session * len(names) + codes)[0]
    first = first_appearances(session)
    parts = {
        name: np.array(names, dtype=object)[codes[first]] for name, (codes, names) in keys.items()
    }

    def joined(columns: Sequence[str]) -> list[str]:
        names = [" / ".join(row) for row in zip(*(parts[name] for name in columns), strict=True)]
        return names or ["all"] * len(first)

    frame = pd.DataFrame({"subject": joined(settings.subject), "session": joined(settings.session)})
    ranks = {name: rank for rank, name in enumerate(sorted(set(frame["subject"]), key=natural_key))}
    order_keys = [frame["subject"].map(ranks).to_numpy()]
    for name in settings.session:
        values = _sortable(pd.Series(parts[name], dtype="str"))
        if values is None:  # by when this and the keys before it first took these values
            so_far = settings.subject + settings.session[: settings.session.index(name) + 1]
            values = pd.factorize(np.array(joined(so_far), dtype=object))[0]
        order_keys.append(values)
    order = np.lexsort(order_keys[::-1])
    return np.argsort(order)[session], frame.take(order).reset_index(drop=True)


def check_names(rows: Rows, column: str) -> tuple[Ints, list[str]]:
    """`as_labels` of a column that must name something on every row, in one spelling."""
    codes, names = as_labels(rows[column])
    seen: dict[str, str] = {}
    for code, name in enumerate(names):
        if not name:
            fault = "is empty. Fill it in on every trial, and delete rows that are not trials"
        elif (other := seen.setdefault(fold(name), name)) != name:
            fault = f"holds {name!r}, and other rows {other!r}. Use one spelling, or two names"
        else:
            continue
        raise InputError(
            f"{rows.locate(int(np.argmax(codes == code)))}: column {column!r} {fault}."
        )
    return codes, names


def trial_order(rows: Rows, session: Ints, settings: TableSettings) -> Ints:
    """The positions of the rows by session, and within a session by `order` or as they stand."""
    keys = [session, *(_order_key(rows, name) for name in settings.order)]
    order = np.arange(len(rows)) if _is_sorted(keys) else np.lexsort(keys[::-1])
    tied = np.logical_and.reduce([np.diff(key[order]) == 0 for key in keys])
    if settings.order:
        fault = (
            f"are in the same session and have the same `order` ({', '.join(settings.order)}). "
            "If the numbering restarts, as in each block, add that column to `order` or to "
            "`session`; if a row or a file is there twice, remove it"
        )
    else:
        tied &= np.diff(rows.files()[order]) != 0
        if settings.format == "ibl":  # each protocol of a session has a file
            tied &= np.diff(protocols(rows.table)[order]) <= 0
        fault = (
            "are in the same session but in different files. If one file is a copy, remove it; "
            "if they are two sessions, tell them apart with `file_names` and `session`; if they "
            "are one, name its `order`"
        )
    if tied.any():
        one, other = (int(row) for row in order[tied.argmax() :][:2])
        columns = (*settings.subject, *settings.session, *settings.order)
        values = ", ".join(f"{name} {rows[name].iloc[one]}" for name in columns)
        raise InputError(f"{rows.locate(one)} and {rows.locate(other)} ({values}) {fault}.")
    return order


def _is_sorted(keys: Sequence[Array]) -> bool:
    tied = np.ones(len(keys[0]) - 1, dtype=bool)
    for key in keys:
        if (tied & (key[1:] < key[:-1])).any():
            return False
        tied &= key[1:] == key[:-1]
    return True


def _sortable(column: pd.Series) -> Array | None:
    """Numbers that sort as `column` does, if it holds numbers, ISO dates or 24-hour times."""
    if not isinstance(column.dtype, pd.StringDtype):
        return pd.factorize(column, sort=True)[0]
    try:
        if column.str.fullmatch(r"\d\d?:\d\d:\d\d(\.\d+)?").all():
            return pd.to_timedelta(column).to_numpy().view(np.int64)
        if column.str.match(r"\d{4}[-/]\d\d[-/]\d\d").all():
            times = pd.to_datetime(column, format="ISO8601", utc=True)
            return times.dt.tz_localize(None).to_numpy().view(np.int64)
        return np.asarray(pd.to_numeric(column))
    except ValueError:
        return None


def _order_key(rows: Rows, name: str) -> Array:
    column = rows[name]
    if (empty := column.isna().to_numpy()).any():
        raise InputError(
            f"{rows.locate(int(empty.argmax()))}: the `order` column {name!r} is empty."
        )
    if (values := _sortable(column)) is not None:
        return values
    if (values := _spelt_times(column)) is not None:
        return values
    unclear = column.str.match(r"\d\d?([-/.])\d\d?\1\d{2,4}\b").to_numpy(bool)
    if unclear.any():
        row = int(unclear.argmax())
        raise InputError(
            f"{rows.locate(row)}: the `order` column {name!r} holds {column.iloc[row]!r}. In such "
            "dates, day and month are ambiguous: write them like 2024-01-31 or 31-Jan-2024."
        )
    try:
        return rows.numbers(name)
    except InputError:
        odd = pd.to_numeric(column, errors="coerce").isna().to_numpy()
        row = int(odd.argmax())
        raise InputError(
            f"{rows.locate(row)}: column {name!r} holds {column.iloc[row][:60]!r}. An `order` "
            "column holds numbers like 1234.5, or times like 2024-01-31 14:05:59, all in one form."
        ) from None


def _spelt_times(column: pd.Series) -> Array | None:
    """Numbers that sort as times do in forms that are not ISO's, but have only one reading."""
    text = column.str.replace(r"_(\d\d)h(\d\d)\.(\d\d)", r" \1:\2:\3", regex=True)  # PsychoPy's
    text = text.str.replace(
        r"(?i)\b(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]+", r"\1", regex=True
    )
    for day, time in product(_DAYS, _TIMES):
        try:
            pd.to_datetime(text.iloc[0], format=(form := f"{day} {time}".strip()))
            return pd.to_datetime(text, format=form).to_numpy().view(np.int64)
        except ValueError:
            continue
    return None
