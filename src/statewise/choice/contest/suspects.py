"""The usual suspects: regressors whose absence a GLM-HMM would make up for with states.

Both sides of the contest get all of them, beside the study's own covariates. Each is known before
its trial's choice, and starts afresh in each session.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.support.arrays import Array, Bools, Floats, Ints, first_rows
from statewise.support.jit import kernel

# The groups of regressors. The report names them so.
STUDY = "the study's covariates"
BIAS = "a bias"
SHAPE = "a flexible shape for the stimulus"
CURVES = "flexible shapes for the other covariates"
CHOICES = "earlier choices"
REWARDS = "earlier rewards (win-stay and learned values)"
STIMULI = "earlier stimuli"
TRENDS = "trends over the session and over days"
REWARD_RATE = "weights that follow recent reward"
INPUTS = "direct effects of the transition inputs"
DRIFT = "lapses, and a bias and a stimulus gain that drift"
SLOW_DRIFT = "the rival's slow and daily drift"  # which the side with states is given

_LAGS, _MEMORIES = 5, (4, 16, 64)  # trials
# Value learners, whose sum can stand in for one with any rates between theirs.
_LEARNING_RATES = ((0.1, 0.1), (0.4, 0.4), (0.6, 0.15), (0.15, 0.6))  # after a reward, and none
_FORGETTING = (0.0, 0.15)
_OBSERVERS = ((0.7, 0.03), (1.8, 0.15))  # an outcome's evidence in nats, and the chance of a change
_WARM_UP = 30  # trials
_STIMULUS_KNOTS, _OTHER_KNOTS = 11, 5
_MOST_CURVES, _MOST_INPUTS = 4, 8
MANY_CHOICES = 4  # from here on each regressor costs so many weights that fewer are used
_SAMPLE = 50_000  # trials, to find duplicates in
_CACHED_ROWS = 1_024
_DUPLICATE = 0.9999  # correlation

Named = Iterator[tuple[str, Floats]]  # a group, and one (trial,) regressor of it


class Regressors(NamedTuple):
    """The study's covariates and then the suspects, each with a root mean square of 1."""

    X: Floats  # (trial, column)
    group: Array  # (column,)
    bias: int  # the constant column
    stimulus: Bools  # (column,): the stimulus and its shape
    history: Bools  # (column,): those made of earlier choices and outcomes
    modulators: Floats  # (trial, modulator): what the gains of stimulus and history follow
    modulator_group: Array  # (modulator,)
    U: Floats  # (trial, transition input)


@kernel
def _remember(values: Floats, counts: Bools, rate: float, lengths: Ints) -> Floats:
    """A running mean of the session's earlier `values`, over the trials that count."""
    result, t = np.empty(len(values)), 0
    for length in lengths:
        memory = 0.0
        for _ in range(length):
            result[t] = memory
            if counts[t]:
                memory += rate * (values[t] - memory)
            t += 1
    return result


@kernel
def _learn(
    chosen: Floats, outcome: Floats, choice: int, rates: tuple[float, ...], lengths: Ints
) -> Floats:
    """One choice's value. `rates` are for a reward, for none, and for another choice."""
    result, t = np.empty(len(chosen)), 0
    for length in lengths:
        value = 0.5
        for _ in range(length):
            result[t] = value
            if outcome[t] != 0:
                won = chosen[t] == choice and outcome[t] > 0
                value += (won - value) * rates[0 if won else 1 if chosen[t] == choice else 2]
            t += 1
    return result


@kernel
def _infer(evidence: Floats, change: float, lengths: Ints) -> Floats:
    """A Bayesian observer's belief that a choice is the best, from each trial's log `evidence`."""
    result, t = np.empty(len(evidence)), 0
    for length in lengths:
        belief = 0.5
        for _ in range(length):
            result[t] = belief - 0.5
            held = belief * np.exp(evidence[t])
            belief = change / 2 + (1 - change) * held / (held + 1 - belief)
            t += 1
    return result


def root_mean_square(values: Floats) -> Floats:
    """Of each column, or 1 if that is 0."""
    size = np.sqrt(np.einsum("i...,i...->...", values, values) / max(len(values), 1))
    return np.where(size > 1e-100, size, 1.0)


