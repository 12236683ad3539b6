import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import ChoiceGLMHMM, FitWarning
from statewise.choice.fitting import starts
from tests.choice.conftest import TRUTH, simulated_mouse

quietly = pytest.mark.filterwarnings("ignore::statewise.FitWarning")


def flat(model):
    return model.parameters_.flat()


def test_known_parameters_are_recovered_with_their_signs(mouse):
    X, y, rest = mouse
    model = ChoiceGLMHMM(2).fit(X, y, **rest)
    assert model.state_names_ == ["Engaged", "Biased-0"]
    assert_allclose(model.weights_, TRUTH["weights"], atol=0.4)
    assert_allclose(model.baseline_, TRUTH["baseline"], atol=0.3)
    # The states' transition weights start at 0, and truly differ by 2.
    assert model.transition_weights_[0] - model.transition_weights_[1] == pytest.approx(2, abs=0.3)


def test_three_choices_and_pairwise_weights_are_recovered():
    rng = np.random.default_rng(0)
    X, U = np.c_[rng.normal(size=(30_000, 2)), np.ones(30_000)], rng.normal(size=(30_000, 1))
    truth = ChoiceGLMHMM.from_parameters(
        weights=[[[3, 0, 0], [0, 3, 0]], [[0.3, 0, -1], [0, 0.3, 1.5]]],
        baseline=[[1.5, -1.5], [-1.5, 1.5]],
        transition_weights=[[[0.8], [-0.8]], [[-0.5], [0.5]]],
    )
    model = ChoiceGLMHMM(2, pairwise=True, n_starts=3).fit(X, truth.simulate(X, U=U).choices, U=U)
    assert_allclose(model.weights_, truth.weights_, atol=0.25)
    assert_allclose(model.transition_weights_, truth.transition_weights_, atol=0.15)


def test_intervals_cover_the_truth_95_times_in_100():
    truth, covered = ChoiceGLMHMM.from_parameters(**TRUTH), []
    for seed in range(120):
        X, y, rest = simulated_mouse(seed, 40, 150)
        model = ChoiceGLMHMM(2, n_starts=1).fit(X, y, start=truth, **rest)
        errors = model.standard_errors(X, y, **rest)
        miss = model.parameters_.centred().flat() - truth.parameters_.centred().flat()
        covered.append(np.abs(miss) < 1.96 * model.errors_.flat())
    assert errors["weights"].dims == ("state", "covariate")
    assert 0.93 < np.mean(covered) < 0.97
    assert np.mean(covered, axis=0).min() > 0.87


def test_a_missing_choice_influences_no_parameter(mouse):
    X, y, rest = mouse
    y = np.where(np.arange(len(y)) % 7, y, np.nan)
    other = np.where(np.isnan(y)[:, None], 9.0, X)
    model = ChoiceGLMHMM(2, n_starts=2).fit(X, y, **rest)
    assert_allclose(flat(model), flat(ChoiceGLMHMM(2, n_starts=2).fit(other, y, **rest)), atol=1e-8)
    masked = np.ma.masked_array(np.nan_to_num(y), np.isnan(y))
    assert model.log_likelihood(X, masked, **rest) == pytest.approx(model.log_likelihood_)
    assert model.log_likelihood(X, y * np.nan, **rest) == pytest.approx(0, abs=1e-10)
    assert_allclose(model.posterior(X, y, **rest).sum(axis=1), 1)


@quietly
@pytest.mark.parametrize("n_inputs", [0, 1, 30])
def test_any_number_of_states_works_with_any_number_of_inputs(n_inputs):
    X, y, _ = simulated_mouse(1, 2, 100)
    U = np.random.default_rng(0).normal(size=(200, n_inputs))
    for K in range(1, 11):
        model = ChoiceGLMHMM(K, n_starts=1, max_passes=25).fit(X, y, U=U)
        assert model.transition_weights_.shape == (K, n_inputs)
        assert model.log_likelihood_ > 200 * np.log(0.5)


def test_inputs_times_1000_reach_the_same_optimum(mouse):
    X, y, rest = mouse
    plain = ChoiceGLMHMM(2, prior_sd=1000, n_starts=2).fit(X, y, **rest)
    large = rest | {"U": 1000 * rest["U"]}
    for start in (None, plain):
        model = ChoiceGLMHMM(2, prior_sd=1000, n_starts=2).fit(1000 * X, y, start=start, **large)
        assert np.isfinite(flat(model)).all()
        assert model.log_likelihood_ > -0.69 * len(y)
        assert start or model.log_likelihood_ == pytest.approx(plain.log_likelihood_, abs=0.01)


