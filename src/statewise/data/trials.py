"""A cohort's trials, with each column's role made explicit."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.errors import InputError, suggest
from statewise.support.arrays import Bools, Floats, Ints

EXCLUSION_COLUMNS = ["subject", "session", "n_trials", "reason"]


def locate_row(origin: pd.DataFrame, position: int) -> str:
    """Where the user finds the row at `position` in their files, as "trials.csv, row 12"."""
    if origin.empty:
        return f"row {position}"
    run = origin.iloc[np.searchsorted(origin["start"], position, side="right") - 1]
    return f"{run['file']}, row {run['row'] + position - run['start']}"


class TrialCondition(NamedTuple):
    """What the experimenter varied within each subject, such as a drug or a laser."""

    column: str
    levels: tuple[str, ...]  # the first is the reference, with which the others are compared
    level: Floats  # (trial,): a position in `levels`, or NaN for none


@dataclass(frozen=True, repr=False)
class Trials:
    """Trials grouped by subject and session, and in order within each session.

    Choices are coded by their position in `choices`; the first is the reference. Every array
    has one entry for each row of `table`, and a role that the data lack is None.

    Attributes:
        table: The user's columns. Its index is each row's position in the user's files.
        sessions: One row a session: `subject`, `session`, `group` ("" if none) and `n_trials`.
        choices: The choices' names.
        choice: The choice made, or NaN for no response.
        answer: The choice that would have been rewarded, or NaN where there is none.
        outcome: +1 if rewarded and -1 if not, or NaN where that is not known.
        block: The choice that the current block favours, or NaN in an unbiased block.
        response_time: In seconds, or NaN.
        role_columns: Which of the user's columns hold each role, for "choice", "outcome" and
            "response_time"; none of these is known before the choice is made.
        excluded: What was dropped and why, with the columns `EXCLUSION_COLUMNS`.
        origin: For each run of consecutive rows in the user's files: the `file`, the position
            at which the run `start`s, the number of that `row` in the file, and the file's
            `header` as JSON.
        forced: Whether the choice was forced. It then counts as history, and is not modelled.
        reward_probabilities: (trial, choice), the task's schedule, or NaN where that is not known.
        baited: Whether a reward, once scheduled, waits until its choice is made.
        condition: Each trial's level of the condition that `compare_conditions` tests.
        miss: The name of the last choice, if that stands for no response.
        go: In a detection task, the choice that reports the signal.
    """

    table: pd.DataFrame
    sessions: pd.DataFrame
    choices: tuple[str, ...]
    choice: Floats
    answer: Floats | None = None
    outcome: Floats | None = None
    block: Floats | None = None
    response_time: Floats | None = None
    role_columns: dict[str, list[str]] = field(default_factory=dict)
    excluded: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=EXCLUSION_COLUMNS))
    simulated: bool = False
    origin: pd.DataFrame = field(default_factory=pd.DataFrame)
    forced: Bools | None = None
    reward_probabilities: Floats | None = None
    baited: bool = False
    condition: TrialCondition | None = None
    miss: str | None = None
    go: str | None = None

    @property
    def missed(self) -> Bools:
        """(trial,): no response, whether or not that is a choice of its own."""
        return self.choice == len(self.choices) - 1 if self.miss else np.isnan(self.choice)

    def locate(self, trial: int) -> str:
        """Where the user finds this trial, as "trials.csv, row 12"."""
        return locate_row(self.origin, int(self.table.index[trial]))

    def check_files_have(self, column: str, *, may_lack: bool) -> None:
        """Refuse a column that one file lacks, where it would pass for empty cells.

        With `may_lack`, only if that file has a column of its own, which may be this one renamed.
        """
        if "header" not in self.origin or self.origin["header"].nunique() < 2:
            return
        runs = np.searchsorted(self.origin["start"], self.table.index, side="right") - 1
        used = self.origin.iloc[np.unique(runs)].drop_duplicates("header")
        headers = dict(zip(used["file"], map(json.loads, used["header"]), strict=True))
        beside = {name for header in headers.values() if column in header for name in header}
        for file, header in headers.items():
            own = [name for name in header if name not in beside] if beside else []
            if column not in header and (own or not may_lack):
                hint = f" Only it has {', '.join(map(repr, own[:5]))}." if own else ""
                raise InputError(
                    f"{file} has no column {column!r}.{hint} Give every file that column, under "
                    "the same name."
                )

    @property
    def lengths(self) -> Ints:
        return self.sessions["n_trials"].to_numpy(np.int64, copy=True)

    def session_table(self, subject: str, session: str) -> pd.DataFrame:
        """One session's rows of `table`, such as those of a recording's `subject` and `session`."""
        own = self.sessions[self.sessions["subject"] == subject]
        if own.empty:
            hint = suggest(subject, self.sessions["subject"].unique())
            raise InputError(f"There is no subject {subject!r}. {hint}")
        found = own.index[own["session"] == session]
        if found.empty:
            hint = suggest(session, own["session"])
            raise InputError(f"Subject {subject!r} has no session {session!r}. {hint}")
        return self.table[np.repeat(self.sessions.index.isin(found), self.lengths)]

    def __repr__(self) -> str:
        counts = {"subject": self.sessions["subject"].nunique(), "session": len(self.sessions)}
        sizes = (f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items())
        return (
            f"<{'Simulated trials' if self.simulated else 'Trials'}: "
            f"{', '.join(sizes)}, {len(self.choice):,} trials; choices {', '.join(self.choices)}>"
        )
