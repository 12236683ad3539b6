"""Rows that are in a table twice, as after saving a session again or a faulty join.

Equal rows alone prove nothing: with a few stimuli and two choices, most rows have an equal.
"""

import numpy as np
import pandas as pd

from statewise.data.cells import fold
from statewise.errors import InputError
from statewise.io.trials.rows import Rows
from statewise.support.arrays import Bools, Floats, Ints

_ROW_NUMBERS = ("column 1", "unnamed: 0", "index")  # a program may have counted the copies too
_WINDOW = 10  # so many trials in a row do not recur by chance


def refuse_copies(rows: Rows, session: Ints) -> None:
    """Raise if rows are there twice. `session` is each row's session, and is sorted."""
    table = rows.table.drop(columns=[name for name in rows.table if fold(name) in _ROW_NUMBERS])
    starts = np.diff(session, prepend=-1) != 0
    # Judged by the first rows, since few columns are counters and most tables have no copies.
    top = table.head(3000).select_dtypes("number").astype(np.float64)
    counters = [name for name in top.columns if _stale(top[name], starts[:3000]).mean() <= 0.7]
    if any(((np.diff(_floats(table[name])) > 0) | starts[1:]).all() for name in counters):
        return
    if pair := _by_counter(table, counters, starts) or _by_halves(table, starts):
        raise InputError(
            f"{rows.locate(pair[0])} and {rows.locate(pair[1])} are the same in every column, so "
            "trials seem to be there twice. If they are, remove the copies; if not, add a column "
            "that tells them apart, such as the block or the time."
        )


def _by_counter(table: pd.DataFrame, counters: list[str], starts: Bools) -> tuple[int, int] | None:
    """A row and its copy, if a counter or a clock rises within every session but for copies."""
    for name in counters:
        session, column = np.cumsum(starts), table[name].astype(np.float64)
        stale = _stale(column, starts)
        if (~stale & ~starts).sum() < 4 or stale.mean() > 0.7:
            continue
        parts = (np.flatnonzero(session == one) for one in np.unique(session[stale]))
        if all(table.iloc[part].duplicated()[stale[part]].all() for part in parts):
            copy = int(stale.argmax())
            return int(np.argmax((session == session[copy]) & (column == column.iloc[copy]))), copy
    return None


def _floats(column: pd.Series) -> Floats:
    return column.to_numpy(np.float64, na_value=np.nan)


def _stale(column: pd.Series, starts: Bools) -> Bools:
    """Whether each value is no higher than an earlier one in its session."""
    highest = column.groupby(np.cumsum(starts), sort=False).cummax().shift()
    return np.asarray(~(column > highest) & ~starts)


def _by_halves(table: pd.DataFrame, starts: Bools) -> tuple[int, int] | None:
    """A row and its copy, if a session's second half is its first, or each row is doubled."""
    firsts = np.flatnonzero(starts)
    halves, odd = np.divmod(np.diff(firsts, append=len(table)), 2)
    long = (halves >= 2 * _WINDOW) & (odd == 0)
    firsts, halves = firsts[long], halves[long]
    quickest_first = sorted(table.columns, key=lambda name: table[name].dtype.kind not in "fi")
    for step, gaps in ((1, halves), (2, np.ones_like(halves))):
        one = firsts[:, None] + step * np.arange(_WINDOW)
        other, same = one + gaps[:, None], np.ones(len(firsts), dtype=bool)
        for name in quickest_first:  # the opening rows rule out nearly every session
            if same.any():
                codes = pd.factorize(table[name].take(np.ravel([one, other])))[0]
                same &= np.equal(*codes.reshape(2, *one.shape)).all(axis=1)
        for place in np.flatnonzero(same):
            own = firsts[place] + step * np.arange(halves[place])
            hashes = _hashes(table, own)
            if (hashes == _hashes(table, own + gaps[place])).all() and _is_irregular(hashes):
                return int(own[0]), int(own[0] + gaps[place])
    return None


def _hashes(table: pd.DataFrame, positions: Ints) -> Ints:
    span = table.iloc[positions[0] : positions[-1] + 1]  # text is slow to take from a whole table
    hashes = pd.util.hash_pandas_object(span, index=False).to_numpy().view(np.int64)
    return np.asarray(hashes[positions - positions[0]])


def _is_irregular(hashes: Ints) -> bool:
    """Runs of one row, and a short cycle of stimuli, would equal their halves without a fault."""
    windows = np.lib.stride_tricks.sliding_window_view(hashes, _WINDOW)
    recurs = (windows[1:] == windows[0]).all(axis=1).any()
    return bool(not recurs and (np.diff(hashes) != 0).mean() > 0.5)
