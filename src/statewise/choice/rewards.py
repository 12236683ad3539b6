"""How the task rewards a simulated choice."""

import math
from typing import NamedTuple

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.support.arrays import Floats, first_rows
from statewise.support.jit import inline
from statewise.support.tally import tally

_ENOUGH_TRIALS = 20  # to tell that a choice never pays
_NEARBY = 8.0  # trials: the standard deviation of the window for a choice's local reward rate


class Schedule(NamedTuple):
    """The chance of a reward. Where all that it has is NaN, a simulation keeps the real outcome."""

    by_trial: Floats  # (trial, choice), or empty; it comes first
    baited: bool  # a reward that `by_trial` gives waits until it is collected
    by_answer: Floats  # (answer, choice), with a last row for the trials that have no answer
    answer: Floats  # (trial,)

    @property
    def is_random(self) -> bool:
        return bool(self.by_trial.size or (self.by_answer % 1 > 0).any())


NO_SCHEDULE = Schedule(np.empty((0, 0)), False, np.empty((0, 0)), np.empty(0))


@inline
def reward_chance(schedule: Schedule, t: int, choice: float, waiting: Floats) -> float:
    """Call it on every trial. `waiting` (choice,) is the chance that each one holds a reward."""
    for c in range(schedule.by_trial.shape[1]):
        left_over = waiting[c] if schedule.baited and not math.isnan(waiting[c]) else 0.0
        waiting[c] = 1 - (1 - left_over) * (1 - schedule.by_trial[t, c])
    if math.isnan(choice):
        return math.nan
    chance = waiting[int(choice)] if len(schedule.by_trial) else math.nan
    waiting[int(choice)] = 0.0
    if math.isnan(chance):
        answer = schedule.answer[t]
        chance = schedule.by_answer[-1 if math.isnan(answer) else int(answer), int(choice)]
    return float(chance)


def schedule_of(design: Design) -> Schedule:
    by_trial = design.reward_probabilities
    if by_trial is None:
        unknown = design.is_bandit and np.isnan(design.answer).all()
        by_trial = _local_rates(design) if unknown else NO_SCHEDULE.by_trial
    return Schedule(by_trial, design.baited, _rates_by_answer(design), design.answer)


def _rates_by_answer(design: Design) -> Floats:
    """(answer, choice): how often the task rewarded that choice, given that answer.

    A pair that never occurred is rewarded if it is correct. The last row is for trials with no
    answer. It is NaN, which keeps the real outcome, but for a choice that never pays.
    """
    n, y = len(design.recipe.choices), design.data.y
    known = ~np.isnan(y + design.outcome)
    pairs = np.nan_to_num(design.answer, nan=n)[known], y[known]
    counts, rewards = tally(pairs, (n + 1, n)), tally(pairs, (n + 1, n), design.outcome[known] > 0)
    rates = np.where(counts, rewards / np.maximum(counts, 1), np.eye(n + 1, n))
    rates[n] = np.where((counts[n] >= _ENOUGH_TRIALS) & (rewards[n] == 0), 0.0, np.nan)
    if design.recipe.miss:  # it must not keep the reward that a real response earned
        rates[n, -1] = rewards[n, -1] / max(counts[n, -1], 1)
    return rates


def outcomes_to_replay(design: Design, rng: np.random.Generator) -> Floats:
    """(trial,): what a simulated response earns where the `Schedule` does not say.

    That is the real outcome. A real miss has none to offer, so it borrows a random response's.
    """
    outcome, missed = design.outcome.copy(), design.data.y == len(design.recipe.responses)
    if missed.any() and len(earned := outcome[design.data.responded & ~missed]):
        outcome[missed] = rng.choice(earned, missed.sum())
    return outcome


def _local_rates(design: Design) -> Floats:
    """(trial, choice): how often each choice paid on the nearby trials on which it was made.

    It stands in for a schedule that the table lacks. Half a trial at the choice's overall rate
    fills the stretches in which it was never made.
    """
    from scipy.ndimage import gaussian_filter1d

    made = design.made[:, None] == np.arange(len(design.recipe.choices))
    made &= ~np.isnan(design.outcome)[:, None]
    counts = np.array([made, made & (design.outcome > 0)[:, None]], float)
    overall = counts[1].sum(axis=0) / np.maximum(counts[0].sum(axis=0), 1)
    sessions = np.split(counts, first_rows(design.data.lengths)[1:], axis=1)
    smoothed = [gaussian_filter1d(one, _NEARBY, axis=1, mode="constant") for one in sessions]
    tried, paid = np.concatenate(smoothed, axis=1) * _NEARBY * math.sqrt(2 * math.pi)
    return np.ascontiguousarray((paid + overall / 2) / (tried + 1 / 2))
