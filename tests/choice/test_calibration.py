"""Quick versions of `benchmarks/calibration.py`, on simulated subjects that differ."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from benchmarks import calibration, simulated, verdict_animals, verdicts
from statewise import (
    ChoiceGLMHMM,
    Folds,
    build_design,
    cross_validate_subjects,
    fit_pooled,
    read_trials,
)
from statewise.choice.cohort.joining import join_fits
from statewise.choice.cohort.own_states import find_own_states, with_judgement
from statewise.choice.cohort.trial_states import heldout_predictions
from statewise.choice.states.dwell import dwell_times, expected_moves, transition_shares
from statewise.support.shares import Share


def test_pooled_weights_are_covered_in_cohorts_of_eight():
    rng = np.random.default_rng(0)
    everyone, _ = simulated.cohort(simulated.varied(simulated.typical(), 120, rng), rng, 4)
    everyone = everyone.without_inputs()
    truth, hits = ChoiceGLMHMM(3, n_starts=4).fit_quietly(everyone), []
    for _ in range(40):
        names = rng.choice(everyone.subjects, 8, replace=False)
        design = everyone.subset(np.flatnonzero(np.isin(everyone.subject, names)))
        model = calibration.refitted(truth, design)
        errors = model.standard_errors(design)
        margin = errors.attrs["critical_value"] * errors["weights"].values
        hits.append(abs(model.weights_ - truth.weights_) < margin)
    assert 0.93 < np.mean(hits) < 0.995


def dwell_in_short_sessions(n_subjects, seed):
    """(state, estimate), for states that last 50 and 25 trials, of which a subject sees a few."""
    table = verdict_animals.cohort(verdict_animals.states_of_strategy, seed, n_subjects, 2, 100)
    design, _ = verdicts.as_a_study(table, verdicts.PLAIN | {"transition_inputs": []})
    pooled = ChoiceGLMHMM(2, n_starts=3).fit_quietly(design)
    return simulated.described(design, pooled)[0]["dwell_median"].values


@pytest.mark.filterwarnings("ignore::statewise.FitWarning")  # some subjects never switch
def test_dwell_holds_for_many_subjects_with_few_trials():
    value, low, high = dwell_in_short_sessions(300, seed=0).T
    assert_allclose(value, [50, 25], rtol=0.15)
    assert (low < value).all()
    assert (high < 1.3 * value).all()


def test_dwell_is_the_trials_in_a_state_for_each_exit():
    model = ChoiceGLMHMM.from_parameters(weights=[[-50.0], [50.0]])  # the choice is the state
    y = np.array([0, 0, 0, 1, 1, 0, 1, 1, 1, 1.0])
    data = model._data(np.ones((10, 1)), y, {"lengths": [6, 4]})
    moves = expected_moves(model.parameters_, data)
    assert_allclose(transition_shares(moves), [[2 / 3, 1 / 3], [1 / 5, 4 / 5]])
    assert_allclose(dwell_times(moves), [3, 5])


@pytest.mark.parametrize("tracking", [0, 2])
def test_dwell_times_are_near_the_truth(tracking):
    assert_allclose(calibration.dwell_ratios(tracking, seed=0), 1, atol=0.2)


@pytest.mark.parametrize("kind", ["perseverating", "rule-reversing"])
def test_an_odd_subject_is_not_well_matched(kind):
    assert not calibration.well_matched(kind, seed=0)[-1]


def test_ordinary_subjects_are_well_matched():
    assert calibration.well_matched("ordinary", seed=0).all()


def test_subjects_are_not_herded_to_one_sign_of_an_effect_that_is_not_there():
    assert all(0 < calibration.reward_gap_share(seed) < 1 for seed in range(4))


@pytest.mark.parametrize(("n_shares", "partial_pooling"), [(2, True), (2, False), (30, True)])
def test_sharing_the_fits_among_jobs_changes_no_result(design, n_shares, partial_pooling):
    few, model = design.subset(np.arange(11)), ChoiceGLMHMM(2, n_starts=2)
    folds = Folds(few, 2)
    pooled = fit_pooled(model, few, folds)
    halves = [fit_pooled(model, few, folds, share=Share(n, 2)) for n in (1, 2)]
    assert join_fits(halves).identical(pooled)

    fit = partial(
        cross_validate_subjects, model, few, folds, pooled, partial_pooling=partial_pooling
    )
    shares = [Share(n + 1, n_shares) for n in range(n_shares)]
    joined = join_fits([fit(share=share) for share in shares])
    own = [find_own_states(joined, pooled, few, share=share) for share in shares]
    xr.testing.assert_identical(with_judgement(joined, own), fit())


def test_exported_predictions_are_held_out(design):
    few, model = design.subset(np.arange(11)), ChoiceGLMHMM(2, n_starts=1)
    folds = Folds(few, 3)
    pooled = fit_pooled(model, few, folds)
    own = cross_validate_subjects(model, few, folds, pooled, partial_pooling=True, judge=False)
    predicted, made = heldout_predictions(few, folds, pooled, own).values, few.data.responded
    logs = np.zeros(len(made))
    logs[made] = np.log(predicted[made, few.data.y[made].astype(int)])
    # The last subject has one session, so only the cohort's fit has not seen it.
    assert_allclose(few.data.session_sums(logs), own["heldout"].fillna(pooled["heldout"]))
    first = few.subset(few.sessions_of("simulated-1"))
    in_sample = ChoiceGLMHMM.from_dataset(own, subject="simulated-1").log_likelihood(first)
    assert own["heldout"][:5].sum() < in_sample


@pytest.mark.parametrize("kind", ["sign", "cause", "slow cause"])
def test_dwell_holds_whether_a_recorded_signal_is_a_sign_or_a_cause(kind):
    rng, n = np.random.default_rng(0), 20_000
    x, signal, chance = rng.normal(size=n), rng.normal(size=n), rng.logistic(size=n)
    if kind == "slow cause":
        signal = lfilter([0.2], [1, -0.98], signal)
    state, pull = np.zeros(n, int), 0 if kind == "sign" else 2
    for t in range(1, n):
        state[t] = 7 * state[t - 1] - 3.5 + pull * signal[t] > chance[t]
    columns = {
        "subject": np.arange(n) // 4000,
        "session": np.arange(n) // 500,
        "x": x,
        "pupil": signal + 2 * state if kind == "sign" else signal,
        "choice": np.where(state, 0.3 * x - 2, 3 * x) > rng.logistic(size=n),
    }
    trials = read_trials(pd.DataFrame(columns), {"choices": [0, 1]})
    design = build_design(trials, {"choice_inputs": ["x", "bias"], "transition_inputs": ["pupil"]})
    summary, _ = simulated.described(design, ChoiceGLMHMM(2, n_starts=2).fit(design))
    true = dwell_times(np.histogram2d(state[:-1], state[1:], 2)[0])
    assert_allclose(summary["dwell_median"].sel(estimate="value"), true, rtol=0.2)


def test_the_dwell_of_one_long_session_is_covered():
    assert (
        np.mean([calibration.one_animals_dwell_is_covered(1, seed) for seed in range(20)]) >= 0.88
    )


def test_a_subject_with_a_few_trials_does_not_count_towards_the_median_dwell():
    rng = np.random.default_rng(0)
    design, _ = simulated.cohort([simulated.typical()] * 4, rng, n_sessions=3)
    lengths = np.array([*design.data.lengths[:-1], 495, 5])
    labels = {name: np.append(getattr(design, name), "z") for name in ("subject", "session")}
    cut = replace(design.data, lengths=lengths)
    design = replace(design, data=cut, group=np.full(len(lengths), ""), **labels).without_inputs()
    summary, _ = simulated.described(design, ChoiceGLMHMM(3, n_starts=3).fit(design))
    ordinary = summary["dwell"].drop_sel(subject="z").median("subject")
    assert_allclose(summary["dwell_median"].sel(estimate="value"), ordinary)
