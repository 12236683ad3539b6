"""How often the tests between conditions find an effect that is there, or one that is not.

The animals are simulated here, trial by trial, so that they can do what the model cannot.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, softmax

from benchmarks.groups import CONTRASTS, DWELL, EXITS, MOVE_SPREAD, WEIGHT_SPREAD, WEIGHTS
from benchmarks.timing import print_table
from statewise import ChoiceGLMHMM, build_design
from statewise.analyses.choice.conditions.measures import DECODED
from statewise.analyses.choice.conditions.summary import conditions_under
from statewise.data.trials import TrialCondition, Trials
from statewise.validation.findings import warnings_in
from statewise.validation.significance import LEVEL

FITTED = {
    "covariates": {"previous_choice": {"role": "choice", "lag": 1}},
    "choice_inputs": ["stimulus", "previous_choice", "bias"],
}
N_TRIALS = 300  # a session
STATELESS = np.array([2.5, 0.3, 0.0])  # the weights of an animal with no states


class Case(NamedTuple):
    """A study. The effects are those of the last level; a subject's own are 30% off them."""

    schedule: str  # "sessions", "late", "trials" or "blocks"
    subjects: int = 10
    sessions: int = 12
    has_states: bool = True
    leaving: float = 1.0  # a factor on the odds of leaving the engaged state, or starting outside
    gain: float = 1.0  # a factor on the stimulus's weight, in every state
    bias: float = 0.0  # in logits, in every state
    dwell: float = 2.0  # of the states, as a multiple of the IBL mice's
    levels: int = 2
    n_states: int = 3  # of the fitted model
    in_group: int = 0  # if any, the first so many subjects are one group, and the rest another
    unlike: bool = False  # that group is less sensitive and less engaged, at every level
    group_only: bool = False  # only that group has the effects


def _wander(rng, shape, span):
    """Slow noise along the last axis, with a variance of 1."""
    keep, noise = np.exp(-1 / span), rng.normal(size=shape)
    noise[..., 0] /= np.sqrt(1 - keep**2)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], noise)


