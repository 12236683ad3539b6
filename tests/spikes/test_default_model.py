"""What the default model adds to the paper's: dispersion, saturation, drift and pooled states."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln

from statewise import InputError, SpikeGLMHMM, from_counts, load
from statewise.spikes.distributions.negative_binomial import NegativeBinomial
from statewise.spikes.fitted import PAPER_MODEL
from statewise.spikes.fitting.kernel import HESSIAN

N_BINS = 8_000
pytestmark = pytest.mark.filterwarnings("ignore:.*weakest penalty")


def design_of(counts, **options):
    return from_counts(counts, {}, [200] * (len(counts) // 200), bin_width=0.05, **options)


def draw(rng, means, dispersions):
    shapes = 1 / np.maximum(dispersions, 1e-12)
    return rng.poisson(means * rng.gamma(shapes, 1 / shapes, means.shape))


def switching(rng, n_bins=N_BINS):
    return np.cumsum(rng.random(n_bins) < 0.02) % 2


def agreement(model, design, states):
    same = np.mean(model.viterbi(design) == states)
    return max(same, 1 - same)


def constant(design, means, dispersion):
    return SpikeGLMHMM.from_parameters(
        design,
        weights=np.log(means)[:, None, None],
        transitions=[[1]],
        distribution="negative_binomial",
        dispersion=dispersion,
    )


def test_the_likelihood_is_scipys_and_the_null_is_poisson():
    means, dispersions = np.array([0.05, 2.0, 300.0]), np.array([20, 0.5, 0.003])
    counts = draw(np.random.default_rng(0), np.tile(means, (400, 1)), dispersions)
    scored = np.arange(400) % 7 > 0
    design = replace(design_of(counts, history=False), scored=scored)
    model, y = constant(design, means, dispersions), counts[scored]
    expected = stats.nbinom.logpmf(y, 1 / dispersions, 1 / (1 + dispersions * means)).sum()
    null = stats.poisson.logpmf(y, y.mean(axis=0)).sum()
    assert model.log_likelihood(design) == pytest.approx(expected + gammaln(y + 1).sum(), rel=1e-11)
    assert model.null_log_likelihood(design) == pytest.approx(null + gammaln(y + 1).sum())


@pytest.mark.parametrize("dispersion", [0, 1e-300, 1e-18, 1e-13, 1e-9, 1e-6])
def test_a_vanishing_dispersion_is_poisson(dispersion):
    means = np.array([0.01, 3.0])
    y = np.random.default_rng(0).poisson(means, (400, 2))
    design = design_of(y, history=False)
    expected = (y * np.log(means) - means + dispersion * ((y - means) ** 2 - y) / 2).sum()
    found = constant(design, means, dispersion).log_likelihood(design)
    assert found == pytest.approx(expected, abs=1e-6 if dispersion > 1e-12 else 1e-9)


@pytest.mark.parametrize(("mean", "dispersion"), [(0.1, 5.0), (4.0, 0.3), (600.0, 1e-4), (2.0, 0)])
def test_draws_invert_the_cumulative_distribution(mean, dispersion):
    uniform = np.linspace(0.001, 0.999, 97)
    law = stats.poisson(mean)
    if dispersion:
        law = stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean))
    assert [NegativeBinomial.draw(u, mean, dispersion) for u in uniform] == list(law.ppf(uniform))


def test_the_derivatives_are_those_of_the_loss():
    rng = np.random.default_rng(0)
    design = design_of(draw(rng, np.full((2_000, 2), 0.5), 1.0))
    model = SpikeGLMHMM(1, penalty=1.0).fit(design)
    glms, weights = model.training_population(design, model), model.parameters_.weights
    posterior, D = glms.weigh(rng.random((2_000, 1))), weights.shape[2]
    assert len(design.regressors) < D

    def at(weights):
        derivatives = np.empty((2, 1, 1 + D, D))
        return glms.loss(posterior, weights, np.full((2, 1), HESSIAN), derivatives), derivatives

    for column, step in enumerate(1e-5 * np.eye(D)):
        (low, below), (_, here), (high, above) = (at(weights + s * step) for s in (-1, 0, 1))
        np.testing.assert_allclose(here[:, :, 0, column], (high - low) / 2e-5, atol=1e-4)
        np.testing.assert_allclose(
            here[:, :, 1 + column], (above - below)[:, :, 0] / 2e-5, atol=1e-4
        )


@pytest.mark.parametrize("differ_in", ["weights", "rates"])
def test_dispersions_are_recovered_once_the_states_explain_their_share(differ_in):
    rng, truth = np.random.default_rng(0), np.tile([0, 0, 0.3, 1.5], 3)
    states = switching(rng)
    means = np.exp(0.5 + np.outer(2 * states - 1, rng.choice([-0.5, 0.5], 12)))
    design = design_of(draw(rng, means, truth), history=False)
    glm = SpikeGLMHMM(1).fit(design)
    model = SpikeGLMHMM(2, n_starts=1, states_differ_in=differ_in).fit(design, start=glm)
    assert (glm.dispersion_ > truth + 0.15).all()
    np.testing.assert_allclose(model.dispersion_, truth, rtol=0.1, atol=0.03)
    assert (model.dispersion_ == 0).any()
    assert agreement(model, design, states) > 0.97
    assert model.log_likelihood_ == pytest.approx(model.log_likelihood(design), rel=1e-10)


@pytest.mark.parametrize("spikes_a_bin", [30, 10_000])
def test_a_burst_beyond_all_training_predicts_a_rate_that_the_neuron_had(spikes_a_bin):
    rng = np.random.default_rng(0)
    bursting = np.repeat(rng.random((N_BINS // 10, 3)) < 0.1, 10, axis=0)
    counts = rng.poisson(np.where(bursting, 1.5, 0.05))
    highest = counts[:-200].max(axis=0)
    counts[-150:-110] = spikes_a_bin
    training, test = design_of(counts).split(np.arange(40) == 39)
    for n_states in (1, 2):
        model = SpikeGLMHMM(n_states, n_starts=1).fit(training)
        assert (model.predict(test) <= highest * (1 + 1e-9)).all()
        assert np.isfinite(model.log_likelihood(test))
        simulated = model.simulate(training)[0]
        np.testing.assert_allclose(simulated.totals(), training.totals(), rtol=0.5)
    assert SpikeGLMHMM(1, **PAPER_MODEL).fit(training).predict(test).max() > 1e3


def test_history_weights_that_sum_above_one_stop_at_the_ceiling():
    design = design_of(np.ones((400, 1)))
    weights = np.ones((1, 1, len(design.regressors)))
    given = {"transitions": [[1]], "standardised": False, "history": "saturating"}
    model = SpikeGLMHMM.from_parameters(design, weights=weights, **given)
    simulated = model.simulate(design)[0]
    assert model.predict(simulated).max() / 0.05 == pytest.approx(1000)
    assert simulated.counts.mean() / 0.05 == pytest.approx(1000, rel=0.05)


@pytest.fixture(scope="module")
def drifting():
    """Two states and drift, with the true drift and states."""
    rng = np.random.default_rng(1)
    progress, states = np.linspace(-1, 1, N_BINS)[:, None], switching(rng)
    drift = progress * rng.normal(0, 0.6, 10) + progress**2 * rng.normal(0, 0.4, 10)
    counts = rng.poisson(np.exp(drift + rng.normal(0, 0.4, (2, 10))[states]))
    return design_of(counts, continuous=True), drift, states


@pytest.fixture(scope="module")
def drifting_model(drifting):
    return SpikeGLMHMM(2, n_starts=1).fit(drifting[0])


def test_drift_is_recovered_and_does_not_become_a_state(drifting, drifting_model):
    design, drift, states = drifting
    errors = drifting_model.drift_at(design.times) - drift
    assert errors.std(axis=0).max() < 0.1 < drift.std(axis=0).mean() / 2
    assert agreement(drifting_model, design, states) > 0.95


def test_drift_holds_still_beyond_the_training_span(drifting):
    training, test = drifting[0].split(np.abs(np.arange(40) - 19.5) > 15)
    model = SpikeGLMHMM(1).fit(training)
    first, last = training.times[training.scored][[0, -1]]
    np.testing.assert_array_equal(model.drift_at([-1e9, 1e9]), model.drift_at([first, last]))
    assert model.score(test) > SpikeGLMHMM(1, drift=False).fit(training).score(test)


def test_simulated_spikes_have_the_drift_and_the_history(drifting, drifting_model):
    simulated = drifting_model.simulate(drifting[0])[0]
    counts, expected = simulated.counts.toarray(), drifting_model.predict(simulated)
    by_quarter = [part.reshape(4, -1, 10).sum(axis=1) for part in (counts, expected)]
    np.testing.assert_allclose(*by_quarter, rtol=0.1)


def test_all_of_it_is_stored(drifting, drifting_model, tmp_path):
    drifting_model.save(tmp_path / "fit.nc")
    loaded, design = load(tmp_path / "fit.nc"), drifting[0]
    np.testing.assert_array_equal(loaded.predict(design), drifting_model.predict(design))
    assert loaded.log_likelihood(design) == drifting_model.log_likelihood(design)
    assert loaded.n_parameters_ == drifting_model.n_parameters_


def test_a_version_1_file_is_the_papers_model_and_can_start_a_default_fit(drifting):
    old = load(Path(__file__).parents[1] / "stored/spikes_v1.nc")
    assert PAPER_MODEL.items() <= json.loads(old.to_dataset().attrs["model_settings"]).items()
    assert (old.history_, old.distribution_.name, old.drift_weights_.size) == (
        "linear",
        "poisson",
        0,
    )
    design, _, states = drifting
    start = SpikeGLMHMM(2, n_starts=1, **PAPER_MODEL).fit(design)
    model = SpikeGLMHMM(2).fit(design, start=start)
    assert model.log_likelihood_ > start.log_likelihood_
    assert agreement(model, design, states) > 0.95


def test_states_that_differ_in_rates_multiply_the_one_state_means(drifting):
    design = drifting[0]
    glm = SpikeGLMHMM(1).fit(design)
    model = SpikeGLMHMM(2, states_differ_in="rates").fit(design, start=glm)
    gains = np.exp(model.weights_[..., 0] - glm.weights_[..., 0])
    expected = np.exp(glm.log_means(design)) * (model.predicted_states(design) @ gains.T)
    np.testing.assert_allclose(model.predict(design), expected, rtol=1e-9)
    assert model.n_parameters_ == glm.n_parameters_ + 10 + 3
    again = SpikeGLMHMM(2, states_differ_in="rates").fit(design, start=model)
    assert again.log_likelihood_ == pytest.approx(model.log_likelihood_, abs=1)
    with pytest.raises(InputError, match="needs a model with 1 state"):
        model.log_means(design)


def test_a_weight_whose_sign_differs_between_states_survives_the_strongest_penalty():
    rng = np.random.default_rng(0)
    states, speed = switching(rng), rng.normal(size=N_BINS)
    counts = rng.poisson(np.exp(0.3 * np.outer((2 * states - 1) * speed, np.ones(8))))
    design = design_of(counts, history=False, scalars={"speed": speed})
    model = SpikeGLMHMM(2, penalty=1e7).fit(design)
    np.testing.assert_allclose(np.sort(model.raw_weights_[..., 1]), [[-0.3, 0.3]] * 8, atol=0.08)
    assert agreement(model, design, states) > 0.9


def test_the_history_kernel_is_the_effect_of_one_more_spike(drifting_model):
    model, areas = drifting_model, drifting_model.basis_.sum(axis=0)
    usual, scale = model.mean_count_[0] * areas, model.history_scale_[0]
    change = np.log1p((usual + model.basis_) / scale) - np.log1p(usual / scale)
    expected = model.raw_weights_[0, :, 1:] @ change.T
    np.testing.assert_allclose(model.history_kernels_[0], expected, atol=1e-12)