def beside(X: Floats, columns: list[Floats]) -> Floats:
    """`np.column_stack`, in runs of rows that stay in the processor's cache."""
    result = np.empty((len(X), X.shape[1] + len(columns)))
    for first in range(0, len(X), _CACHED_ROWS):
        rows = slice(first, first + _CACHED_ROWS)
        result[rows] = np.column_stack([X[rows], *(column[rows] for column in columns)])
    return result


def _spline(values: Floats, n_knots: int) -> list[Floats]:
    """A piecewise linear basis with no symmetry. Few distinct values are each given a knot."""
    knots = np.unique(values.round(9))
    if len(knots) > n_knots:
        knots = np.unique(np.quantile(values, np.linspace(0, 1, n_knots)))
    if len(knots) < 3:
        return []
    peaks = np.delete(np.eye(len(knots)), len(knots) // 2, axis=0)
    return [np.interp(values, knots, peak) for peak in peaks]


class _Past:
    """A design's choices and outcomes, forced ones included, as history."""

    def __init__(self, design: Design) -> None:
        self.made, n_choices = design.made, len(design.recipe.choices)
        self.responded, self.lengths = ~np.isnan(self.made), design.data.lengths
        self.outcome = np.where(self.responded, np.nan_to_num(design.outcome), 0.0)
        self.n_choices, self.brief = n_choices, n_choices >= MANY_CHOICES
        self.sides = [(self.made == c) - self.responded / n_choices for c in range(1, n_choices)]

    def mean(self, values: Floats, memory: float) -> Floats:
        """Over about `memory` responses. A memory of 1 gives the last one."""
        return _remember(np.ascontiguousarray(values), self.responded, 1 / memory, self.lengths)

    def traces(self, values: Floats) -> list[Floats]:
        lagged = [self.mean(values, 1)]
        if self.brief:
            return [*lagged, self.mean(values, 8)]
        while len(lagged) < _LAGS:
            lagged.append(self.mean(lagged[-1], 1))
        return [*lagged, *(self.mean(values, n) for n in _MEMORIES)]

    @cached_property
    def repeats(self) -> Floats:
        """1 where a choice is the same as the last, −1 where it differs, and 0 with no pair."""
        last = self.mean(self.made + 1, 1)
        return np.where(self.made + 1 == last, 1.0, -1.0) * (self.responded & (last > 0))

    @cached_property
    def streaks(self) -> Floats:
        """How many times in a row each choice has been repeated."""
        count = np.cumsum(self.repeats > 0)
        fresh = self.responded & (self.repeats <= 0)
        return np.asarray(count - np.maximum.accumulate(count * fresh), float)

    def values(self, *rates: float) -> list[Floats]:
        """Each choice's learned value against the first's."""
        first, *others = (
            _learn(self.made, self.outcome, c, rates, self.lengths) for c in range(self.n_choices)
        )
        return [value - first for value in others]


def _sequences(past: _Past, side: Floats) -> Named:
    """The last choice, times how much the subject has lately been repeating itself."""
    last, won = past.mean(side, 1), (past.outcome > 0).astype(np.float64)
    yield CHOICES, past.mean(side * np.log1p(past.streaks), 1)
    yield CHOICES, last * past.mean(past.repeats, 4)
    # Rats expect more of the repeats or alternations that were rewarded, until an error.
    rewarded = past.repeats * won * past.mean(won, 1)
    yield REWARDS, past.mean(side * won, 1) * past.mean(rewarded, 4)


def _history(past: _Past, stimuli: list[Floats]) -> Named:
    for side in past.sides:
        yield from ((CHOICES, trace) for trace in past.traces(side))
        yield from ((REWARDS, trace) for trace in past.traces(side * past.outcome))
    for stimulus in stimuli:
        yield from ((STIMULI, past.mean(stimulus, n)) for n in ((1,) if past.brief else (1, 4, 16)))
    if past.brief:
        yield from ((REWARDS, value) for value in past.values(*_LEARNING_RATES[1], 0.0))
        return
    for rates, forgetting in product(_LEARNING_RATES, _FORGETTING):
        yield from ((REWARDS, value) for value in past.values(*rates, forgetting))
    for side in past.sides:
        for weight, change in _OBSERVERS:
            yield REWARDS, _infer(2 * weight * side * past.outcome, change, past.lengths)
        yield REWARDS, past.mean(side, 1) * past.mean(past.outcome, 4)
        yield from _sequences(past, side)
        if len(stimuli) == 1:  # a reward teaches more after a hard trial
            yield REWARDS, past.mean(side * past.outcome * np.abs(stimuli[0]), 1)


def _clocks(design: Design) -> list[Floats]:
    """Time in the session, its square, a warm-up, and the subject's experience in sessions."""
    lengths = design.data.lengths
    trial = np.arange(lengths.sum()) + (design.starts - first_rows(lengths)).repeat(lengths)
    time = trial / max(trial.max(), 1)
    day = np.zeros(len(design.subject))
    for subject in design.subjects:
        sessions = design.sessions_of(subject)
        day[sessions] = np.arange(len(sessions))
    clocks = time, time**2, np.exp(-trial / _WARM_UP), np.log1p(day).repeat(lengths)
    return [clock - clock.mean() for clock in clocks]


def _roles(design: Design) -> tuple[Bools, Bools, Bools]:
    """(column,) of X: the stimulus; all that describe the present trial; and the history."""
    columns = design.recipe.compiled.columns["X"]
    history = np.array([bool(one.term.reads & {"choice", "outcome"}) for one in columns])
    present = np.array([bool(one.term.current) for one in columns]) & ~history
    names = np.array([one.name.removesuffix(one.term.suffix) for one in columns])
    return present & (names == names[present.argmax()]), present, history


def _stack(named: list[tuple[str, Floats]], n_kept: int, n_trials: int) -> tuple[Floats, Array]:
    """Scaled columns, less any after the first `n_kept` that are constant or repeat another."""
    if not named:
        return np.empty((n_trials, 0)), np.array([], str)
    sample = np.array([values[:: (n_trials // _SAMPLE) | 1] for _, values in named]).T
    varies = np.ptp(sample, axis=0) > 1e-12
    sample -= sample.mean(axis=0)
    sample /= root_mean_square(sample)
    repeats = np.tril(np.abs(sample.T @ sample) > _DUPLICATE * len(sample), -1).any(axis=1)
    kept = np.flatnonzero((np.arange(len(named)) < n_kept) | (varies & ~repeats))
    columns = [named[n][1] for n in kept]
    X = beside(np.empty((n_trials, 0)), columns)
    X /= [root_mean_square(column) for column in columns]
    return X, np.array([named[n][0] for n in kept], str)


def usual_suspects(design: Design) -> Regressors:
    own, U, n_trials = design.data.X, design.data.U, len(design.data.y)
    is_stimulus, is_present, is_history = _roles(design)
    past, clocks = _Past(design), _clocks(design)
    stimuli = [column - column.mean() for column in own.T[is_stimulus]]
    is_stimulus[design.recipe.stimulus_saturation] = True  # part of its curve, but no other cue

    named = [(STUDY, column) for column in own.T]
    constant = np.flatnonzero((np.ptp(own, axis=0) == 0) & (own[0] > 0))
    if not len(constant):
        named.append((BIAS, np.ones(n_trials)))
    n_kept = len(named)
    for stimulus in stimuli[:_MOST_CURVES]:
        named += [(SHAPE, hat) for hat in _spline(stimulus, _STIMULUS_KNOTS)]
    for column in own.T[is_present & ~is_stimulus][:_MOST_CURVES]:
        named += [(CURVES, hat) for hat in _spline(column, _OTHER_KNOTS)]
    named += _history(past, stimuli[:_MOST_CURVES])
    named += [(TRENDS, clock) for clock in clocks]
    rates = [past.mean(past.outcome, n) for n in ((1,) if past.brief else (1, 4, 16))]
    named += [(REWARD_RATE, rate - rate.mean()) for rate in rates]
    named += [(INPUTS, column) for column in U.T]
    X, group = _stack(named, n_kept, n_trials)

    follows = [(TRENDS, clocks[0])]
    if not past.brief:
        follows += [(TRENDS, clock) for clock in clocks[1:]]
        follows += [(REWARD_RATE, rate - rate.mean()) for rate in rates]
        follows += [(INPUTS, column) for column in U.T[:_MOST_INPUTS]]

    stimulus, history = group == SHAPE, np.isin(group, (CHOICES, REWARDS, STIMULI))
    stimulus[: own.shape[1]], history[: own.shape[1]] = is_stimulus, is_history
    bias = int(constant[0]) if len(constant) else own.shape[1]
    modulators = _stack(follows, 0, n_trials)
    return Regressors(X, group, bias, stimulus, history, *modulators, U / root_mean_square(U))
