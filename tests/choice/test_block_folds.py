"""Cross-validation with fewer sessions than folds."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import ChoiceGLMHMM, build_design, cross_validate
from statewise.choice.cohort.folds import Folds, count_sessions
from statewise.choice.covariates.build import follow_recipe
from statewise.choice.example_mice import simulate_cohort
from statewise.choice.example_settings import CohortSettings
from statewise.errors import InputError
from tests.choice.test_validation import both_stages

INPUTS = {
    "covariates": {
        "stimulus": {"difference": ["contrastRight", "contrastLeft"], "missing": 0, "scale": "sd"},
        "elapsed": {"time": "trial", "scale": "sd"},
        "third_last": {"role": "choice", "lag": 3},
        "rewards": {"role": "outcome", "lag": 1, "filter": 50},
    },
    "choice_inputs": ["stimulus", "elapsed", "third_last", "bias"],
    "transition_inputs": ["rewards"],
}


def one_session_each(subjects, trials):
    cohort = simulate_cohort(CohortSettings(subjects=subjects, sessions=1, trials=trials))
    return cohort, build_design(cohort, INPUTS)


@pytest.mark.parametrize("subjects", [1, 2])
def test_held_out_choices_reach_no_training_row_and_no_fit(subjects):
    trials, design = one_session_each(subjects, 600)
    folds = Folds(design, 3)
    choice, outcome = trials.choice.copy(), trials.outcome.copy()
    rows = folds.cut(design).data.rows_of(folds.test("2"))
    choice[rows], outcome[rows] = 1 - choice[rows], -outcome[rows]
    flipped = follow_recipe(replace(trials, choice=choice, outcome=outcome), design.recipe)
    assert design.data.U[rows[-1] + 1] != flipped.data.U[rows[-1] + 1]  # what would have leaked

    for part in "XUy":
        assert_array_equal(*(getattr(folds.training(d, "2").data, part) for d in (design, flipped)))
    for before, after in zip(both_stages(design, folds), both_stages(flipped, folds), strict=True):
        assert before["heldout"].notnull().all()
        for name in ("weights", "transition_weights", "prior_mean_weights", "prior_sd_weights"):
            assert_array_equal(before[name].sel(fold="2"), after[name].sel(fold="2"))
        assert (before["weights"].sel(fold="1") != after["weights"].sel(fold="1")).all()


def test_the_chain_stops_at_a_gap_but_the_clock_and_the_reported_fit_run_on():
    _, design = one_session_each(1, 600)
    folds = Folds(design, 3)
    blocks, (fits, _) = folds.cut(design), both_stages(design, folds)
    assert_array_equal(blocks.data.X[:, :2], design.data.X[:, :2])
    model = ChoiceGLMHMM.from_dataset(fits, fold="2")
    apart = [model.log_likelihood(blocks.subset(np.array([n]))) for n in range(3)]
    assert_allclose(fits["log_likelihood"].sel(fold="2"), apart[0] + apart[2])
    assert_allclose(fits["heldout"][1], apart[1])
    assert_allclose(
        fits["log_likelihood"].sel(fold="all"),
        ChoiceGLMHMM.from_dataset(fits).log_likelihood(design),
    )


@pytest.mark.filterwarnings("ignore:.*no better than one")
def test_one_long_session_tells_states_from_none():
    _, design = one_session_each(1, 8_000)
    scores = cross_validate(design, [1, 2], n_starts=2)
    assert scores["preferred"] == 2
    assert count_sessions(scores) == 1
    assert scores["n_responses"].sum() == design.data.responded.sum()
    assert scores["n_trials"].min() >= 400
    assert set(scores["session_fold"].values) == {1, 2, 3, 4, 5}
    stateless = ChoiceGLMHMM(1).fit(design).simulate(design, seed=0).design
    assert cross_validate(stateless, [1, 2], n_starts=2)["preferred"] == 1


def test_too_few_trials_are_refused():
    with pytest.raises(InputError, match="`folds` is 5, which needs 5 sessions or 50 trials"):
        Folds(one_session_each(1, 20)[1], 5)