def _given(case, rng):
    """(subject, session, trial): each trial's level. In every subject, 0 is likelier early on."""
    shape = case.subjects, case.sessions, N_TRIALS
    day, trial = np.linspace(-1, 1, case.sessions)[:, None], np.linspace(-1, 1, N_TRIALS)
    if case.schedule == "late":
        urge = day + np.zeros(shape)
    elif case.schedule == "sessions":  # half of the sessions
        urge = 0.7 * day + _wander(rng, shape[:2], 1)[..., None]
        urge = np.broadcast_to(urge - np.median(urge, axis=1, keepdims=True), shape)
    else:  # about a quarter of the trials, singly or in blocks of 50
        length = 50 if case.schedule == "blocks" else 1
        luck = rng.logistic(size=(*shape[:2], N_TRIALS // length)).repeat(length, axis=2)
        urge = luck - 1.2 + 0.7 * (day + trial[length // 2 :: length].repeat(length))
    doses = rng.integers(1, case.levels, (*shape[:2], 1))
    return (urge > 0) * doses


def study(case, seed):
    """The trials of a simulated study.

    All animals learn over the sessions and tire within them. Each one's bias, gain and engagement
    also wander from day to day and from trial to trial. Those with no states lapse instead.
    """
    rng, shape = np.random.default_rng(seed), (case.subjects, case.sessions, N_TRIALS)
    level, each = _given(case, rng), (case.subjects, 1, 1)
    dose = level / (case.levels - 1) * rng.normal(1, 0.3, each)
    in_group = np.arange(case.subjects) < case.in_group
    dose[~in_group] *= not case.group_only
    learnt = 0.6 - np.exp(-np.linspace(0, 2, case.sessions))[:, None]
    skill = learnt - 0.5 * np.linspace(0, 1, N_TRIALS) ** 2
    skill = skill - case.unlike * in_group.reshape(each)
    slow = 0.25 * (_wander(rng, (3, *shape[:2]), 3)[..., None] + _wander(rng, (3, *shape), 100))
    gain = np.exp(0.5 * skill + slow[0] / 2) * case.gain**dose
    bias, leaving = slow[1] + case.bias * dose, np.exp(slow[2] - skill) * case.leaving**dose

    weights = rng.normal(WEIGHTS[:, :3], WEIGHT_SPREAD[:, :3] / 2, (case.subjects, 3, 3))
    if not case.has_states:
        weights[:] = rng.normal(STATELESS, 0.3, (case.subjects, 1, 3))
    stays = 1 + (case.dwell * DWELL - 1) * rng.lognormal(0, MOVE_SPREAD, (case.subjects, 3))
    exits = softmax(rng.normal(EXITS, MOVE_SPREAD, (case.subjects, 3, 3)), axis=2).cumsum(axis=2)
    side = rng.choice([-1, 1], shape)
    stimulus, luck = side * rng.choice(CONTRASTS, shape), rng.random((3, *shape))
    subject, lapse = np.arange(case.subjects)[:, None], 0.0 if case.has_states else 0.1
    starts_engaged = rng.random(shape[:2]) < 1 / (1 + 0.4 * leaving[..., 0])
    state = np.where(starts_engaged, 0, rng.integers(1, 3, shape[:2]))
    last, choice = 0.0, np.empty(shape)
    for t in range(N_TRIALS):
        leaves = luck[0, ..., t] * stays[subject, state] < np.where(state, 1, leaving[..., t])
        state = np.where(leaves, (luck[1, ..., t, None] > exits[subject, state]).sum(axis=2), state)
        w = weights[subject, state].transpose(2, 0, 1)
        logit = w[0] * gain[..., t] * stimulus[..., t] + w[1] * last + w[2] + bias[..., t]
        choice[..., t] = luck[2, ..., t] < lapse / 2 + (1 - lapse) * expit(logit)
        last = 2 * choice[..., t] - 1

    labels = pd.DataFrame(np.ndindex(shape[:2]), columns=["subject", "session"]).astype(str)
    names = tuple(map(str, range(case.levels)))
    groups = np.where(in_group, "a", "b") if case.in_group else np.full(case.subjects, "")
    return Trials(
        pd.DataFrame({"stimulus": stimulus.ravel()}),
        labels.assign(group=groups.repeat(case.sessions), n_trials=N_TRIALS),
        ("left", "right"),
        choice.ravel(),
        answer=(side.ravel() > 0) * 1.0,
        simulated=True,
        condition=TrialCondition("treatment", names, level.ravel() * 1.0),
    )


def compared(case, seed):
    trials = study(case, seed)
    design = build_design(trials, FITTED)
    model = ChoiceGLMHMM(case.n_states, n_starts=1, seed=seed).fit_quietly(design)
    return conditions_under(model, design, trials.condition)


# The quantities of each kind, by how their names start.
KINDS = {
    "Anything": "",
    "Without states": ("Accuracy", "One-state"),
    "Shares under the pooled weights": DECODED,
    "Occupancy or transitions": ("Occupancy", "Dwell", "Chance"),
    "States' weights": "Weight",
}


def passed(summary):
    """For each of `KINDS`, whether any of its tests passes; and whether time was warned of."""
    names = summary["quantity"].values[(summary["p_corrected"] < LEVEL).any("pair")]
    found = {kind: any(name.startswith(start) for name in names) for kind, start in KINDS.items()}
    if "crossed_p" in summary:
        found["Between groups"] = bool((summary["crossed_p_corrected"] < LEVEL).any())
    return found | {"Warned of time": any("with time" in text for text in warnings_in(summary))}


# Each row's study, and how many are simulated.
CASES = {
    "No effect, by session": (Case("sessions", in_group=5), 200),
    "No effect, by trial": (Case("trials", in_group=5), 200),
    "No effect, by session, no states": (Case("sessions", has_states=False, in_group=5), 200),
    "No effect, in blocks, no states": (Case("blocks", has_states=False), 200),
    "No effect, in blocks, 5 subjects": (Case("blocks", subjects=5), 400),
    "No effect, three doses, 5 subjects": (Case("sessions", subjects=5, levels=3), 200),
    "No effect, by session, 1 subject": (Case("sessions", subjects=1, sessions=40), 200),
    "No effect, in blocks, 1 subject": (Case("blocks", subjects=1), 200),
    "No effect, all treated sessions late": (Case("late"), 100),
    "Leaves engagement 4 times as often, by session": (
        Case("sessions", leaving=4, in_group=5),
        100,
    ),
    "The same, in blocks": (Case("blocks", leaving=4), 50),
    "The same, by session, states as long as sessions": (Case("sessions", leaving=4, dwell=15), 50),
    "Leaves engagement twice as often, by session": (Case("sessions", leaving=2), 50),
    "Stimulus's weight halved, by session": (Case("sessions", gain=0.5, in_group=5), 100),
    "The same, by trial": (Case("trials", gain=0.5), 50),
    "The same, by session, no states": (Case("sessions", gain=0.5, has_states=False), 50),
    "Bias of 0.7 logits, by trial": (Case("trials", bias=0.7), 50),
    "The same, 5 subjects": (Case("trials", bias=0.7, subjects=5), 50),
    "The same, 1 subject": (Case("trials", bias=0.7, subjects=1), 50),
    "No effect, unlike groups of 4 and 6": (Case("sessions", in_group=4, unlike=True), 200),
    "Bias of 0.7 logits by trial, in 8 of 16": (
        Case("trials", bias=0.7, subjects=16, in_group=8, group_only=True),
        50,
    ),
    "Leaves engagement 4 times as often by session, in 8 of 16": (
        Case("sessions", leaving=4, subjects=16, in_group=8, group_only=True),
        50,
    ),
    "Leaves twice as often, with 0.7 of the weight": (Case("sessions", leaving=2, gain=0.7), 50),
}


def main():
    rows = []
    for n, (name, (case, count)) in enumerate(CASES.items()):
        found = pd.DataFrame(passed(compared(case, 1000 * n + seed)) for seed in range(count))
        shares = {kind: f"{share:.1%}" for kind, share in found.mean().items()}
        rows.append({"Study": name, "Studies": count, "Between groups": ""} | shares)
    print_table("Simulated studies in which a test between conditions passes", rows)
