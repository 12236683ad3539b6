"""The dynamic GLM-HMM: on simulated animals, on two that learn, and its cost in sessions."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

import statewise as sw
from benchmarks.drift import animals
from benchmarks.timing import DATA, duration, one_core, print_table
from statewise.analyses.choice.across_days.summary import compare_across_days
from statewise.choice.inference.parameters import from_arrays
from statewise.choice.simulation import simulate
from statewise.choice.states.matching import match_by_choices
from statewise.data.trials import Trials
from statewise.validation.findings import finding_named

TRIALS, SEEDS, FOLDS = 400, 10, 5
COHORTS = {"1 × 30": (1, 30), "8 × 10": (8, 10)}  # subjects × sessions
INPUTS = {"choice_inputs": ["stimulus", "bias"], "transition_inputs": ["cue"]}
STATES = np.array([[[2.5, 0.0]], [[0.4, 1.5]]])  # engaged and biased: (state, 1, covariate)
GAIN = np.array([[[1.0, 0]], [[0, 0]]])  # picks the engaged state's stimulus weight


def _walk(size):
    def departures(now, rng):
        path = rng.normal(0, size, (len(now), *STATES.shape)).cumsum(axis=0)
        return path - path.mean(axis=0)

    return departures


# Each gives a subject's departures from its states, at times (session, 1, 1, 1) from 0 to 1.
TRUTHS = {
    "A walk of 0.2": _walk(0.2),
    "A ramp": lambda now, rng: GAIN * 3 * (now - 0.5),
    "A step": lambda now, rng: GAIN * 2 * ((now > 0.4) - 0.5),
    "Static": _walk(0),
    "Static, but occupancy changes": _walk(0),
    "Days differ, independently": lambda now, rng: rng.normal(0, 0.3, (len(now), *STATES.shape)),
}


def as_trials(table, subject, lengths, choices):
    names = np.arange(len(subject)).astype(str)
    sessions = pd.DataFrame(
        {"subject": subject, "session": names, "group": "", "n_trials": lengths}
    )
    return Trials(table, sessions, ("left", "right"), choices)


def simulated(kind, n_subjects, n_sessions, seed):
    """A design, and its true weights. Subjects differ, and 2% of the trials are missed."""
    rng, n = np.random.default_rng(seed), n_subjects * n_sessions * TRIALS
    table = pd.DataFrame(rng.normal(size=(n, 2)), columns=["stimulus", "cue"])
    subject = np.repeat([f"m{s:02}" for s in range(n_subjects)], n_sessions)
    task = as_trials(table, subject, TRIALS, np.where(rng.random(n) < 0.02, np.nan, 0))
    design, now = sw.build_design(task, INPUTS), np.linspace(0, 1, n_sessions)
    own = rng.normal(STATES, 0.25, (n_subjects, *STATES.shape))
    weights = np.concatenate([w + TRUTHS[kind](now[:, None, None, None], rng) for w in own])
    engagement = np.tile(2 * now - 1, n_subjects) * ("occupancy" in kind)
    choices = []
    for session, (w, lift) in enumerate(zip(weights, engagement, strict=True)):
        true = from_arrays(w, 3.5 * np.eye(2) + [lift, 0], [[0.5], [-0.5]])
        choices.append(simulate(true, design.subset(np.array([session])), rng).choices)
    task = replace(task, choice=np.concatenate(choices), simulated=True)
    return sw.build_design(task, INPUTS), weights


def ask(design, n_states):
    fits = sw.fit_pooled(sw.ChoiceGLMHMM(n_states, n_starts=3), design, sw.Folds(design, FOLDS))
    return compare_across_days(design, fits)


def _measures(kind, shape, seed):
    design, true = simulated(kind, *shape, seed)
    summary = ask(design, 2)
    order = match_by_choices(summary["weight"].values.mean(axis=0), STATES, design.data.X)
    weight, low, high = (summary[name].values[:, order] for name in ("weight", "low", "high"))
    names = ("weights_change_across_days", "gain_over_static", "walk_size")
    return (
        *(finding_named(summary, name).value for name in names),
        np.sqrt(np.mean((weight - true) ** 2)),
        np.mean((low <= true) & (true <= high)),
    )


def simulations(seeds=SEEDS):
    rows = []
    for kind in TRUTHS:
        for name, shape in COHORTS.items():
            runs = [_measures(kind, shape, seed) for seed in range(seeds)]
            claimed, gain, size, error, covered = np.mean(runs, axis=0)
            rows.append(
                {
                    "Truth": kind,
                    "Subjects × sessions": name,
                    "Change claimed": f"{claimed * seeds:.0f} of {seeds}",
                    "Gain": f"{gain:+.4f}",
                    "Walk's size": f"{size:.2f}",
                    "Error of weights": f"{error:.2f}",
                    "Covered": f"{covered:.0%}",
                }
            )
    print_table("Simulated animals", rows)


def learners():
    """Each learning animal's name and design."""
    for name, X, y, lengths in animals():
        table = pd.DataFrame(X[:, :-1]).add_prefix("x").rename(columns={"x0": "stimulus"})
        trials = as_trials(table, [name] * len(lengths), lengths, y)
        yield name, sw.build_design(trials, {"choice_inputs": [*table, "bias"]})


def learning():
    rows = []
    for name, design in learners():
        for n_states in (1, 2, 3):
            began, summary = time.process_time(), ask(design, n_states)
            _, _, gain, low, high = finding_named(summary, "gain_over_static")
            static, dynamic = summary["bits"].values
            rows.append(
                {
                    "Animal": f"{name}, {len(design.session)} sessions",
                    "States": n_states,
                    "Static": f"{static:.3f}",
                    "Dynamic": f"{dynamic:.3f}",
                    "Gain": f"{gain:+.3f} ({low:+.3f} to {high:+.3f})",
                    "Walk's size": f"{finding_named(summary, 'walk_size').value:.2f}",
                    "CPU time": duration(time.process_time() - began),
                }
            )
    print_table("Bits a held-out trial", rows)


def cost():
    rows = []
    for shape in ((1, 50), (1, 500), (50, 10)):
        design, _ = simulated("A ramp", *shape, seed=0)
        static, began = sw.ChoiceGLMHMM(2).fit(design), time.process_time()
        sw.DynamicGLMHMM(2).fit(design, start=static)
        took = duration(time.process_time() - began)
        rows.append({"Subjects × sessions": "{} × {}".format(*shape), "CPU time": took})
    print_table("One fit, from the static one", rows)


def main():
    with one_core():
        simulations()
        if DATA is not None:
            learning()
        cost()
