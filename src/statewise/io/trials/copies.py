"""Rows that are in a table twice, as after saving a session again or a faulty join.

Equal rows alone prove nothing: with a few stimuli and two choices, most rows have an equal.
"""

import numpy as np
import pandas as pd

from statewise.data.cells import fold
from statewise.errors import InputError
from statewise.io.trials.guesses import guess_response_time
from statewise.io.trials.rows import Rows
from statewise.support.arrays import Bools, Floats, Ints, as_floats

_ROW_NUMBERS = ("column 1", "unnamed: 0", "index")  # a program may have counted the copies too
_MAYBE_ROW_NUMBERS = ("x", "x.1", "...1", "row", "var1")  # as R and MATLAB read those back
_WINDOW = 10  # so many trials in a row do not recur by chance


def refuse_copies(rows: Rows, session: Ints, response_time: str | None) -> None:
    """Raise if rows are there twice. `session` is each row's session, and is sorted."""
    table = rows.table.drop(columns=[name for name in rows.table if fold(name) in _ROW_NUMBERS])
    starts = np.diff(session, prepend=-1) != 0
    # Judged by the first rows, since few columns are counters and most tables have no copies.
    top = table.head(3000).select_dtypes("number").astype(np.float64)
    counters = [name for name in top.columns if _stale(top[name], starts[:3000]).mean() <= 0.7]
    for name in list(counters):
        steps = np.diff(as_floats(table[name], name))
        if ((steps > 0) | starts[1:]).all():
            if not _numbers_rows(table[name], steps):
                return
            counters.remove(name)
            table = table.drop(columns=name)
    if pair := (
        _by_counter(table, counters, starts)
        or _by_parts(table, starts)
        or _by_times(table, response_time or guess_response_time(table), session)
    ):
        raise InputError(
            f"{rows.locate(pair[0])} and {rows.locate(pair[1])} are the same in every column, so "
            "trials seem to be there twice. If they are, remove the copies; if not, add a column "
            "that tells them apart, such as the block or the time."
        )


def _numbers_rows(column: pd.Series, steps: Floats) -> bool:
    """Whether a counter runs through the whole table, where a trial's number would restart."""
    runs_on = ((steps > 0) == (np.diff(column.index) > 0)).all()
    return bool((runs_on or fold(column.name) in _MAYBE_ROW_NUMBERS) and 1 in steps[:_WINDOW])


def _by_times(table: pd.DataFrame, name: str | None, session: Ints) -> tuple[int, int] | None:
    """A row and its copy, if a session repeats a longer run of response times than chance would."""
    if name is None or name not in table or not pd.api.types.is_numeric_dtype(table[name]):
        return None
    times = as_floats(table[name], name)
    rows = np.flatnonzero(np.isfinite(times) & (np.diff(times, prepend=np.nan) != 0))
    chance = pd.Series(times[rows[:3000]]).value_counts(normalize=True).pow(2).sum()  # of a tie
    if not 0 < chance < 0.1:
        return None
    n_pairs = np.square(np.bincount(session)).sum()
    length = min(int(np.ceil(np.log(1e-6 / n_pairs) / np.log(chance))), len(rows))
    hashes, firsts = pd.util.hash_array(times[rows]), rows[: len(rows) - length + 1]
    runs = session[firsts].astype(np.uint64)
    for lag in range(length):
        runs *= np.uint64(1_000_003)
        runs += hashes[lag : lag + len(firsts)]
    if np.diff(np.sort(runs)).all():  # the usual case, and quicker seen than which are equal
        return None
    recurs = pd.Series(runs).duplicated(keep=False).to_numpy()
    firsts = firsts[recurs]
    codes = pd.factorize(runs[recurs] ^ _hashes(table, firsts).view(np.uint64))[0]
    copies = np.flatnonzero(pd.Series(codes).duplicated())
    if not copies.size:
        return None
    return int(firsts[np.argmax(codes == codes[copies[0]])]), int(firsts[copies[0]])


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


def _stale(column: pd.Series, starts: Bools) -> Bools:
    """Whether each value is no higher than an earlier one in its session."""
    highest = column.groupby(np.cumsum(starts), sort=False).cummax().shift()
    return np.asarray(~(column > highest) & ~starts)


def _by_parts(table: pd.DataFrame, starts: Bools) -> tuple[int, int] | None:
    """A row and its copy, if a whole session, or each of its rows, is there two to four times."""
    firsts = np.flatnonzero(starts)
    sizes, n_copies = np.diff(firsts, append=len(table)), np.array([2, 3, 4])
    session, guess = np.nonzero(
        (sizes[:, None] % n_copies == 0) & (sizes[:, None] >= 2 * _WINDOW * n_copies)
    )
    firsts, n_copies = firsts[session], n_copies[guess]
    lengths, ones = sizes[session] // n_copies, np.ones_like(firsts)
    quickest_first = sorted(table.columns, key=lambda name: table[name].dtype.kind not in "fi")
    for steps, gaps in ((ones, lengths), (n_copies, ones)):
        one = firsts[:, None] + steps[:, None] * np.arange(_WINDOW)
        other, same = one + gaps[:, None], np.ones(len(firsts), dtype=bool)
        for name in quickest_first:  # the opening rows rule out nearly every session
            if same.any():
                codes = pd.factorize(table[name].take(np.ravel([one, other])))[0]
                same &= np.equal(*codes.reshape(2, *one.shape)).all(axis=1)
        for place in np.flatnonzero(same):
            own = firsts[place] + steps[place] * np.arange(lengths[place])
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
