"""Trial tables to `Trials`."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.io.files import Found, TablePaths
from statewise.io.trials.condition import read_condition
from statewise.io.trials.copies import refuse_copies
from statewise.io.trials.ibl import LATE_COLUMNS, time_order
from statewise.io.trials.inclusion import Inclusion, forced_trials
from statewise.io.trials.rewards import best_choice, is_baited, read_reward_probabilities
from statewise.io.trials.roles import read_choice, read_feedback, read_response_time, read_side
from statewise.io.trials.rows import Rows, read_rows
from statewise.io.trials.sessions import check_names, find_sessions, trial_order
from statewise.io.trials.settings import TableSettings, TimeColumn
from statewise.support.arrays import first_rows


def read_trials(
    source: TablePaths | Found | pd.DataFrame, settings: TableSettings | Mapping[str, Any]
) -> Trials:
    """Read trial tables, give their columns roles, and keep the trials that `settings` ask for.

    Args:
        source: A file, a folder, a glob, a list of those, or a DataFrame.
        settings: What a study file has under `choice.table`, such as
            `{"subject": "rat", "session": "date", "choice": "side", "choices": ["L", "R"]}`.

    Returns:
        The trials in order, by subject and session. Their `choice` (trial,) is a position in
        `choices`, or NaN for no response. `build_design` takes them.

    Example:
        >>> import pandas as pd, statewise as sw
        >>> table = pd.DataFrame({"rat": "r1", "day": [1, 1, 2], "side": ["L", "R", None]})
        >>> columns = {"subject": "rat", "session": "day", "choice": "side", "choices": ["L", "R"]}
        >>> trials = sw.read_trials(table, columns)
        >>> trials.choice.tolist(), trials.lengths.tolist()
        ([0.0, 1.0, nan], [2, 1])
    """
    settings = TableSettings.parse(settings, "the table's settings")
    return trials_in(read_rows(source, settings), settings)


def trials_in(rows: Rows, settings: TableSettings, *, new: bool = False) -> Trials:
    """The trials among `rows`. Of `new` ones, for a fitted model, every session is kept."""
    for sentence in rows.skipped:
        logging.getLogger("statewise").warning("%s.", sentence)
    if settings.format == "ibl":
        rows = rows.take(time_order(rows.table))
        if settings.response_time is None and "reaction_time" in rows.table:
            derived = TimeColumn(column="reaction_time")
            settings = settings.model_copy(update={"response_time": derived})

    kept = Inclusion(rows, *find_sessions(rows, settings))
    kept.filter_rows(settings, check_values=not new)
    for column in (*settings.subject, *settings.session):
        check_names(kept.rows, column)
    kept.take(trial_order(kept.rows, kept.session, settings))
    if not settings.order:  # with one, a row that is there twice has tied
        time = settings.response_time
        refuse_copies(kept.rows, kept.session, kept.rows.spelling(time.column) if time else None)
    choice = read_choice(kept.rows, settings)
    if np.isnan(choice).all():
        raise InputError("No trial has a response: every choice is empty or in `no_response`.")
    if not new:
        choice = choice[kept.filter_sessions(settings, choice)]

    rows, counts = kept.rows, kept.counts()
    sessions = kept.sessions.assign(group="", n_trials=counts)[counts > 0].reset_index(drop=True)
    if settings.group:
        sessions["group"] = _groups(rows, sessions, settings.group)
    answer, outcome = read_feedback(rows, settings, choice)
    chances, baited = read_reward_probabilities(rows, settings), settings.baited is True
    if chances is not None and outcome is not None and settings.baited == "auto":
        baited = is_baited(chances, choice, outcome, counts[counts > 0])
    block = read_side(rows, settings.block, settings, "block") if settings.block else None
    trials = Trials(
        table=_with_plain_numbers(rows.table),
        sessions=sessions,
        choices=tuple(settings.choices),
        choice=choice,
        answer=answer,
        outcome=outcome,
        block=best_choice(chances) if block is None else block,
        response_time=read_response_time(rows, settings),
        role_columns=_role_columns(rows, settings),
        excluded=kept.excluded(),
        origin=rows.origin,
        forced=forced_trials(rows, settings, check_values=not new),
        reward_probabilities=chances,
        baited=baited,
        condition=read_condition(rows, settings.condition, counts[counts > 0]),
        go=settings.go,
    )
    return _with_miss(trials, settings.no_response_as) if settings.no_response_as else trials


def _with_miss(trials: Trials, name: str) -> Trials:
    """No response becomes the last choice. It has no response time, and is never scheduled to pay.

    This comes last, since choices, answers and blocks are derived among the responses alone.
    """
    missed, times, chances = (
        np.isnan(trials.choice),
        trials.response_time,
        trials.reward_probabilities,
    )
    return replace(
        trials,
        choices=(*trials.choices, name),
        choice=np.where(missed, len(trials.choices), trials.choice),
        response_time=None if times is None else np.where(missed, np.nan, times),
        reward_probabilities=None if chances is None else np.pad(chances, ((0, 0), (0, 1))),
        miss=name,
    )


def _groups(rows: Rows, sessions: pd.DataFrame, column: str) -> list[str]:
    """Each session's group."""
    codes, names = check_names(rows, column)
    lengths = sessions["n_trials"].to_numpy()
    subject = np.repeat(pd.factorize(sessions["subject"])[0], lengths)
    if (changes := np.flatnonzero((np.diff(codes) != 0) & (np.diff(subject) == 0))).size:
        row = int(changes[0]) + 1
        raise InputError(
            f"{rows.locate(row)}: the `group` column {column!r} changes from "
            f"{names[codes[row - 1]]!r} to {names[codes[row]]!r} within a subject. If that is "
            "meant, as for a drug, name the column as `condition` in place of `group`."
        )
    return [names[code] for code in codes[first_rows(lengths)]]


def _role_columns(rows: Rows, settings: TableSettings) -> dict[str, list[str]]:
    named = {
        "choice": settings.choice,
        "outcome": settings.outcome.column if settings.outcome else None,
        "response_time": settings.response_time.column if settings.response_time else None,
    }
    roles = {role: [rows.spelling(name)] for role, name in named.items() if name}
    if settings.format == "ibl":
        for role, names in LATE_COLUMNS.items():
            late = [*roles.get(role, []), *(name for name in names if name in rows.table)]
            roles[role] = list(dict.fromkeys(late))
    return roles


def _with_plain_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """pandas' nullable numbers and booleans as NumPy's, with NaN for a missing one."""
    plain = {
        name: np.float64 if table[name].hasnans else getattr(kind, "numpy_dtype", np.float64)
        for name, kind in table.dtypes.items()
        if pd.api.types.is_numeric_dtype(kind) and not isinstance(kind, np.dtype)
    }
    return table.astype(plain)
