import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

from statewise.hmm.inference import Inference
from statewise.hmm.sampling import sample_states
from statewise.hmm.simd import layout
from statewise.hmm.transitions import Chain
from tests import naive


def problem(seed, lengths, n_states, n_inputs, pairwise=False, scale=1.0, stay=0.0):
    rng, n, K = np.random.default_rng(seed), sum(lengths), n_states
    initial, baseline = rng.normal(0, scale, K), rng.normal(0, scale, (K, K)) + stay * np.eye(K)
    weights = rng.normal(0, scale, (K if pairwise else 1, K, n_inputs))
    inputs, logs = rng.normal(size=(n, n_inputs)), rng.normal(0, scale, (n, K))
    chain = Chain(initial, baseline, weights)
    fast = Inference.from_log_likelihoods(chain, logs, np.array(lengths), inputs)
    return fast, (
        log_softmax(initial),
        naive.log_transitions(baseline, weights, inputs),
        logs,
        lengths,
    )


def assert_exact(fast, exact, atol=1e-10):
    assert fast.log_likelihood() == pytest.approx(exact.log_likelihood, rel=1e-12, abs=1e-12)
    assert fast.log_evidence().sum() == pytest.approx(exact.log_likelihood, rel=1e-12, abs=1e-12)
    for kind in ("predicted", "filtered", "smoothed"):
        assert_allclose(fast.states(kind), getattr(exact, kind), atol=atol, rtol=0)
    assert_allclose(fast.expectations().moves, exact.moves, atol=atol, rtol=atol)
    assert_allclose(fast.occupancy(), exact.smoothed.mean(axis=0), atol=atol)
    assert_array_equal(fast.viterbi(), exact.path)


SHAPES = {"seed": st.integers(0, 2**32), "n_inputs": st.integers(0, 3), "pairwise": st.booleans()}


@given(
    lengths=st.lists(st.integers(1, 5), min_size=1, max_size=6),
    n_states=st.integers(1, 3),
    **SHAPES,
)
def test_short_sequences_match_path_enumeration(**shape):
    fast, terms = problem(**shape)
    assert_exact(fast, naive.over_sessions(naive.by_enumeration, *terms))


@given(
    lengths=st.lists(st.integers(1, 120), min_size=1, max_size=5),
    n_states=st.integers(1, 6),
    scale=st.sampled_from([0.1, 1, 20, 60, 300, 5000]),
    **SHAPES,
)
def test_any_finite_parameters_match_log_space(**shape):
    fast, terms = problem(**shape)
    assert_exact(fast, naive.over_sessions(naive.in_log_space, *terms), atol=1e-8)


@pytest.mark.parametrize("lengths", [[1, 2, 90, 5000], [3000], [1] * 70])
def test_ragged_sessions_over_several_blocks(lengths, monkeypatch):
    monkeypatch.setattr(layout, "BLOCK_ROWS", 64)
    fast, terms = problem(0, lengths, 3, 2, stay=4)
    assert_exact(fast, naive.over_sessions(naive.in_log_space, *terms))


@pytest.mark.parametrize("stay", [40, 2000])
def test_a_chain_that_never_forgets_is_exact_across_the_lanes(stay):
    fast, terms = problem(1, [800], 3, 1, scale=0.05, stay=stay)
    assert_exact(fast, naive.over_sessions(naive.in_log_space, *terms))


def test_a_state_that_underflows_can_come_back():
    logs = np.array([[0.0, -900.0], [-1000.0, 0.0]])
    chain = Chain(np.zeros(2), np.where(np.eye(2), 0, -np.inf))
    fast = Inference.from_log_likelihoods(chain, logs, np.array([2]))
    assert fast.log_likelihood() == pytest.approx(-900 + np.log(0.5), rel=1e-15)
    assert_allclose(fast.states("smoothed"), [[0, 1], [0, 1]], atol=1e-40)


def test_impossible_data_have_no_likelihood():
    chain = Chain(np.array([0, -np.inf]), np.zeros((2, 2)))
    fast = Inference.from_log_likelihoods(chain, np.array([[-np.inf, 0.0]]), np.array([1]))
    assert fast.log_likelihood() == -np.inf


def test_sampled_paths_follow_the_chain():
    fast, (log_initial, log_moves, _, lengths) = problem(2, [2] * 40_000, 3, 2, pairwise=True)
    rng, inputs = np.random.default_rng(0), fast.arrays["inputs"]
    first, second = sample_states(fast.chain, np.array(lengths), rng, inputs).reshape(-1, 2).T
    assert_allclose(np.bincount(first) / len(first), np.exp(log_initial), atol=0.01)
    surprise = np.eye(3)[second] - np.exp(log_moves[1::2][np.arange(len(first)), first])
    assert np.abs(surprise.T @ np.c_[inputs[1::2], np.eye(3)[first]] / len(first)).max() < 0.01
