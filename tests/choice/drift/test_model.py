"""The drifting GLM, as users meet it. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit

import statewise as sw
from statewise import DriftingGLM, InputError
from statewise.choice.drift.arguments import read_sessions
from statewise.choice.drift.fitting import prior_around

LENGTHS = [400] * 10


def covariates(seed, n_trials=4_000, width=2):
    noise = np.random.default_rng(seed).normal(size=(n_trials, width - 1))
    return np.column_stack([noise, np.ones(n_trials)])


def drifting(n_choices=2, **changes):
    parameters = {
        "weights": np.outer(np.linspace(1.5, -1.5, n_choices - 1), [1, 0]),
        "lapses": [0.02] * n_choices,
        "spreads": [[0.3, 0.5], [0.5, 0.5], [0.3, 0.3]],
        "time_constants": [30, 1_000, 10, 3],
    }
    return DriftingGLM.from_parameters(**parameters | changes)


def test_without_drift_it_is_a_lapse_glm():
    X = covariates(0, 40_000)
    y = DriftingGLM.from_parameters(weights=[3, 0.5], lapses=[0.1, 0.03]).simulate(X).choices

    def right(p):
        return p[3] + (1 - p[2] - p[3]) * expit(X @ p[:2])

    def loss(p):
        return -np.log(np.where(y, right(p), 1 - right(p))).sum()

    best = minimize(loss, [1, 0, 0.05, 0.05], bounds=[(-9, 9)] * 2 + [(1e-3, 0.4)] * 2)
    assert_allclose(best.x, [3, 0.5, 0.1, 0.03], rtol=0.15)
    still, free = DriftingGLM(drifting=[]).fit(X, y), DriftingGLM().fit(X, y)
    assert_allclose([*still.weights_, *still.lapses_], best.x, rtol=0.01)
    assert_allclose(still.predict_proba(X, y)[:, 1], right(best.x), atol=1e-3)
    assert free.log_likelihood_ == pytest.approx(-best.fun, abs=8)


@pytest.mark.parametrize("n_choices", [2, 3])
def test_a_fit_recovers_the_drift_and_predicts_new_subjects(n_choices):
    true, X = drifting(n_choices), covariates(1, 40_000)
    arrays = {"lengths": [400] * 100, "subjects": np.arange(100) // 5}
    train, test = (true.simulate(X, seed=seed, **arrays).choices for seed in (0, 1))
    train[::11] = np.nan
    model, still = (DriftingGLM(which).fit(X, train, **arrays) for which in (None, []))
    assert (model.converged_, model.warnings_) == (True, [])
    assert_allclose(model.weights_, true.weights_, atol=0.3)
    assert_allclose(*(np.linalg.norm(m.spreads_, axis=0) for m in (model, true)), rtol=0.25)
    fitted, best, fixed = (m.score(X, test, **arrays) for m in (model, true, still))
    assert fitted - fixed > 0.95 * (best - fixed) > 0.01


@pytest.mark.parametrize("n_choices", [2, 3])
def test_simulated_paths_lie_within_their_bands(n_choices):
    true, shares = drifting(n_choices), []
    for seed in range(12):
        X = covariates(seed)
        y, weights, _ = true.simulate(X, lengths=LENGTHS, seed=seed)
        models = true, DriftingGLM().fit(X, y, lengths=LENGTHS)
        bands = [model.weight_paths(X, y, lengths=LENGTHS) for model in models]
        shares.append([((b["low"] < weights) & (weights < b["high"])).mean() for b in bands])
    known, fitted = np.mean(shares, axis=0)
    assert 0.93 < known < 0.975
    assert 0.925 < fitted < 0.975


def test_a_path_follows_a_step_and_a_ramp():
    X, now = covariates(2), np.linspace(0, 1, 4_000)
    weights = np.column_stack([3 * now, np.where(now < 0.45, 1, -1)])
    y = np.random.default_rng(0).random(4_000) < expit((weights * X).sum(axis=1))
    paths = DriftingGLM().fit(X, y, lengths=LENGTHS).weight_paths(X, y, lengths=LENGTHS)
    assert abs(paths["weight"] - weights).mean() < 0.25
    assert ((paths["low"] < weights) & (weights < paths["high"])).mean() > 0.9


def test_the_fast_part_can_be_left_out():
    model, X = drifting(spreads=[[0, 1], [0.5, 0], [0, 0]]), covariates(8)
    y = model.simulate(X).choices
    whole, slow = (model.weight_paths(X, y, fast=fast).to_dataarray() for fast in (True, False))
    assert_allclose(slow[..., 0], whole[..., 0])
    assert_allclose(slow[..., 1], 0)
    assert whole[0, :, 1].std() > 0.5


def test_simulated_drift_has_its_spreads_and_time_constants():
    model = drifting(3, spreads=[[1, 0], [0, 0], [0, 2]], time_constants=[5, 1, 1, 2])
    weights = model.simulate(covariates(0, 100_000), lengths=[20] * 5_000).weights
    fast, daily = (weights - model.weights_)[:, 1].T.reshape(2, 5_000, 20)
    assert_allclose([fast.std(), daily.std()], [1, 2], rtol=0.05)
    assert_allclose(np.mean(fast[:, 5:] * fast[:, :-5]), np.exp(-1), atol=0.03)
    assert_allclose(np.mean(fast[1:, 0] * fast[:-1, -1]), 0, atol=0.05)
    assert_allclose(np.ptp(daily, axis=1), 0)
    assert_allclose(np.corrcoef(daily[2:, 0], daily[:-2, 0])[0, 1], np.exp(-1), atol=0.05)


def test_masked_choices_reach_neither_the_fit_nor_their_predictions():
    X, masked = covariates(3), np.arange(4_000) % 5 == 0
    y = drifting().simulate(X, lengths=LENGTHS).choices
    predictions = [
        DriftingGLM()
        .fit(X, choices, lengths=LENGTHS, masked=masked)
        .predict_masked(X, choices, lengths=LENGTHS, masked=masked)
        for choices in (y, np.where(masked, 1 - y, y))
    ]
    assert_array_equal(*predictions)


def test_a_design_gives_labelled_paths_and_a_closed_loop(design, cohort, tmp_path):
    fitted = DriftingGLM(["bias", "stimulus"]).fit(design)
    fitted.save(tmp_path / "fit.nc")
    model = sw.load(tmp_path / "fit.nc")
    paths = model.weight_paths(cohort)
    assert_allclose(paths["high"], fitted.weight_paths(design)["high"])
    assert paths["covariate"].values.tolist() == ["stimulus", "bias"]
    assert_array_equal(paths["subject"], design.subject.repeat(design.data.lengths))
    arrays = {"lengths": design.data.lengths, "subjects": design.subject}
    assert model.score(design.data.X, design.data.y, **arrays) == model.score(design)

    drawn = model.simulate(design, seed=1)
    assert_array_equal(np.isnan(drawn.choices), np.isnan(design.data.y))
    assert_allclose(drawn.design.data.X, drawn.design.computed_by(design.recipe).data.X)
    assert not np.allclose(drawn.design.data.X, design.data.X)
    assert model.weight_paths(drawn.design).attrs["simulated"]


def test_a_narrow_prior_holds_a_fit_near_another():
    X, other = covariates(7), drifting(weights=[3, 1]).parameters_
    y = drifting().simulate(X).choices
    assert_allclose(DriftingGLM().fit(X, y, prior=prior_around(other, 1e-3)).weights_, [3, 1], 0.01)


def test_of_many_covariates_the_stimulus_and_the_bias_drift():
    X = pd.DataFrame(covariates(4, width=12), columns=list("abcdefghijkl"))
    y = drifting().simulate(X[["a", "l"]]).choices
    assert DriftingGLM().fit(X, y).weight_paths(X, y)["covariate"].values.tolist() == ["a", "l"]


@pytest.mark.parametrize("settings", [{"drifting": []}, {"across_sessions": False}])
def test_a_fit_outlasts_changed_settings_and_serves_as_a_start(settings, tmp_path):
    X = covariates(5)
    y = drifting().simulate(X, lengths=LENGTHS).choices
    first = DriftingGLM(**settings).fit(X, y, lengths=LENGTHS)
    first.set_params(drifting=None, across_sessions=True).save(tmp_path / "fit.nc")
    loaded = sw.load(tmp_path / "fit.nc")
    assert loaded.log_likelihood(X, y, lengths=LENGTHS) == pytest.approx(first.log_likelihood_)
    warm, fresh = (DriftingGLM().fit(X, y, lengths=LENGTHS, start=s) for s in (loaded, None))
    assert warm.log_likelihood_ == pytest.approx(fresh.log_likelihood_, abs=1.5)


@pytest.mark.parametrize("scale", [1.0, 1e6])
@pytest.mark.parametrize("n_trials", [6, 2_000])
def test_separable_choices_give_a_warning_and_finite_numbers(scale, n_trials):
    X = np.sign(covariates(6, n_trials)) * [scale, 1]
    with pytest.warns(sw.FitWarning, match="separable"):
        model = DriftingGLM().fit(X, X[:, 0] > 0)
    assert np.isfinite(model.weight_paths(X, X[:, 0] > 0).to_dataarray()).all()
    assert np.isfinite(model.score(X, X[:, 0] < 0))


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"drifting": "bias"}, {}, "drifting must be a list"),
        ({"drifting": [0, "X[1]"]}, {}, "drifting must be a list"),
        ({"drifting": [True]}, {}, "drifting must be a list"),
        ({"drifting": ["X[2]"]}, {}, "no covariate 'X.2.'"),
        ({"drifting": [-1]}, {}, "no covariate -1"),
        ({}, {"subjects": ["a"] * 30}, "one label for each of the 3 sessions"),
        ({}, {"subjects": ["a", "b", "a"]}, "subject 'a' are not together"),
        ({}, {"masked": [0, 1]}, "masked must hold True or False"),
        ({}, {"masked": np.ones(30, bool)}, "no response"),
        ({}, {"y": np.arange(30) % 2 + 1}, "must number its choices"),
        ({}, {"start": DriftingGLM()}, "start is not fitted"),
        ({}, {"start": DriftingGLM.from_parameters(weights=[1])}, "X has 2 columns"),
    ],
)
def test_bad_input_is_named(settings, arguments, message):
    data = {"X": covariates(0, 30), "y": np.arange(30) % 2, "lengths": [10] * 3}
    with pytest.raises(InputError, match=message):
        DriftingGLM(**settings).fit(**data | arguments)


@pytest.mark.parametrize(
    "change",
    [
        {"lapses": [0.5, 0.5]},
        {"lapses": [0.1]},
        {"spreads": [1, 1]},
        {"spreads": -np.ones((3, 2))},
        {"time_constants": [1, 1, 0, 1]},
        {"weights": [1, np.nan]},
    ],
)
def test_bad_parameters_are_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        drifting(**change)


@pytest.mark.parametrize("missing", [None, np.nan])
def test_a_session_with_no_subject_is_refused(missing):
    X, y = np.ones((20, 1)), np.arange(20) % 2
    with pytest.raises(InputError, match="no label for session 1"):
        DriftingGLM().fit(X, y, lengths=[10, 10], subjects=["a", missing])


def test_the_predicted_drift_rests_on_earlier_trials():
    model = DriftingGLM.from_parameters(weights=[0], spreads=[[1], [0.5], [0.5]])
    X = np.ones((100, 1))
    y = model.simulate(X).choices
    filtered = model._filter(read_sessions(X, y, {}, model))
    drift = filtered.predicted_drift().sum(axis=2).ravel()
    assert drift[0] == 0
    np.testing.assert_array_equal(np.sign(drift), np.sign(filtered.probabilities()[:, 1] - 0.5))
