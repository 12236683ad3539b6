import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import log_softmax
from scipy.stats import lognorm

from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Likelihood, predict_choices
from statewise.choice.inference.parameters import MIN_SPREAD, Parameters
from tests import naive

SHAPES = {
    "seed": st.integers(0, 2**32),
    "lengths": st.lists(st.integers(1, 40), min_size=1, max_size=4),
    "K": st.integers(1, 4),
    "C": st.integers(2, 4),
    "M": st.integers(0, 2),
    "pairwise": st.booleans(),
    "timed": st.booleans(),
}


def problem(seed, lengths, K, C, M, pairwise, timed, scale=1.0):
    rng, n = np.random.default_rng(seed), sum(lengths)
    y = np.where(rng.random(n) < 0.2, np.nan, rng.integers(C, size=n))
    times = {}
    if timed:
        gaps = rng.choice([1, 1, 1, np.nan, 0, -1], n)
        times = {"response_time": rng.lognormal(size=n) * gaps, "Z": rng.normal(size=(n, 2))}
    data = ChoiceData.checked(rng.normal(size=(n, 2)), y, rng.normal(size=(n, M)), lengths, **times)
    shapes = (K,), (K, K), (K if pairwise else 1, K, M), (K, C - 1, 2)
    timing = rng.normal(0, 0.5, (K, 1, 3 * timed))
    return Parameters(*(rng.normal(0, scale, shape) for shape in shapes), timing), data


def slowly(parameters, data):
    initial, baseline, V, W, timing = parameters
    logs = naive.log_choices(W, data.X, data.y)
    if timing.size:
        counts = ~np.isnan(data.y) & (data.response_time > 0)
        spread, mean = MIN_SPREAD + np.exp(timing[:, 0, -1]), data.Z[counts] @ timing[:, 0, :-1].T
        logs[counts] += lognorm.logpdf(data.response_time[counts, None], spread, scale=np.exp(mean))
    moves = naive.log_transitions(baseline, V, data.U)
    return naive.over_sessions(naive.in_log_space, log_softmax(initial), moves, logs, data.lengths)


@given(scale=st.sampled_from([0.3, 3, 30, 200, 1e4, 1e9]), **SHAPES)
def test_the_value_is_exact_for_any_finite_parameters(**shape):
    parameters, data = problem(**shape)
    with np.errstate(over="ignore"):
        exact = slowly(parameters, data).log_likelihood
    likelihood = Likelihood(data)
    slack = 1e-13 * (1 + shape["scale"])
    assert likelihood(parameters).value == pytest.approx(exact, rel=1e-12, abs=slack)
    assert likelihood(parameters, rough=True).value == pytest.approx(exact, rel=1e-5, abs=1e-4)


@given(scale=st.sampled_from([1, 300]), **SHAPES)
def test_the_gradient_matches_finite_differences(**shape):
    parameters, data = problem(**shape)
    likelihood, flat = Likelihood(data), parameters.flat()
    differences = [
        likelihood(parameters.unflatten(flat + move)).value
        - likelihood(parameters.unflatten(flat - move)).value
        for move in 1e-5 * np.eye(len(flat))
    ]
    assert_allclose(
        likelihood(parameters).gradient, np.divide(differences, 2e-5), atol=1e-5, rtol=1e-6
    )
    rough = likelihood(parameters, rough=True).gradient
    assert_allclose(rough, likelihood(parameters).gradient, atol=2e-3, rtol=1e-3)


@given(scale=st.sampled_from([1, 300]), **SHAPES)
def test_predictions_mix_the_states_by_their_predicted_probabilities(**shape):
    parameters, data = problem(**shape)
    states, n = slowly(parameters, data).predicted, len(data.y)
    each = [naive.log_choices(parameters.weights, data.X, np.full(n, c)) for c in range(shape["C"])]
    assert_allclose(
        predict_choices(parameters, data), (states * np.exp(each)).sum(axis=2).T, atol=1e-11
    )
