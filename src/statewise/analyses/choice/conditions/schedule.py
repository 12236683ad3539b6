"""When each level was given: the samples that it makes, and how it is told apart from time.

Behaviour drifts, and a schedule is seldom balanced over time. So each level's 0/1 indicator is
regressed on smooth functions of time, and only what is left of it, its contrast, is used. A drift
that those functions can follow then adds nothing to a difference between levels.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from statewise.choice.covariates.design import Design
from statewise.data.trials import TrialCondition
from statewise.support.arrays import Floats, Ints, first_rows
from statewise.support.tally import tally
from statewise.validation.intervals import FEWEST_SUBJECTS, ratio

FEWEST_TRIALS = 10  # of a level, for a sample to count as having it
_LEAST_INFORMATION = 1.0  # on a difference, once time is taken out; 10 against 10 trials give 5
_DEGREE = 4  # of a trend within sessions, and the most for one across them
_SESSIONS_A_DEGREE = 4


class Contrasts(NamedTuple):
    """One sample's levels, with time taken out. A level that it lacks has a column of 0."""

    columns: Floats  # (trial, level − 1): each level against the reference
    settings: Floats  # (level, level − 1): the columns' values that stand for each level, or NaN
    counted: Floats  # (trial,): 1 for the trials that are compared, else 0

    def means(self, values: Floats) -> Floats:
        """(level, …): the mean of (trial, …) `values` that each level would have at equal times."""
        slopes = np.linalg.pinv(self.columns.T @ self.columns) @ (self.columns.T @ values)
        overall = self.counted @ values / max(self.counted.sum(), 1)
        return np.asarray(overall + self.settings @ slopes)


class Sample(NamedTuple):
    """A subject or, if those are too few, a run of one subject's sessions."""

    name: str
    sessions: Ints
    level: Floats  # (trial,)
    n_levels: int
    trends: Floats  # (trial, term): smooth functions of time
    stratum: Ints  # (trial,): levels are compared only within these
    time: Ints  # (trial,): the session's number or, for a condition by trial, the trial's

    def contrasts(self, usable: Floats | None = None, others: Floats | None = None) -> Contrasts:
        """Over the trials that are `usable`, with any `others` (trial, term) taken out too."""
        given = (self.level[:, None] == np.arange(self.n_levels)).astype(float)
        given *= 1.0 if usable is None else usable[:, None]
        has = given.sum(axis=0) >= FEWEST_TRIALS
        has &= has[0]
        given *= has
        counted = given.sum(axis=1)
        known = self.trends if others is None else np.column_stack([self.trends, others])
        both = np.column_stack([given[:, 1:], known]) * counted[:, None]
        sums = np.array([np.bincount(self.stratum, column) for column in both.T]).T
        centres = sums / np.maximum(np.bincount(self.stratum, counted), 1)[:, None]
        both -= centres[self.stratum] * counted[:, None]
        columns, known = np.split(both, [self.n_levels - 1], axis=1)
        if known.size:
            columns = columns - known @ np.linalg.lstsq(known.T @ known, known.T @ columns)[0]
        variance = np.diag(np.linalg.inv(columns.T @ columns + 1e-6 * np.eye(self.n_levels - 1)))
        has[1:] &= variance < 1 / _LEAST_INFORMATION
        has[0] = has[1:].any()
        settings = np.eye(self.n_levels) - given.sum(axis=0) / max(counted.sum(), 1)
        columns[:, np.abs(columns).max(axis=0) < 1e-6] = 0.0
        return Contrasts(columns, np.where(has[:, None], settings[:, 1:], np.nan), counted)

    def lateness(self) -> Floats:
        """(level − 1,): the chance that a trial of the level is later than one of the reference."""
        known = ~np.isnan(self.level)
        counts = tally((self.level[known], self.time[known]), (self.n_levels, self.time.max() + 1))
        shares = ratio(counts, counts.sum(axis=1, keepdims=True))
        return np.asarray(shares[1:] @ (np.cumsum(shares[0]) - shares[0] / 2))


class Schedule(NamedTuple):
    samples: list[Sample]  # each has the reference and another level
    by_trial: bool
    are_subjects: bool
    left_out: list[str]  # the subjects that give no sample


def _polynomials(time: Floats, degree: int) -> Floats:
    return legvander(2 * time / max(time.max(), 1) - 1, degree)[:, 1:]


def _runs(counts: Floats) -> list[Ints]:
    """Cut sessions, with `counts` (session, level), into the shortest runs that have each level."""
    needed, ends, first = counts.sum(axis=0) >= FEWEST_TRIALS, [], 0
    for end in range(1, len(counts) + 1):
        if (counts[first:end, needed].sum(axis=0) >= FEWEST_TRIALS).all():
            ends.append(first := end)
    return np.split(np.arange(len(counts)), ends[:-1])


def find_schedule(design: Design, condition: TrialCondition) -> Schedule:
    """The samples. The condition is by trial if it varies more within sessions than between."""
    data, n_levels = design.data, len(condition.levels)
    counts = np.column_stack([data.session_sums(condition.level == n) for n in range(n_levels)])
    subjects = {name: design.sessions_of(name) for name in design.subjects}
    totals = np.array([counts[own].sum(axis=0) for own in subjects.values()])

    def mixture(counts: Floats) -> float:
        sizes = counts.sum(axis=1)
        return float((sizes - (counts**2).sum(axis=1) / np.maximum(sizes, 1)).sum())

    by_trial = mixture(counts) > mixture(totals) / 2

    def sample(name: str, sessions: Ints, whole_subject: bool) -> Sample:
        lengths, level = data.lengths[sessions], condition.level[data.rows_of(sessions)]
        session = np.repeat(np.arange(len(sessions)), lengths)
        if by_trial:  # by the root of the trial's number, as behaviour changes fastest at first
            trial = np.arange(len(level)) - first_rows(lengths)[session]
            trends = _polynomials(np.sqrt(trial), _DEGREE)
            return Sample(name, sessions, level, n_levels, trends, session, trial)
        used = counts[sessions] > 0
        n_spare = int(used.any(axis=1).sum() - used.any(axis=0).sum()) if whole_subject else 0
        degree = min(-(-max(n_spare, 0) // _SESSIONS_A_DEGREE), _DEGREE)
        trends = _polynomials(session.astype(float), degree)
        return Sample(name, sessions, level, n_levels, trends, np.zeros_like(session), session)

    def can_compare(one: Sample) -> bool:
        return bool(np.isfinite(one.contrasts().settings).any())

    samples = [one for item in subjects.items() if can_compare(one := sample(*item, True))]
    kept = {one.name for one in samples}
    left_out = [name for name in subjects if name not in kept]
    if len(samples) >= FEWEST_SUBJECTS:
        return Schedule(samples, by_trial, True, left_out)
    runs = [
        sample(f"{one.name}, from session {design.session[own[0]]}", own, False)
        for one in samples
        for own in (one.sessions[run] for run in _runs(counts[one.sessions]))
    ]
    return Schedule(list(filter(can_compare, runs)), by_trial, False, left_out)
