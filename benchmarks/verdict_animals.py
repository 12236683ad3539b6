"""Simulated cohorts, with and without states, that the contest's models do not contain.

An animal is a function that sets itself up in a `Task`, and returns the function that gives
P(right) on the task's present trial, for every session at once.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

LEVELS = np.array([0, 0.06, 0.12, 0.25, 0.5, 1])


class Task:
    """Each attribute is (session,). `choice` and `outcome` are the last trial's, as ±1."""

    def __init__(self, rng, n_subjects, n_sessions, n_trials):
        self.rng, self.size, self.n_trials = rng, n_subjects * n_sessions, n_trials
        self.subject = np.arange(n_subjects).repeat(n_sessions)
        self.day = np.tile(np.arange(n_sessions), n_subjects)
        self.choice = self.outcome = self.stimulus = np.zeros(self.size)
        self.trial, self.continuous, self.is_bandit = 0, False, False

    def by_subject(self, mean, sd):
        return self.rng.normal(mean, sd, self.subject[-1] + 1)[self.subject]

    def by_day(self, mean, sd):
        return self.rng.normal(mean, sd, self.size)

    def wander(self, sd, memory, tails=None):
        """(trial, session): AR(1), whose steps are Student's with `tails` degrees of freedom."""
        shape, keep = (self.n_trials, self.size), np.exp(-1 / memory)
        steps = self.rng.normal(size=shape)
        if tails:
            steps = self.rng.standard_t(tails, shape) * np.sqrt(1 - 2 / tails)
        path = sd * steps
        for t in range(1, self.n_trials):
            path[t] = keep * path[t - 1] + np.sqrt(1 - keep**2) * path[t]
        return path

    def recent(self, read, memory):
        """A function, to call once a trial, that gives the running mean of `read()`."""
        mean = np.zeros(self.size)

        def update():
            mean[:] += (read() - mean) / memory
            return mean

        return update

    def chain(self, leave):
        """A function, to call once a trial, for the state. `leave()` is (…, state, state)."""
        state, rows = np.zeros(self.size, int), np.arange(self.size)

        def step():
            moves = np.asarray(leave())
            moves = np.broadcast_to(moves, (self.size, *moves.shape[-2:]))[rows, state]
            moves[rows, state] = 1 - moves.sum(axis=1)
            state[:] = (moves.cumsum(axis=1)[:, :-1] < self.rng.random((self.size, 1))).sum(axis=1)
            return state

        return step


def power_law(task):
    task.continuous = True
    return lambda: expit(np.where(task.stimulus > 0, 5, -3) * np.abs(task.stimulus) ** 0.45)


def long_perseveration(task):
    habit = task.recent(lambda: task.choice, 30)
    return lambda: expit(5 * task.stimulus + 2.2 * habit())


def growing_lapses(task):
    def p():
        lapse = 0.4 * (task.trial / task.n_trials) ** 2
        return lapse / 2 + (1 - lapse) * expit(9 * task.stimulus)

    return p


def gain_follows_reward(task):
    rate = task.recent(lambda: task.outcome, 8)
    return lambda: expit(3 * np.exp(1.3 * rate()) * task.stimulus)


def habits_differ(task):
    repeat, win_stay = task.by_subject(0, 0.6), task.by_subject(0.3, 0.5)
    return lambda: expit(5 * task.stimulus + (repeat + win_stay * task.outcome) * task.choice)


def habits_differ_by_day(task):
    repeat, gain = task.by_day(0.3, 0.5), np.exp(task.by_day(1.6, 0.4))
    return lambda: expit(gain * task.stimulus + repeat * task.choice)


def lapses_differ_by_day(task):
    lapse = expit(task.by_day(-2.2, 1))
    return lambda: lapse / 2 + (1 - lapse) * expit(10 * task.stimulus)


def heavy_tailed_drift(task):
    bias = task.wander(0.9, 80, tails=3)
    return lambda: expit(6 * task.stimulus + bias[task.trial])


def strong_fast_drift(task):
    bias, log_gain = task.wander(1.2, 25), task.wander(0.6, 40)
    return lambda: expit(6 * np.exp(log_gain[task.trial]) * task.stimulus + bias[task.trial])


def lapses_that_repeat(task):
    """On one trial in five, drawn afresh, it ignores the stimulus and repeats its last choice."""
    return lambda: 0.2 * (task.choice > 0) + 0.8 * expit(10 * task.stimulus)


def upset_by_errors(task):
    def p():
        after_error, usual = 1.5 * task.stimulus + 1.2, 8 * task.stimulus + 0.6 * task.choice
        return expit(np.where(task.outcome < 0, after_error, usual))

    return p


def expects_repeats(task):
    """After a reward, it expects more of the repeats or alternations that were rewarded lately."""
    last_win, trend = np.zeros((2, task.size))

    def p():
        win = task.choice * (task.outcome > 0)
        trend[:], last_win[:] = 0.75 * trend + win * last_win, win
        return expit(4 * task.stimulus + 0.7 * trend * win)

    return p


