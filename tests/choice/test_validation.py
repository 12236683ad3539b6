from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import ChoiceGLMHMM, build_design, cross_validate, fit_subjects, read_trials
from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.partial_pooling import learn_subject_priors
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.choice.states.matching import resemblance


def both_stages(design, folds, partial_pooling=True):
    model = ChoiceGLMHMM(2, n_starts=2)
    pooled = fit_pooled(model, design, folds, fit_pooled(model, design.without_inputs(), folds))
    return pooled, cross_validate_subjects(
        model, design, folds, pooled, partial_pooling=partial_pooling
    )


def test_folds_are_seeded_and_balanced_within_subjects(design):
    folds = Folds(design, 5, seed=0)
    for subject in design.subjects:
        assert sorted(folds.of_session[design.sessions_of(subject)]) == [1, 2, 3, 4, 5]
    assert_array_equal(folds.of_session, Folds(design, 5, seed=0).of_session)
    assert (folds.of_session != Folds(design, 5, seed=1).of_session).any()


@pytest.mark.parametrize("partial_pooling", [True, False])
def test_held_out_choices_reach_no_fit_that_is_scored_on_them(design, partial_pooling):
    folds, y = Folds(design, 2), design.data.y.copy()
    rows = design.data.rows_of(folds.test("1"))
    y[rows] = 1 - y[rows]
    flipped = replace(design, data=replace(design.data, y=y))
    stages = (both_stages(d, folds, partial_pooling) for d in (design, flipped))
    for before, after in zip(*stages, strict=True):
        for name in ("weights", "transition_weights", "prior_mean_weights", "prior_sd_weights"):
            assert_array_equal(before[name].sel(fold="1"), after[name].sel(fold="1"))
        assert (before["weights"].sel(fold="2") != after["weights"].sel(fold="2")).all()


def test_the_score_is_bits_over_the_training_coin(design):
    scores, folds, gain = cross_validate(design, [1], 3), Folds(design, 3), 0.0
    for fold in "123":
        train, test = design.subset(folds.train(fold)), design.subset(folds.test(fold))
        share = np.nanmean(train.data.y)
        coin = np.nansum(test.data.y * np.log(share) + (1 - test.data.y) * np.log(1 - share))
        gain += ChoiceGLMHMM(1).fit(train).log_likelihood(test) - coin
    expected = gain / np.log(2) / np.isfinite(design.data.y).sum()
    assert scores["bits"].item() == pytest.approx(expected, rel=1e-9)


def test_a_subject_with_one_session_has_no_score_of_its_own(design):
    few = design.subset(np.arange(11))
    pooled, subjects = both_stages(few, Folds(few, 3))
    assert pooled["heldout"].notnull().all()
    assert_array_equal(subjects["heldout"].isnull(), few.subject == "simulated-3")
    assert ChoiceGLMHMM.from_dataset(subjects, subject="simulated-3").converged_


def test_a_subjects_states_take_the_pooled_order(design, fitted):
    swapped = ChoiceGLMHMM(2).adopt_parameters(
        fitted.parameters_.reordered(np.array([1, 0])), fitted.recipe_
    )
    assert (
        resemblance(swapped.parameters_.weights, fitted.parameters_.weights, design.data.X).max()
        < 0
    )
    assert_allclose(swapped.align(fitted, design.data.X).weights_, fitted.weights_)
    assert swapped.state_names_ == fitted.state_names_


def test_partial_pooling_helps_real_mice_with_three_sessions(shared, paper):
    mice = build_design(read_trials(shared / "data/ibl", paper.table), paper, tau=4)
    rng = np.random.default_rng(0)
    chosen = np.sort(
        [rng.choice(mice.sessions_of(s), 3, replace=False) for s in mice.subjects], None
    )
    train, pooled = mice.subset(chosen), ChoiceGLMHMM(4, n_starts=4)
    pooled.fit(train)
    tests = {s: mice.subset(np.setdiff1d(mice.sessions_of(s), chosen)) for s in mice.subjects}
    partial, unpooled = (
        fit_subjects(pooled, train, partial_pooling=p, n_starts=1) for p in (True, False)
    )

    def bits(models):
        nats = sum(models[s].log_likelihood(test) for s, test in tests.items())
        return nats / np.log(2) / sum(test.data.responded.sum() for test in tests.values())

    assert bits(partial) > bits(unpooled) + 0.02
    assert bits(partial) > bits(dict.fromkeys(tests, pooled)) + 0.005


@pytest.mark.parametrize("n_responses", [0, 1])
@pytest.mark.parametrize("partial_pooling", [False, True])
def test_a_subject_that_hardly_responds_does_not_stop_the_others(
    design, partial_pooling, n_responses
):
    silent, y = design.subjects[-1], design.data.y.copy()
    y[design.data.rows_of(design.sessions_of(silent))[n_responses:]] = np.nan
    design = replace(design, data=replace(design.data, y=y))
    model, folds = ChoiceGLMHMM(2, n_starts=1), Folds(design, 2)
    pooled = fit_pooled(model, design, folds)
    fits = cross_validate_subjects(model, design, folds, pooled, partial_pooling=partial_pooling)
    assert np.isfinite(fits["heldout"]).all()
    said = fits["warnings"].sel(subject=silent, fold="all").item()
    assert ("no responses" in said) == (n_responses == 0)


@pytest.mark.filterwarnings("ignore::statewise.FitWarning")
def test_a_subject_that_never_makes_a_choice_does_not_carry_the_groups_away():
    rng, subject = np.random.default_rng(0), np.arange(3000) // 600
    x = rng.normal(size=len(subject))
    choice = np.where(rng.logistic(size=len(x)) < 4 * x, "R", "L")
    choice[(rng.random(len(x)) < 0.1) & (subject != 4)] = "X"
    table = {"subject": subject, "session": np.arange(len(x)) // 150, "x": x, "choice": choice}
    table = pd.DataFrame(table | {"line": np.where(subject == 0, "ko", "wt")})
    trials = read_trials(table, {"choices": ["L", "R", "X"], "group": "line"})
    design = build_design(trials, {"choice_inputs": ["x", "bias"]})
    pooled = ChoiceGLMHMM(1).fit(design).parameters_
    for prior in learn_subject_priors(pooled, design).values():
        assert_allclose(prior.mean, pooled.flat(), atol=2)
