"""Small and odd studies, taken from trials to summaries through the library's own calls."""

from math import nan

import numpy as np
import pandas as pd

from statewise import ChoiceGLMHMM, build_design
from statewise.analyses.choice.behaviour.figures.paper import PaperSummaries
from statewise.analyses.choice.behaviour.scores import Scores, summarise_scores
from statewise.analyses.choice.behaviour.summary import summarise_behaviour
from statewise.analyses.choice.behaviour.task import summarise_task
from statewise.analyses.choice.record.summary import summarise_fits
from statewise.analyses.choice.selection.priors import score_priors
from statewise.analyses.choice.selection.summary import score_subjects, select
from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.data.trials import Trials
from statewise.store import load_dataset, save_dataset

HISTORY = {
    "covariates": {
        "recent $wins$": {"role": "outcome", "lag": 1, "filter": "tau"},
        "early": {"bump": {"centre": 0, "half_width": 20}},
    },
    "choice_inputs": ["tilt", "bias"],
    "transition_inputs": ["recent $wins$", "early"],
}
PLAIN = {"choice_inputs": ["tilt", "bias"]}


def make_trials(sessions, choices=("no", "yes"), *, roles=True, gain=4.0, length=120):
    """Subjects who follow a continuous `tilt` for 30 trials, then prefer the last choice for 30."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        [(name, str(n), "", length + n) for name, count in sessions.items() for n in range(count)],
        columns=["subject", "session", "group", "n_trials"],
    )
    n = table["n_trials"].sum()
    tilt, away = rng.normal(size=n), np.arange(n) // 30 % 2 == 1
    slopes = np.linspace(-0.5, 0.5, len(choices))
    logits = np.where(away, 3.0, gain * tilt)[:, None] * slopes
    choice = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1) * 1.0
    choice[::97] = nan
    answer = np.where(tilt > 0, len(choices) - 1.0, 0.0)
    known = {
        "answer": answer,
        "outcome": np.where(choice == answer, 1.0, -1.0),
        "block": np.arange(n) // 25 % len(choices) * 1.0,
        "response_time": rng.lognormal(away * 1.0, 0.3),
    }
    return Trials(pd.DataFrame({"tilt": tilt}), table, choices, choice, **known if roles else {})


def summarise(trials, inputs, n_states, folder, priors=()):
    """The summaries as the figures get them, from files; and the record of the fits."""
    design = build_design(trials, inputs, tau=4)
    plain, folds = design.without_inputs(), Folds(design, 2)

    def own(given, pooled, **settings):
        model = ChoiceGLMHMM(n_starts=1, **settings)
        return cross_validate_subjects(model, given, folds, pooled, partial_pooling=False)

    def fit(given, K):
        pooled = fit_pooled(ChoiceGLMHMM(K, n_starts=2), given, folds)
        return pooled, own(given, pooled)

    fixed = {K: fit(plain, K) for K in sorted({1, n_states})}
    has_inputs = bool(design.recipe.names("U"))
    driven = {K: fit(design, K) if has_inputs and K > 1 else fixed[K] for K in fixed}
    selection = select(
        {K: fits[0] for K, fits in fixed.items()},
        {K: [fits[0]] for K, fits in driven.items()},
        [design.recipe.tau or nan],
        n_states,
        "auto",
    )
    reported = driven[n_states]
    searched = {sd: own(design, reported[0], prior_sd=sd) for sd in priors}
    subjects = score_subjects({K: fits[1] for K, fits in driven.items()}, n_states)
    made = {
        "task": summarise_task(trials),
        "scores": summarise_scores(
            Scores(selection, subjects, score_priors(searched) if priors else None)
        ),
        "behaviour": summarise_behaviour(
            trials, design, reported, fixed[n_states] if has_inputs else None
        ),
        "fits": summarise_fits(*map(list, zip(reported, *fixed.values(), strict=True))),
    }
    for name, summary in made.items():
        save_dataset(summary, folder / f"{name}.nc")
    *summaries, record = (load_dataset(folder / f"{name}.nc") for name in made)
    return PaperSummaries(*summaries), record
