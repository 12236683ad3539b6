from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from statewise import SpikeGLMHMM, load
from statewise.errors import FitWarning, InputError
from statewise.spikes.design.binning import bin_recording, from_counts
from statewise.spikes.example_recording import simulate_recording
from statewise.spikes.fitted import PAPER_MODEL
from statewise.spikes.fitting.kernel import HESSIAN, VALUE
from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.spikes.fitting.ridge import PENALTIES, _held_out_bins, choose_penalties
from statewise.spikes.fitting.solver import TrustRegion
from tests.spikes import naive
from tests.spikes.conftest import CUE


@pytest.fixture(scope="module")
def model(design):
    return SpikeGLMHMM(2).fit(design)


@pytest.mark.filterwarnings("ignore:No event falls")
@given(
    lengths=st.lists(st.sampled_from([1, 2, 15, 16, 17, 33, 150]), min_size=1, max_size=4),
    n_states=st.integers(1, 5),
    rate=st.sampled_from([0.01, 0.2, 5]),
    keep=st.integers(1, 7),
    flags=st.tuples(st.booleans(), st.booleans()),
    seed=st.integers(0, 99),
)
def test_the_kernel_matches_dense_matrices(lengths, n_states, rate, keep, flags, seed):
    rng, lengths = np.random.default_rng(seed), [*lengths, 200]
    T = sum(lengths)
    design = from_counts(
        rng.poisson(rate, (T, 2)),
        {"cue": rng.random(T) < 0.01, "always": np.arange(T) == 0},
        lengths,
        bin_width=0.05,
        scalars={"trial": 1e9 + np.arange(len(lengths))},
        basis={"keep": keep},
        history=flags[0],
        continuous=flags[1],
    )
    design = replace(design, scored=(np.arange(T) // 40) % 4 != 1)
    population, D = NeuronGLMs(design, np.arange(2)), len(design.regressors)
    weights, posterior = rng.normal(0, 0.05, (2, n_states, D)), rng.random((T, n_states))
    posterior[: rng.integers(T), 0] = 0
    expected = naive.log_emissions(design, weights)
    np.testing.assert_allclose(population.log_likelihoods(weights), expected, rtol=1e-5, atol=1e-6)

    Z, y = naive.standardised(design, 1), design.counts.toarray()[:, 1]
    eta, share = Z @ weights[1, 0] * design.scored, posterior[:, 0] * design.scored
    dense = np.vstack(
        [Z.T @ (share * (np.exp(eta) - y)), Z.T @ (Z * (share * np.exp(eta))[:, None])]
    )
    for version in (population, population.rough):
        out = np.empty((2, n_states, 1 + D, D))
        loss = version.loss(version.weigh(posterior), weights, np.full((2, n_states), HESSIAN), out)
        assert loss[1, 0] == pytest.approx(share @ (np.exp(eta) - y * eta), rel=1e-4, abs=1e-4)
        np.testing.assert_allclose(out[1, 0], dense, atol=1e-4 * (1 + np.abs(dense).max()))
        alone = version.loss(version.weigh(posterior), weights, np.full((2, n_states), VALUE))
        np.testing.assert_allclose(alone, loss, rtol=1e-5, atol=1e-4)
        total = version.expected_totals(posterior, weights)[1, 0]
        assert total == pytest.approx(share @ np.exp(eta), rel=1e-4)


def test_log_likelihood_and_a_full_m_step_match_the_obvious_code(design):
    model = SpikeGLMHMM(2, **PAPER_MODEL).fit(design)
    assert model.log_likelihood(design) == pytest.approx(
        naive.log_likelihood(design, *model.parameters_), rel=1e-11
    )
    with pytest.warns(FitWarning, match="did not converge in 1 iterations"):
        new = SpikeGLMHMM(2, penalty=3.0, max_iterations=1, full_m_step=True, **PAPER_MODEL).fit(
            design, start=model
        )
    Z, y = naive.standardised(design, 0), design.counts.toarray()[:, 0]
    for state, posterior in enumerate(model.posterior(design).T):
        np.testing.assert_allclose(
            new.weights_[0, state], naive.ridge_regression(Z, y, posterior, 3.0), atol=1e-3
        )


def test_the_chosen_penalty_has_the_least_held_out_loss(design):
    chosen = choose_penalties(NeuronGLMs(design, np.arange(2)), 5, np.random.default_rng(0))
    folds = _held_out_bins(design, 5, np.random.default_rng(0)).T
    assert all(len(set(trial)) == 1 for fold in folds for trial in fold.reshape(10, -1))
    for neuron, penalty in enumerate(chosen):
        Z, y = naive.standardised(design, neuron), design.counts.toarray()[:, neuron]
        losses = np.zeros(len(PENALTIES))
        for fold in folds:
            etas = np.array(
                [Z[fold] @ naive.ridge_regression(Z, y, 1.0 * ~fold, rho) for rho in PENALTIES]
            )
            losses += (np.exp(etas) - y[fold] * etas).sum(axis=1)
        assert losses[penalty == PENALTIES][0] < losses.min() + 0.2 < losses.max()


def test_known_states_and_kernels_are_recovered():
    recording, truth = simulate_recording(
        {"neurons": 20, "trials": 300, "trial_duration": 6, "states": 3}
    )
    design = bin_recording(recording, CUE)
    model = SpikeGLMHMM(3, n_starts=2, **PAPER_MODEL).fit(design)
    path = model.viterbi(design)
    order = [np.bincount(path[truth.states == state]).argmax() for state in range(3)]
    oracle = SpikeGLMHMM.from_parameters(
        design, weights=truth.weights, transitions=truth.transitions, standardised=False
    )
    best = np.mean(oracle.viterbi(design) == truth.states)
    assert np.mean(np.take(order, truth.states) == path) > best - 0.015 > 0.85
    np.testing.assert_allclose(
        model.transitions_[np.ix_(order, order)], truth.transitions, atol=0.005
    )
    found, true = (
        w[..., 1:6] @ design.basis.T for w in (model.raw_weights_[:, order], truth.weights)
    )
    assert np.corrcoef(found.ravel(), true.ravel())[0, 1] > 0.9
    assert np.polyfit(true.ravel(), found.ravel(), 1)[0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    "options", [{}, {"accelerate": False}, {"start_noise": 5}, {"penalty": 0}, {"tolerance": 0}]
)
def test_the_objective_never_falls(design, options):
    model = SpikeGLMHMM(2, n_starts=1, **options).fit(design)
    assert (np.diff(model.trace_[:, 1]) >= 0).all()
    assert model.stop_reason_ == "converged"
    own, rho, pull = model.weights_[..., 1:], model.penalty_[:, None, None], model.state_penalty
    penalty = (own.mean(axis=1) ** 2 * rho[:, 0] * 2 * pull / (rho[:, 0] + 2 * pull)).sum()
    penalty += 2 * np.log1p(pull * own.var(axis=1)).sum()
    penalty += 2 * ((0.02 * rho[:, 0] + 0.1) * model.drift_weights_**2).sum()
    model.ceiling_ *= 1e6  # a fit has none
    assert model.trace_[-1, 1] == pytest.approx(model.log_likelihood(design) - penalty, rel=1e-12)


@pytest.mark.filterwarnings("ignore::statewise.errors.FitWarning")
@pytest.mark.parametrize(
    "option",
    [
        {"seed": 1},
        {"min_rate": 7},
        {"penalty": 1.0},
        {"penalty_folds": 2},
        {"n_starts": 1},
        {"start_noise": 0.1},
        {"tolerance": 0.01},
        {"max_iterations": 2},
        {"full_m_step": True},
        {"accelerate": False},
        {"distribution": "poisson"},
        {"history": "linear"},
        {"drift": False},
        {"state_penalty": None},
        {"states_differ_in": "rates"},
    ],
)
def test_every_setting_changes_the_fit(design, model, option):
    other = SpikeGLMHMM(2, **option).fit(design)
    assert other.start_objectives_.tolist() != model.start_objectives_.tolist()


def test_threads_and_files_change_nothing(design, model, tmp_path):
    threaded = SpikeGLMHMM(2, n_jobs=3).fit(design)
    np.testing.assert_array_equal(threaded.weights_, model.weights_)
    np.testing.assert_array_equal(threaded.predict(design), model.predict(design))
    model.save(tmp_path / "fit.nc")
    loaded = load(tmp_path / "fit.nc")
    assert loaded.log_likelihood(design) == model.log_likelihood(design)
    assert (loaded.stop_reason_, loaded.settings()) == (model.stop_reason_, model.settings())
    assert model.occupancy_[0] >= model.occupancy_[1]


@pytest.mark.filterwarnings("ignore::statewise.errors.FitWarning")
@pytest.mark.parametrize("penalty", ["cv", 0])
def test_degenerate_neurons_and_regressors_stay_finite(design, penalty):
    counts = np.column_stack(
        [design.counts.toarray(), np.zeros(design.n_bins), np.arange(design.n_bins) == 700]
    )
    cue = np.arange(design.n_bins) % 160 == 20
    scalars = {"constant": np.ones(10), "huge": 1e25 * np.arange(10)}
    hard = from_counts(
        counts, {"cue": cue, "copy": cue}, design.lengths, bin_width=0.05, scalars=scalars
    )
    model = SpikeGLMHMM(5, n_starts=1, min_rate=0, penalty=penalty, max_iterations=40).fit(hard)
    assert model.neurons_ == ("0", "1", "2", "3", "4", "5", "7")
    assert np.isfinite(model.weights_).all()
    assert np.isfinite(model.posterior(hard)).all()
    assert model.log_likelihood(hard) > model.null_log_likelihood(hard)


def test_predictions_use_earlier_spikes_only(design, model):
    spikes = design.spikes.tolil()
    spikes[design.spike_rows[100], :] = 9
    changed = replace(design, spikes=spikes.tocsc())
    before, after = model.predict(design), model.predict(changed)
    np.testing.assert_allclose(before[:101], after[:101], rtol=1e-12)
    assert not np.allclose(before[101], after[101])
    assert not np.allclose(model.filtered_states(design)[100], model.filtered_states(changed)[100])
    np.testing.assert_allclose(before.sum(axis=0), design.totals(), rtol=0.05)


def test_predictions_match_dense_matrices_also_in_unscored_bins(design, model):
    design = replace(design, scored=np.arange(design.n_bins) % 100 < 60)
    states = model.predicted_states(design)
    for neuron, predicted in enumerate(model.predict(design).T):
        X, drift = design.matrix(neuron), model.drift_at(design.times)[:, [neuron]]
        X[:, design.history_columns] = np.log1p(
            X[:, design.history_columns] / model.history_scale_[neuron]
        )
        rates = np.exp(X @ model.raw_weights_[neuron].T + drift)
        np.testing.assert_allclose(predicted, (states * rates).sum(axis=1), rtol=1e-10)


def test_a_rejected_step_does_not_compute_the_same_hessian_again(design, monkeypatch):
    population, points = NeuronGLMs(design, np.arange(1)), []

    def spy(posterior, weights, orders, derivatives):
        points.append((orders.item(), weights.tobytes()))
        return NeuronGLMs.loss(population, posterior, weights, orders, derivatives)

    monkeypatch.setattr(population, "loss", spy)
    solver, start = TrustRegion(population, 1, np.ones(1)), np.zeros((1, 1, 16))
    start[..., 0] = -100  # so far below that the radius grows until a step overshoots
    solver.begin(np.ones((design.n_bins, 1)), start)
    found = solver.minimise(1e-9)
    hessians = [weights for order, weights in points if order == HESSIAN]
    assert len(set(hessians)) == len(hessians)
    Z, y = naive.standardised(design, 0), design.counts.toarray()[:, 0]
    best = naive.ridge_regression(Z, y, np.ones(design.n_bins), 1.0)
    np.testing.assert_allclose(found[0, 0], best, atol=1e-4)


def test_simulated_spikes_follow_the_model(design, model):
    simulated, states = model.simulate(design, seed=1)
    assert simulated.simulated
    assert np.mean(model.viterbi(simulated) == states) > 0.8
    counts = simulated.counts.toarray()
    np.testing.assert_allclose(model.predict(simulated).sum(axis=0), counts.sum(axis=0), rtol=0.2)
    np.testing.assert_array_equal(model.simulate(design, seed=1)[0].counts.toarray(), counts)


def test_misuse_is_named(recording, design, model):
    for call, message in [
        (lambda: SpikeGLMHMM(2, n_start=1), "Did you mean 'n_starts'"),
        (lambda: SpikeGLMHMM(0), "n_states"),
        (lambda: SpikeGLMHMM(2).posterior(design), "call fit first"),
        (lambda: SpikeGLMHMM(2).fit(np.ones((9, 2))), "Pass a SpikeDesign"),
        (lambda: SpikeGLMHMM(2, min_rate=100).fit(design), "No neuron reaches"),
        (lambda: SpikeGLMHMM(2, penalty=[1, 2]).fit(design), "2 values for 6 neurons"),
        (lambda: SpikeGLMHMM(3).fit(design, start=model), "1 or 3 states"),
        (lambda: model.posterior(bin_recording(recording)), "regressors"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_states_with_equal_rates_are_told_apart_by_their_kernels():
    rng = np.random.default_rng(0)
    silent = from_counts(
        np.zeros((12_000, 10)),
        None,
        [400] * 30,
        bin_width=0.05,
        history=False,
        scalars={"speed": rng.normal(size=12_000)},
    )
    weights = np.stack([np.full((10, 2), -1.0), rng.normal(0, 0.4, (10, 1)) * [2, 0]], axis=2)
    weights[..., 0] -= weights[..., 1] ** 2 / 2
    truth = SpikeGLMHMM.from_parameters(
        silent, weights=weights, transitions=[[0.98, 0.02], [0.02, 0.98]]
    )
    design, states = truth.simulate(silent)
    agreement = np.mean(SpikeGLMHMM(2, n_starts=1).fit(design).viterbi(design) == states)
    assert max(agreement, 1 - agreement) > 0.9


def test_a_trial_that_runs_away_is_drawn_again():
    silent = from_counts(np.zeros((20_000, 1)), {}, np.full(40, 500), bin_width=0.05)

    def simulated(gain):
        weights = np.zeros((1, 1, len(silent.regressors)))
        weights[..., 0] = np.log(0.05)
        weights[..., silent.history_columns] = gain / silent.basis.sum()
        given = {"weights": weights, "transitions": [[1.0]], "standardised": False}
        return SpikeGLMHMM.from_parameters(silent, **given).simulate(silent)[0].counts

    with pytest.warns(FitWarning, match="drawn again.$"):
        counts = simulated(5.0)
    assert 0.05 < counts.mean() < 0.1
    with pytest.warns(FitWarning, match="In 40 it always did"):
        assert simulated(500.0).mean() == pytest.approx(0.05, rel=0.1)