@quietly
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X, y, U: (np.c_[X, X[:, 0]], y, U, 2), r"X\[0\], X\[2\] are constant, duplicated"),
        (lambda X, y, U: (X, y, np.c_[U, X[:, 1]], 2), r"U\[1\] are constant"),
        (lambda X, y, U: (X, y, U + 1000, 2), r"U\[0\] are tiny or far from 0"),
        (lambda X, y, U: (X, X[:, 0] > 0, U, 2), "perfectly separable"),
        (
            lambda X, y, U: (X, np.random.default_rng(0).logistic(X[:, 0]) > 0, U, 5),
            "no better than one",
        ),
    ],
)
def test_an_unidentified_fit_is_finite_and_names_the_cause(mouse, change, cause):
    X, y, U, K = change(*mouse[:2], mouse[2]["U"])
    with pytest.warns(FitWarning, match=cause):
        model = ChoiceGLMHMM(K, n_starts=2).fit(X, y, U=U, lengths=mouse[2]["lengths"])
    assert np.isfinite(flat(model)).all()


def test_every_start_is_recorded_and_a_cut_off_fit_says_so(mouse):
    X, y, rest = mouse
    model = ChoiceGLMHMM(2, n_starts=6).fit(X, y, **rest)
    assert [start.stop for start in model.starts_] == ["converged"] + ["joined"] * 5
    assert model.best_.gradient_norm < 0.5
    with pytest.warns(FitWarning, match="did not converge .pass limit"):
        short = ChoiceGLMHMM(2, n_starts=1, max_passes=3).fit(X, y, **rest)
    assert not short.converged_
    assert short.best_.gradient_norm > 10


@quietly
def test_threads_change_nothing_and_seeds_keep_the_order(design, monkeypatch):
    monkeypatch.setattr(starts, "_FIRST_SAMPLE", 1000)
    monkeypatch.setattr(starts, "_TRIALS_A_PARAMETER", 1)
    one, two = (ChoiceGLMHMM(3, n_starts=8, n_jobs=n).fit(design) for n in (1, 2))
    assert_array_equal(flat(one), flat(two))
    assert one.starts_ == two.starts_
    other = ChoiceGLMHMM(3, n_starts=8, seed=1).fit(design)
    assert_allclose(other.weights_, one.weights_, atol=0.05)


@quietly
@pytest.mark.parametrize(
    "setting",
    [
        {"prior_sd": 0.3},
        {"weight_prior_sd": 0.3},
        {"transition_prior_sd": 0.05},
        {"n_starts": 3},
        {"seed": 1},
        {"method": "em"},
        {"pairwise": True},
        {"tolerance": 5.0},
        {"max_passes": 4},
    ],
)
def test_every_setting_changes_the_fit(mouse, setting):
    X, y, rest = mouse
    usual, changed = (
        ChoiceGLMHMM(2, **{"n_starts": 1} | s).fit(X, y, **rest) for s in ({}, setting)
    )
    assert usual.starts_ != changed.starts_
    if any("prior" in key for key in setting):
        part = "transition_weights_" if "transition_prior_sd" in setting else "weights_"
        assert np.abs(getattr(changed, part)).max() < 0.9 * np.abs(getattr(usual, part)).max()


def test_em_and_quasi_newton_agree_with_response_times(mouse):
    X, _, rest = mouse
    timing = {"response_time_weights": [[-1.0], [0.0]], "response_time_spread": [0.3, 0.6]}
    truth = ChoiceGLMHMM.from_parameters(**TRUTH, **timing)
    y, _, times, _ = truth.simulate(X, **rest)
    models = [
        ChoiceGLMHMM(2, n_starts=1, method=method).fit(X, y, response_time=times, **rest)
        for method in ("quasi-newton", "em")
    ]
    assert models[0].best_.log_posterior == pytest.approx(models[1].best_.log_posterior, abs=0.05)
    assert_allclose(models[1].response_time_spread_, timing["response_time_spread"], atol=0.03)
