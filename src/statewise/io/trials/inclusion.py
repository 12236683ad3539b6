"""Which rows, sessions and subjects a study keeps, and why it drops the rest."""

import numpy as np
import pandas as pd

from statewise.data.cells import as_labels, fold
from statewise.data.trials import EXCLUSION_COLUMNS
from statewise.errors import InputError, suggest
from statewise.io.trials.ibl import one_trial_blocks
from statewise.io.trials.roles import value_key, value_keys
from statewise.io.trials.rows import Rows
from statewise.io.trials.settings import RowFilter, TableSettings
from statewise.support.arrays import Bools, Floats, Ints


class Inclusion:
    """The rows that are still kept, and a record of those that are not.

    Attributes:
        rows: The kept rows.
        session: Each kept row's position in `sessions`.
        sessions: The `subject` and `session` names of all sessions, kept or not.
    """

    def __init__(self, rows: Rows, session: Ints, sessions: pd.DataFrame) -> None:
        self.rows, self.session, self.sessions = rows, session, sessions
        self._dropped: list[pd.DataFrame] = []
        if rows.skipped:  # files and sheets, which belong to no subject
            unread = {"subject": "", "session": "", "n_trials": 0, "reason": list(rows.skipped)}
            self._dropped.append(pd.DataFrame(unread))

    def counts(self, among: Bools | None = None) -> Ints:
        """How many kept rows each session has."""
        session = self.session if among is None else self.session[among]
        return np.bincount(session, minlength=len(self.sessions))

    def excluded(self) -> pd.DataFrame:
        parts = self._dropped or [pd.DataFrame(columns=EXCLUSION_COLUMNS)]
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    def take(self, positions: Ints) -> None:
        self.rows, self.session = self.rows.take(positions), self.session[positions]

    def filter_rows(self, settings: TableSettings, *, check_values: bool = True) -> None:
        """Apply `subjects`, `keep` and `drop`. `check_values` refuses a value that no row has."""
        names = self.sessions["subject"]
        known = {fold(name) for name in names.unique()}
        for name in settings.subjects:
            if fold(name) not in known:
                hint = suggest(name, names.unique())
                raise InputError(f"`subjects` names {name!r}, which the data lack. {hint}")
        rules = []
        if settings.subjects:
            named = names.map(fold).isin([fold(name) for name in settings.subjects]).to_numpy()
            rules.append(("not among the named subjects", ~named[self.session]))
        for key, filters in (("keep", settings.keep), ("drop", settings.drop)):
            for column, rule in filters.items():
                passes = _passes(self.rows, column, rule, key, check_values)
                if key == "keep":
                    rules.append((f"{column} is not {_describe(rule)}", ~passes))
                else:
                    rules.append((f"{column} is {_describe(rule)}", passes))
        self._drop(rules)

    def filter_sessions(self, settings: TableSettings, choice: Floats) -> Bools:
        """Apply the rules for sessions, then those for subjects. Returns which rows stayed."""
        rules = []
        if settings.required_blocks and settings.block:
            column, required = settings.block.column, settings.required_blocks
            codes, names = as_labels(self.rows[column])
            keys = np.array([value_key(name) for name in names])
            found = [self.counts((keys == key)[codes]) for key in set(map(value_key, required))]
            exact = np.all(found, axis=0) & (np.sum(found, axis=0) == self.counts())
            rules.append((f"{column} is not exactly {', '.join(map(str, required))}", ~exact))
        if settings.format == "ibl" and "probabilityLeft" in self.rows.table:
            flips = self.counts(one_trial_blocks(self.rows.numbers("probabilityLeft")))
            reason = "probabilityLeft flips from trial to trial, a known fault of the rig"
            rules.append((reason, flips >= 10))
        if (most := settings.max_no_response) is not None:
            missed = self.counts(np.isnan(choice))
            rules.append((f"more than {most} trials without a response", missed > most))
        usable = (self.counts() > 0) & ~np.any([bad for _, bad in rules], axis=0)
        subject = pd.factorize(self.sessions["subject"])[0]
        n_sessions = np.bincount(subject, usable)[subject]
        responses = np.bincount(subject, usable * self.counts(~np.isnan(choice)))[subject]
        # Its fit would be the prior alone, and yet count as a sample.
        rules.append(("the subject never responds", responses == 0))
        fewest, most = settings.min_sessions, settings.max_sessions
        rules.append((f"the subject has fewer than {fewest} usable sessions", n_sessions < fewest))
        if most is not None:
            rules.append((f"the subject has more than {most} usable sessions", n_sessions > most))
        return self._drop([(reason, bad[self.session]) for reason, bad in rules])

    def _drop(self, rules: list[tuple[str, Bools]]) -> Bools:
        """Drop the rows that any rule marks, each under the first reason that applies."""
        kept = np.ones(len(self.rows), dtype=bool)
        for reason, bad in rules:
            counts = self.counts(bad & kept)
            if counts.any():
                self._dropped.append(
                    self.sessions.assign(n_trials=counts, reason=reason)[counts > 0]
                )
            kept &= ~bad
        if not kept.any():
            totals = self.excluded().groupby("reason", sort=False)["n_trials"].sum()
            why = "; ".join(
                f"{count:,} because {reason}" for reason, count in totals.items() if count
            )
            raise InputError(f"No trials are left. Dropped: {why}.")
        self.take(np.flatnonzero(kept))
        return kept


def forced_trials(
    rows: Rows, settings: TableSettings, *, check_values: bool = True
) -> Bools | None:
    marks = [
        _passes(rows, column, rule, "forced", check_values)
        for column, rule in settings.forced.items()
    ]
    return np.logical_or.reduce(marks) if marks else None


def _passes(rows: Rows, column: str, rule: RowFilter, key: str, check_values: bool) -> Bools:
    if rule.values is None:
        values = rows.numbers(column)
        low = -np.inf if rule.min is None else rule.min
        return (values >= low) & (values <= (np.inf if rule.max is None else rule.max))
    codes, names = as_labels(rows[column])
    keys = [value_key(name) for name in names]
    for value in rule.values:  # a misspelt value would silently keep or drop the wrong rows
        if check_values and value is not None and value_keys([value]).isdisjoint(keys):
            hint = suggest(str(value), names)
            raise InputError(
                f"`{key}` lists {value!r}, which column {column!r} never holds. {hint}"
            )
    return np.isin(keys, list(value_keys(rule.values)))[codes]


def _describe(rule: RowFilter) -> str:
    if rule.values is not None:
        return " or ".join("empty" if value is None else str(value) for value in rule.values)
    bounds = (("at least", rule.min), ("at most", rule.max))
    return " and ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)
