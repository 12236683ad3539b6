"""Keeping the tidy tables to one session: each session has its own clock and its own neurons."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from statewise.data.cells import as_labels, fold, label, letters_of
from statewise.data.columns import comparable, matching
from statewise.errors import InputError
from statewise.io.nwb import open_nwb, session_ids
from statewise.io.recordings.settings import RecordingSource
from statewise.io.tables.read import has_sheets, read_sheets
from statewise.io.trials.ibl import SESSION_PATH
from statewise.io.undecided import Unset, quoted

_VISIT_WORDS = (
    *("session", "sess", "ses", "eid", "recording"),
    *("rec", "experiment", "exp", "day", "date"),
)
_SUBJECT_WORDS = ("subject", "subj", "animal", "mouse", "rat", "monkey", "participant", "patient")
SESSION_WORDS = (*_VISIT_WORDS, *_SUBJECT_WORDS)


def is_named(column: str, words: tuple[str, ...]) -> bool:
    """Whether the name is made of `words`, as "Session ID", "ratName" and "recording_day" are."""
    pattern = f"({'|'.join(words)})+(id|idx|index|name|label|number|num|nr|no|n)?"
    return bool(re.fullmatch(pattern, letters_of(column)[:40]))


def has_word(column: str, words: tuple[str, ...]) -> bool:
    """Whether one of `words` is anywhere in the name, as in "ecephysSession_id"."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)
    return any(is_named(part, words) for part in parts)


def ask_for_session(file: Path, column: str, labels: list[str], chosen: RecordingSource) -> Unset:
    listed = quoted(labels[:20])
    return Unset(
        f"{file} holds {len(labels)} sessions, told apart by column {column!r}: {listed}. A study "
        "is of one, since each has its own clock and neurons. Choose it in `spikes.source`, as "
        f"`session: {quoted(chosen.session | {column: labels[0]})}`. "
        "Only if all of them were recorded at once, list the column in `ignore_columns` instead.",
        f"session.{column}",
        f"a study is of one session: choose from {listed}",
        labels[0],
    )


class SessionTables:
    """Reads tables, keeps the rows of the session in `source`, and checks that they agree."""

    def __init__(self, source: RecordingSource) -> None:
        self.source = source
        self.columns: set[str] = set()  # of all tables so far, folded
        self.notes: list[str] = []
        self._sessions: dict[str, tuple[str, Path]] = {}

    def read(self, file: Path, labels: list[str]) -> pd.DataFrame:
        # In a workbook, these names would draw the choice to a sheet that describes the session.
        as_written = [] if has_sheets(file) else [*self.source.session, *SESSION_WORDS]
        sheets, skipped_sheets = read_sheets(file, [], [*labels, *as_written])
        (table,) = sheets.values()
        if skipped_sheets:
            self.notes.append(f"In {file}, these sheets are not read: {', '.join(skipped_sheets)}.")
        self.columns |= (columns := set(map(fold, table.columns)))
        if condition := {k: v for k, v in self.source.session.items() if fold(k) in columns}:
            table = table[matching(table, condition, str(file))]
            if table.empty:
                raise InputError(f"{file} has no row with all the values in `source.session`.")
        skipped = set(map(fold, [*labels, *self.source.ignore_columns]))
        for column in table.columns:
            if fold(column) in skipped or not is_named(column, SESSION_WORDS):
                continue
            values = [value for value in as_labels(table[column])[1] if value]
            if len(values) == len(table) > 2:  # such as a date with each row's time of day
                continue
            if len(set(map(comparable, values))) > 1:
                raise ask_for_session(file, column, values, self.source)
            for value in values:
                first, where = self._sessions.setdefault(fold(column), (value, file))
                if comparable(first) != comparable(value):
                    raise InputError(
                        f"{where} is of {column} {first!r}, but {file} is of {value!r}."
                    )
        return table

    def subject_and_session(self, files: Iterable[Path]) -> tuple[str, str]:
        """The recording's keys, as the reader of trials would name them, or "" if unknown.

        The settings come first, then the columns of the tables that were read, and then what the
        recording's `files` say of themselves: NWB's identifiers, or an ALF session's path.
        """
        columns = {column: value for column, (value, _) in self._sessions.items()}
        own: dict[str, str] = {}
        for file in files:
            if file.suffix.lower() == ".nwb":
                with open_nwb(file) as root:
                    own = {key: label(value) for key, value in session_ids(root).items()} | own
            elif found := SESSION_PATH.search(file.absolute().as_posix()):
                own = {"subject_id": found[1], "session_id": found[2]} | own
        subject = self.source.subject or _first_named(columns, _SUBJECT_WORDS)
        session = self.source.session_name or _first_named(columns, _VISIT_WORDS)
        return subject or own.get("subject_id", ""), session or own.get("session_id", "")


def _first_named(named: dict[str, str], words: tuple[str, ...]) -> str:
    """The value of the column that the earliest of `words` names: "session" before "date"."""
    for n in range(len(words)):
        for column, value in named.items():
            if is_named(column, words[: n + 1]):
                return value
    return ""
