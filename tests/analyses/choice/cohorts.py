"""Small simulated cohorts with known parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd

from statewise import ChoiceGLMHMM, Folds, build_design, cross_validate_subjects, fit_pooled
from statewise.choice.inference.parameters import from_arrays
from statewise.choice.simulation import simulate
from statewise.data.trials import Trials
from statewise.validation.findings import findings_in

FIXED = {
    "covariates": {"recent_choice": {"role": "choice", "lag": 1, "filter": 4}},
    "choice_inputs": ["stimulus", "bias"],
}
DRIVEN = FIXED | {"transition_inputs": ["cue"]}
STICKY = 3 * np.eye(2)
TWO_STATES = {"weights": [[4.0, 0.0], [0.5, 1.5]], "baseline": STICKY}


def task(sessions, length=200, *, groups=None, n_choices=2, seed=0):
    """Trials that await their choices. `sessions` has each subject's number of them."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(len(sessions)), sessions)
    labels = pd.DataFrame(
        {
            "subject": [f"m{s:02}" for s in subject],
            "session": np.arange(len(subject)).astype(str),
            "group": "" if groups is None else np.array(groups)[subject],
            "n_trials": length,
        }
    )
    n = length * len(subject)
    table = pd.DataFrame(
        {"stimulus": rng.choice([-1, -0.5, -0.1, 0.1, 0.5, 1], n), "cue": rng.normal(size=n)}
    )
    responds = np.where(rng.random(n) < 0.02, np.nan, 0.0)
    return Trials(table, labels, tuple("abcd"[:n_choices]), responds, simulated=True)


def played(trials, inputs, truth, seed=0):
    """`trials` with simulated choices. `truth` is `from_arrays`' arguments, or one a subject."""
    truths = truth if isinstance(truth, list) else [truth] * trials.sessions["subject"].nunique()
    timed = "response_time_weights" in truths[0]
    if timed:
        trials = replace(trials, response_time=np.ones(len(trials.choice)))
    design, rng = build_design(trials, inputs, response_time=timed), np.random.default_rng(seed)
    runs = [
        simulate(from_arrays(**own), design.subset(design.sessions_of(name)), rng)
        for name, own in zip(design.subjects, truths, strict=True)
    ]
    times = np.concatenate([run.response_time for run in runs]) if timed else None
    choice = np.concatenate([run.choices for run in runs])
    return replace(trials, choice=choice, response_time=times)


def pooled(design, n_states=2, n_folds=2):
    return fit_pooled(ChoiceGLMHMM(n_states, n_starts=3), design, Folds(design, n_folds))


def subjects(design, fits, partial_pooling=False):
    folds, model = Folds(design, fits.sizes["fold"] - 1), ChoiceGLMHMM(n_starts=1)
    return cross_validate_subjects(model, design, folds, fits, partial_pooling=partial_pooling)


def varied(rng, truth, spread=0.3):
    """One subject's parameters, scattered around `truth`."""
    return {name: rng.normal(np.array(values), spread) for name, values in truth.items()}


def findings(summary):
    return {finding.name: finding for finding in findings_in(summary)}
