"""The kernels, against their slow twins and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import DriftingGLM
from statewise.choice.drift.arguments import read_sessions
from statewise.choice.drift.fitting import LogPosterior, prior_around
from tests.choice.drift import naive

ARRAYS = {"lengths": [40, 1, 37, 30], "subjects": ["a", "a", "a", "b"]}
# Six drifting covariates take more than one vector of lanes.
SHAPES = [(2, 2, True), (2, 6, True), (2, 2, False), (3, 2, True)]
every_shape = pytest.mark.parametrize(("n_choices", "n_drifting", "across_sessions"), SHAPES)


def random_case(n_choices, n_drifting, across_sessions, spread=1.0):
    rng, n = np.random.default_rng(n_drifting), sum(ARRAYS["lengths"])
    model = DriftingGLM.from_parameters(
        weights=rng.normal(size=(n_choices - 1, n_drifting + 1)),
        lapses=rng.uniform(0.01, 0.1, n_choices),
        spreads=np.insert(spread * rng.uniform(0.2, 1, (3, n_drifting)), 1, 0, axis=1),
        time_constants=[5, 60, 2, 3],
        across_sessions=across_sessions,
    )
    y = np.where(rng.random(n) < 0.15, np.nan, rng.integers(n_choices, size=n))
    return model, rng.normal(size=(n, n_drifting + 1)), y


@every_shape
def test_the_filter_matches_its_twin(n_choices, n_drifting, across_sessions):
    model, X, y = random_case(n_choices, n_drifting, across_sessions)
    expected = naive.run_filter(model, X, y, **ARRAYS)[0]
    assert_allclose(model.predict_proba(X, y, **ARRAYS), expected, atol=1e-6)
    chosen = np.where(np.isnan(y), 1, expected[np.arange(len(y)), np.nan_to_num(y).astype(int)])
    sums = np.add.reduceat(np.log(chosen), [0, 40, 41, 78])
    assert_allclose(model.session_log_likelihoods(X, y, **ARRAYS), sums, atol=1e-5)


@pytest.mark.parametrize("n_drifting", [2, 6])
def test_the_smoother_matches_its_twin(n_drifting):
    model, X, y = random_case(2, n_drifting, True)
    masked = np.arange(len(y)) % 4 == 0
    expected = naive.smoothed_predictions(model, X, np.where(masked, np.nan, y), **ARRAYS)
    assert_allclose(
        model.predict_masked(X, y, masked=masked, **ARRAYS), expected[masked], atol=1e-6
    )


def assert_exact_gradient(model, X, y):
    at = model.parameters_
    objective = LogPosterior(read_sessions(X, y, ARRAYS, model), at, prior_around(at, 4.0))
    steps = 1e-6 * np.eye(len(flat := at.flat()))
    expected = [(objective(flat + e).value - objective(flat - e).value) / 2e-6 for e in steps]
    assert_allclose(objective(flat).gradient, expected, atol=1e-5, rtol=1e-5)


@every_shape
def test_the_gradient_matches_finite_differences(n_choices, n_drifting, across_sessions):
    assert_exact_gradient(*random_case(n_choices, n_drifting, across_sessions))


def test_variances_stay_positive_when_one_of_many_choices_is_far_less_known():
    """The last choice is ruled out until trial 70, so nothing is learned of its drift."""
    model = DriftingGLM.from_parameters(
        weights=[[0, 0]] * 6 + [[5, -500]],
        lapses=[1e-4] * 8,
        spreads=[[0.1, 0], [0.1, 0], [10, 0]],
        time_constants=[5, 60, 2, 1e6],
    )
    trial = np.arange(108)
    X, y = np.column_stack([np.ones(108), trial < 70]), np.where(trial < 70, trial % 7, trial % 8)
    expected = naive.run_filter(model, X, y, **ARRAYS)[0]
    assert_allclose(model.predict_proba(X, y, **ARRAYS), expected, atol=1e-4)
    assert_exact_gradient(model, X, y)


@every_shape
def test_a_choice_changes_only_its_subjects_later_predictions(
    n_choices, n_drifting, across_sessions
):
    model, X, y = random_case(n_choices, n_drifting, across_sessions)
    for t in (0, 31, 32, 38):
        before, after = (
            model.predict_proba(X, np.where(np.arange(len(y)) == t, choice, y), **ARRAYS)
            for choice in (0, 1)
        )
        changed = np.flatnonzero((before != after).any(axis=1))
        assert_array_equal(changed, np.arange(t + 1, 78 if across_sessions else 40))
