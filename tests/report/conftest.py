from dataclasses import replace

import pytest

from statewise import ChoiceGLMHMM, build_design
from statewise.analyses.choice.behaviour.summary import summarise_behaviour
from statewise.analyses.choice.groups.summary import compare_groups
from statewise.analyses.choice.selection.summary import score_subjects, select
from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.choice.cohort.trial_states import heldout_predictions, trial_states
from tests.analyses.choice.studies import HISTORY, make_trials


@pytest.fixture(scope="package")
def study():
    """Trials, their states, and the summaries of a model of two states and of a model of one."""
    trials = make_trials({"z": 2, "=a": 2, "b": 2, "c": 2}, length=240)
    trials = replace(trials, sessions=trials.sessions.assign(group=[*"xxxxyyyy"]))
    design = build_design(trials, HISTORY, tau=4)
    plain, folds = design.without_inputs(), Folds(design, 2)
    fixed = {K: fit_pooled(ChoiceGLMHMM(K, n_starts=2), plain, folds) for K in (1, 2)}
    pooled = {1: fixed[1], 2: fit_pooled(ChoiceGLMHMM(2, n_starts=2), design, folds)}
    model = ChoiceGLMHMM(n_starts=1)
    own = {
        K: cross_validate_subjects(model, design, folds, pooled[K], partial_pooling=False)
        for K in pooled
    }
    summaries = {
        K: {
            "selection": select(fixed, {k: [pooled[k]] for k in pooled}, [4.0], K, "auto"),
            "subject_scores": score_subjects(own, K),
            "behaviour": summarise_behaviour(trials, design, (pooled[K], own[K])),
        }
        for K in pooled
    }
    summaries[2]["groups"] = compare_groups(design, pooled[2])
    states = trial_states(design, own[2].sel(fold="all"))
    states["predicted"] = heldout_predictions(design, folds, pooled[2], own[2])
    return trials, states, summaries
