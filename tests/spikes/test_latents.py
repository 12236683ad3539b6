"""The latent model: its filter against exact sums, its gradient, and what a fit recovers."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter
from scipy.special import gammaln

from statewise import InputError, SpikeGLMHMM, SpikeLatents, from_counts
from statewise.spikes.latents.filtering import Filter
from statewise.spikes.latents.kernel import bend
from statewise.spikes.latents.packing import LONGEST_PIECE, Packing
from statewise.spikes.latents.search import Curvature, Objective

pytestmark = pytest.mark.filterwarnings("ignore::statewise.errors.FitWarning")
LENGTHS = [40, 160, 1, 99] * 12


@pytest.fixture(scope="module")
def gain():
    """A design with one latent of memory 0.9 and loadings 0.5, its path, and the fit."""
    rng = np.random.default_rng(0)
    path = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.normal(size=sum(LENGTHS)))
    counts = rng.poisson(np.exp(rng.normal(-0.7, 0.5, 10) + 0.5 * path[:, None]))
    design = from_counts(counts, {}, LENGTHS, bin_width=0.05)
    return design, path, SpikeLatents(1).fit(design)


def test_a_fit_recovers_the_latent_and_its_band_covers_it(gain):
    design, path, model = gain
    assert model.converged_
    assert model.dynamics_.item() == pytest.approx(0.9, abs=0.03)
    assert_allclose(model.effects_, 0.5, atol=0.1)
    paths = model.paths(design)
    assert 0.9 < np.mean(np.abs(paths.mean[:, 0] - path) < 1.96 * paths.sd[:, 0]) < 0.98
    assert_allclose(model.predict(design).sum(axis=0), design.totals(), rtol=0.05)


def test_the_filter_is_close_to_an_exact_one_on_a_grid(gain):
    design, _, model = gain
    design, glm, keep = design.take([1]), model.baseline_, model.dynamics_.item()
    grid, counts = np.linspace(-5, 5, 201), design.counts.toarray()
    moves = stats.norm.pdf(grid, keep * grid[:, None], np.sqrt(1 - keep**2)) * 0.05
    effects = bend(grid[:, None] * model.loadings_.T, *model.parameters_.bend_terms.T)
    belief, total, size = stats.norm.pdf(grid, model.initial_mean_) * 0.05, 0, 1 / glm.dispersion_
    for y, offset in zip(counts, glm.log_means(design), strict=True):
        belief *= stats.nbinom.pmf(y, size, size / (size + np.exp(offset + effects))).prod(axis=1)
        total += np.log(belief.sum()) + gammaln(y + 1).sum()
        belief = belief / belief.sum() @ moves
    assert model.log_likelihood(design) == pytest.approx(total, abs=1)


def test_without_loadings_it_is_the_one_state_model(design):
    design = replace(design, scored=np.arange(design.n_bins) % 7 > 0)
    model = SpikeLatents(2, max_iterations=2).fit(design)
    model.loadings_[:] = model.bends_[:] = 0
    glm = model.baseline_
    assert model.log_likelihood(design) == pytest.approx(glm.log_likelihood(design), abs=0.02)
    assert_allclose(model.predict(design), glm.predict(design), rtol=1e-4)


def test_the_gradient_matches_finite_differences(design):
    design = replace(design, scored=np.arange(design.n_bins) % 7 > 0)
    model = SpikeLatents(3, max_iterations=3).fit(design)
    bins = Filter(design, model.baseline_)
    start = model.parameters_.of(bins.neurons)
    start = start._replace(dispersions=start.dispersions + 0.3)
    objective = Objective(bins, start, Curvature.of(model.baseline_, design, bins.neurons))
    part = np.repeat(np.arange(len(start)), [values.size for values in start])
    point = np.random.default_rng(0).normal(size=len(part)) * 0.5
    gradient = objective(point)[1]
    for number in range(len(start)):
        step = gradient * (part == number)
        step *= 0.05 / np.linalg.norm(step)
        change = (objective(point + step)[0] - objective(point - step)[0]) / 2
        assert change == pytest.approx(gradient @ step, rel=0.03)


def test_a_wild_trial_step_has_a_high_loss_and_a_finite_gradient(gain):
    design, _, model = gain
    bins = Filter(design, model.baseline_)
    start = model.parameters_.of(bins.neurons)
    objective = Objective(bins, start, Curvature.of(model.baseline_, design, bins.neurons))
    low, high = objective.bounds().T
    least = objective(np.clip(0, low, high))[0]
    for size in (1e2, 1e3, 1e4, 1e20):
        step = size * np.random.default_rng(0).normal(size=len(low))
        loss, gradient = objective(np.clip(step, low, high))
        assert least < loss < np.inf
        assert np.isfinite(gradient).all()


def test_probabilities_sum_to_one_and_use_only_the_past():
    counts = np.random.default_rng(1).poisson(np.exp(np.sin(np.arange(600) / 4)))[:, None]
    model = SpikeLatents(1).fit(from_counts(counts, {}, [60] * 10, bin_width=0.05))
    total, first = 0, None
    for count in range(40):
        trial = np.r_[counts[:10], [[count]], counts[count : count + 5]]
        logs = model.bin_log_likelihoods(from_counts(trial, {}, bin_width=0.05))
        first = logs[:10] if first is None else first
        assert_allclose(logs[:10], first)
        total += np.exp(logs[10] - gammaln(count + 1))
    assert total == pytest.approx(1, abs=1e-4)


def test_two_latents_learn_an_oscillation():
    rng = np.random.default_rng(0)
    wave = np.sin(np.cumsum(rng.normal(0.5, 0.1, 3200)))
    counts = rng.poisson(np.exp(0.6 * wave[:, None] - 0.5), (3200, 10))
    model = SpikeLatents(2).fit(from_counts(counts, {}, [100] * 32, bin_width=0.05))
    assert_allclose(np.abs(np.angle(np.linalg.eigvals(model.dynamics_))), 0.5, atol=0.05)


def test_a_simulation_has_the_model_s_latent(gain):
    design, _, model = gain
    simulated, path = model.simulate(design, seed=1)
    assert simulated.simulated
    assert path.std() == pytest.approx(1, abs=0.15)
    assert np.corrcoef(model.paths(simulated).mean[:, 0], path[:, 0])[0, 1] > 0.8
    assert_allclose(simulated.totals().sum(), design.totals().sum(), rtol=0.15)


def test_one_long_trial_fills_the_lanes():
    packing = Packing(np.array([100_000]), np.ones(100_000, bool))
    assert packing.scored.mean() > 0.95
    assert len(np.unique(packing.slots)) == 100_000
    assert packing.opens.sum() == 1
    short = Packing(np.array([LONGEST_PIECE]), np.ones(LONGEST_PIECE, bool))
    assert short.continues.sum() == LONGEST_PIECE - 1


def test_a_start_that_cannot_be_built_on_is_refused(gain):
    design, _, model = gain
    with pytest.raises(InputError, match="one state and saturating history"):
        SpikeLatents().fit(design, start=SpikeGLMHMM(1, history="linear", penalty=1).fit(design))
    richer = SpikeLatents(2, max_iterations=1).fit(design, start=model)
    with pytest.raises(InputError, match="at most 1 latents"):
        SpikeLatents(1).fit(design, start=richer)