def bandit(task):
    task.is_bandit, values = True, np.zeros((2, task.size))

    def p():
        for value, side in zip(values, (-1, 1), strict=True):
            rate = np.where(task.outcome > 0, 0.5, 0.25)
            value += np.where(
                task.choice == side, rate * ((task.outcome > 0) - value), -0.05 * value
            )
        return 0.02 + 0.96 * expit(5 * (values[1] - values[0]) + 0.4 * task.choice)

    return p


def inferring_bandit(task):
    """It infers which side is the richer by Bayes' rule, and likes to repeat itself."""
    task.is_bandit, belief = True, np.full(task.size, 0.5)

    def p():
        right = belief * np.exp(1.2 * task.choice * task.outcome)
        belief[:] = 0.05 + 0.9 * right / (right + 1 - belief)
        return expit(5 * (belief - 0.5) + 0.7 * task.choice)

    return p


_ENGAGED_OR_BIASED = [[0, 0.012, 0.012], [0.035, 0, 0.005], [0.035, 0.005, 0]]


def _three_states(task, extra=lambda: 0, gain=1):
    state = task.chain(lambda: _ENGAGED_OR_BIASED)

    def p():
        k = state()
        slope, bias = np.array([8, 1.5, 1.5])[k], np.array([0, -1.6, 1.6])[k]
        return expit(gain * slope * task.stimulus + bias + extra())

    return p


def plain_states(task):
    return _three_states(task)


def states_and_drift(task):
    bias = task.wander(0.5, 400) + task.by_day(0, 0.4)
    return _three_states(task, lambda: bias[task.trial])


def states_in_subjects_that_differ(task):
    bias, repeat = task.by_subject(0, 0.5), task.by_subject(0.2, 0.3)
    return _three_states(task, lambda: bias + repeat * task.choice, np.exp(task.by_subject(0, 0.3)))


def states_and_lapses(task):
    state = task.chain(lambda: [[0, 0.015], [0.03, 0]])
    return lambda: 0.04 + 0.92 * expit(np.where(state(), 2 * task.stimulus - 2, 12 * task.stimulus))


def states_of_strategy(task):
    """It follows the stimulus, or else stays after a win and shifts after a loss."""
    state = task.chain(lambda: [[0, 0.02], [0.04, 0]])
    return lambda: expit(np.where(state(), 2 * task.choice * task.outcome, 7 * task.stimulus))


def driven_states(task):
    """Reward makes it disengage, and errors bring it back."""
    rate = task.recent(lambda: task.outcome, 4)

    def leave():
        drive, none = 3.5 * (rate() - 0.4), np.zeros(task.size)
        return np.transpose([[none, expit(drive - 4.2)], [expit(-drive - 4.2), none]], (2, 0, 1))

    state = task.chain(leave)
    return lambda: expit(np.where(state(), task.stimulus + 1.5, 9 * task.stimulus))


def states_in_half(task):
    """The subjects with even numbers have three states, and the others have none."""
    switching = _three_states(task)
    return lambda: np.where(task.subject % 2, expit(6 * task.stimulus), switching())


WITHOUT_STATES = [
    power_law,
    long_perseveration,
    growing_lapses,
    gain_follows_reward,
    habits_differ,
    habits_differ_by_day,
    lapses_differ_by_day,
    heavy_tailed_drift,
    strong_fast_drift,
    lapses_that_repeat,
    upset_by_errors,
    expects_repeats,
    bandit,
    inferring_bandit,
]
N_STATES = dict.fromkeys(WITHOUT_STATES, 1) | {
    plain_states: 3,
    states_and_drift: 3,
    states_in_subjects_that_differ: 3,
    states_and_lapses: 2,
    states_of_strategy: 2,
    driven_states: 2,
}


def cohort(animal, seed, n_subjects=8, n_sessions=5, n_trials=500) -> pd.DataFrame:
    """A trial table, in which `side` is the rewarded choice."""
    rng = np.random.default_rng(seed)
    task = Task(rng, n_subjects, n_sessions, n_trials)
    p_right, richer, trials = animal(task), rng.choice([-1, 1], task.size), []
    for task.trial in range(n_trials):
        side = rng.choice([-1, 1], task.size)
        strength = rng.random(task.size) if task.continuous else rng.choice(LEVELS, task.size)
        task.stimulus = side * strength
        if task.is_bandit:
            richer = np.where(rng.random(task.size) < 0.025, -richer, richer)
            side = np.where(rng.random(task.size) < 0.8, richer, -richer)
        task.choice = np.where(rng.random(task.size) < p_right(), 1, -1)
        task.outcome = task.choice * side
        trials.append((task.stimulus, side, task.choice))
    stimulus, side, choice = np.transpose(trials, (1, 2, 0)).reshape(3, -1)
    table = pd.DataFrame(
        {
            "subject": [f"s{n}" for n in task.subject.repeat(n_trials)],
            "session": task.day.repeat(n_trials),
            "stimulus": stimulus,
            "side": np.where(side > 0, "right", "left"),
            "choice": np.where(choice > 0, "right", "left"),
        }
    )
    return table.drop(columns="stimulus") if task.is_bandit else table
