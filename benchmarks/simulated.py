"""Simulated cohorts whose truth is known, for checking what a study says of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from statewise import ChoiceGLMHMM, build_design, fit_subjects
from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.behaviour.summary import describe
from statewise.choice.cohort.own_states import own_states
from statewise.choice.covariates.design import Design
from statewise.choice.inference.parameters import Parameters, from_arrays
from statewise.choice.simulation import simulate
from statewise.data.trials import Trials
from statewise.validation.findings import findings_in

INPUTS = {
    "covariates": {
        "previous_choice": {"role": "choice", "lag": 1},
        "recent_choice": {"of": "previous_choice", "filter": 4},
        "recent_reward": {"role": "outcome", "lag": 1, "filter": 4},
    },
    "choice_inputs": ["stimulus", "previous_choice", "bias"],
    "transition_inputs": ["recent_choice", "recent_reward"],
}


def typical(tracking: float = 0.0) -> Parameters:
    """An engaged state and two biased ones, into which recent choices pull by `tracking`."""
    return from_arrays(
        weights=[[4, 0.1, 0], [0.5, 0.2, -2], [0.5, 0.2, 2]],
        baseline=np.log([[96, 2, 2], [7, 92, 1], [7, 1, 92]]) - tracking * np.diag([0, 0.6, 0.6]),
        transition_weights=[[0, 0], [-tracking, 0], [tracking, 0]],
    )


def varied(centre: Parameters, n: int, rng: np.random.Generator) -> list[Parameters]:
    """Subjects around `centre`, whose gains differ by 30% and other logits by 0.3."""
    subjects = []
    for _ in range(n):
        one = centre.unflatten(centre.flat())
        one.weights[:, :, 0] *= rng.lognormal(0, 0.3)
        one.weights[:, :, 1:] += rng.normal(0, 0.3, one.weights[:, :, 1:].shape)
        one.baseline[:] += rng.normal(0, 0.3, one.baseline.shape)
        subjects.append(one)
    return subjects


def cohort(subjects, rng, n_sessions=5, n_trials=500) -> tuple[Design, np.ndarray]:
    """Each of the `subjects`' parameters in closed loop: the design, and the true states."""
    names = [f"s{n:03}" for n in range(len(subjects))]
    rows = [(name, str(n), "", n_trials) for name in names for n in range(n_sessions)]
    sessions = pd.DataFrame(rows, columns=["subject", "session", "group", "n_trials"])
    stimulus = rng.normal(size=len(rows) * n_trials)
    answer = (stimulus > 0).astype(float)

    def with_choices(choice):
        outcome = np.where(choice == answer, 1.0, -1.0)
        return replace(task, choice=choice, outcome=outcome)

    task = Trials(pd.DataFrame({"stimulus": stimulus}), sessions, ("L", "R"), answer, answer)
    stand_in = np.where(rng.random(len(answer)) < 0.8, answer, 1 - answer)
    blank = build_design(with_choices(stand_in), INPUTS)
    runs = [
        simulate(truth, blank.subset(blank.sessions_of(name)), rng)
        for name, truth in zip(names, subjects, strict=True)
    ]
    trials = with_choices(np.concatenate([run.choices for run in runs]))
    states = np.concatenate([run.states for run in runs])
    return build_design(replace(trials, simulated=True), INPUTS), states


def subjects_fits(design: Design, pooled: ChoiceGLMHMM, n_starts: int = 1):
    """Each subject's partially pooled fit, and what its own data say, as in a study."""
    models = fit_subjects(pooled, design, n_starts=1)
    for model in models.values():
        model.set_params(n_starts=n_starts)  # for the fresh search
    own = [
        own_states(pooled, model, design.subset(design.sessions_of(name)))
        for name, model in models.items()
    ]
    return list(models.values()), own


def described(design: Design, pooled: ChoiceGLMHMM):
    """The study's summary of behaviour, and its findings as (value, low, high) by name."""
    models, own = subjects_fits(design, pooled)
    parts = (design.subset(design.sessions_of(name)) for name in design.subjects)
    posterior = np.concatenate([m.posterior(d) for m, d in zip(models, parts, strict=True)])
    unshrunk = [one.nearby for one in own]
    summary = describe(CohortStates(design, pooled, models, unshrunk, np.ones(len(own)), posterior))
    return summary, {finding.name: np.array(finding[2:]) for finding in findings_in(summary)}
