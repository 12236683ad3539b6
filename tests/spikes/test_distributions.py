"""A count distribution that a user defines, exactly as docs/development.md shows."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from statewise import InputError, SpikeGLMHMM, from_counts, load
from statewise.spikes.distributions.base import CountDistribution
from statewise.spikes.distributions.poisson import Poisson
from statewise.spikes.fitting.kernel import HESSIAN
from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.spikes.simulation import sample_spikes

PAGE = (Path(__file__).parents[2] / "docs/development.md").read_text("utf-8")
EXAMPLE = re.search(r"## Adding a count distribution.*?```python\n(.*?)```", PAGE, re.S)[1]
TRANSITIONS = np.array([[0.99, 0.01], [0.02, 0.98]])
# (neuron, state, [intercept, slope])
WEIGHTS = np.array([[[-1, 0.5], [1, -0.4]], [[0.8, 0], [-1, 0.6]], [[-0.5, -0.5], [0.7, 0.3]]])


@pytest.fixture(scope="module")
def example():
    exec(EXAMPLE, names := {"__name__": "__main__"})
    return names


def design_of(counts):
    scalars = {"x": np.random.default_rng(0).standard_normal(len(counts))}
    lengths = [len(counts) // 10] * 10
    return from_counts(counts, {}, lengths, bin_width=1.0, scalars=scalars, history=False)


def given(design, weights, transitions, distribution):
    parameters = {"weights": weights, "transitions": transitions, "standardised": False}
    return SpikeGLMHMM.from_parameters(design, **parameters, distribution=distribution)


@pytest.fixture(scope="module")
def simulated(example):
    silent = design_of(np.zeros((20_000, 3)))
    return given(silent, WEIGHTS, TRANSITIONS, example["Geometric"]).simulate(silent)


@pytest.fixture(scope="module")
def fitted(example, simulated):
    return example["model"].set_params(penalty=1.0, drift=False).fit(simulated[0])


def geometric(means):
    return stats.geom(1 / (1 + means), loc=-1)


def test_the_simulator_draws_from_it(simulated):
    design, states = simulated
    means = np.exp(np.einsum("ntd,td->tn", WEIGHTS[:, states], design.matrix(0)))
    counts = design.counts.toarray()
    for count in range(5):
        expected = geometric(means).pmf(count).mean()
        assert (counts == count).mean() == pytest.approx(expected, abs=0.006)


def test_a_fit_recovers_the_weights(fitted):
    assert fitted.converged_
    np.testing.assert_allclose(fitted.raw_weights_, WEIGHTS, atol=0.08)
    np.testing.assert_allclose(fitted.transitions_, TRANSITIONS, atol=0.005)


def test_the_likelihood_and_the_null_are_scipys(simulated):
    design = simulated[0]
    model, counts = given(design, WEIGHTS[:, :1], [[1]], "geometric"), design.counts.toarray()
    means = np.exp(design.matrix(0) @ WEIGHTS[:, 0].T)
    null = geometric(counts.mean(axis=0, dtype=float)).logpmf(counts).sum()
    assert model.log_likelihood(design) == pytest.approx(geometric(means).logpmf(counts).sum())
    assert model.null_log_likelihood(design) == pytest.approx(null)


def test_the_solver_gets_its_derivatives(fitted, simulated):
    glms, step = fitted.population(simulated[0]), np.array([0, 1e-5])
    posterior = glms.weigh(fitted.posterior(simulated[0]))

    def at(weights):
        derivatives = np.empty((3, 2, 3, 2))
        return glms.loss(posterior, weights, np.full((3, 2), HESSIAN), derivatives), derivatives

    (low, below), (_, here), (high, above) = (at(WEIGHTS + sign * step) for sign in (-1, 0, 1))
    np.testing.assert_allclose(here[:, :, 0, 1], (high - low) / 2e-5, atol=1e-3)
    np.testing.assert_allclose(here[:, :, 2], (above - below)[:, :, 0] / 2e-5, atol=1e-3)


def test_it_is_stored_and_another_process_finds_its_kernel_on_disk(fitted, simulated, tmp_path):
    fitted.save(tmp_path / "fit.nc")
    design, loaded = simulated[0], load(tmp_path / "fit.nc")
    assert loaded.distribution == "geometric"
    assert loaded.log_likelihood(design) == fitted.log_likelihood(design)
    script = f"""
import pytest, statewise as sw
with pytest.raises(sw.InputError, match="no distribution 'geometric'"):
    sw.load("fit.nc")
{EXAMPLE}
from statewise.spikes.fitting.kernel import visit_tiles
design = sw.from_counts([[0, 1, 2]] * 9, bin_width=1, scalars={{"x": range(9)}}, history=False)
sw.load("fit.nc").log_likelihood(design)
assert visit_tiles.stats.cache_hits and not visit_tiles.stats.cache_misses
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_file_that_names_no_distribution_is_poisson():
    design = design_of(np.ones((20, 3)))
    model = given(design, WEIGHTS, TRANSITIONS, "poisson")
    dataset = model.to_dataset().assign_attrs(model_settings='{"n_states": 2}')
    del dataset.attrs["distribution"]
    assert SpikeGLMHMM.from_dataset(dataset).log_likelihood(design) == model.log_likelihood(design)


def test_each_neuron_has_its_dispersion_and_an_edited_class_is_compiled_anew():
    design = design_of(np.zeros((20, 3)))
    chain = given(design, WEIGHTS, TRANSITIONS, "poisson").parameters_.chain
    for extra in (0, 10):

        class Constant(Poisson):
            @staticmethod
            def draw(uniform, mean, dispersion):
                return int(dispersion) + extra  # noqa: B023

        rng, counts = np.random.default_rng(0), Constant([3, 1, 2])
        drawn, _ = sample_spikes(design, np.arange(3), WEIGHTS, chain, rng, counts)
        assert (drawn.counts.toarray() == np.add([3, 1, 2], extra)).all()


def test_the_kernel_gives_each_neuron_its_dispersion():
    class Scaled(Poisson):
        @staticmethod
        def log_density(count, log_mean, mean, dispersion):
            return dispersion * count

    design = design_of(counts := np.arange(60).reshape(20, 3))
    glms = NeuronGLMs(design, np.arange(3), distribution=Scaled([3, 1, 2]))
    np.testing.assert_array_equal(glms.log_likelihoods(WEIGHTS)[:, 0], counts @ [3, 1, 2])


def test_a_name_is_checked_and_a_built_in_one_cannot_be_taken():
    with pytest.raises(InputError, match="Did you mean 'poisson'"):
        SpikeGLMHMM(distribution="poison")
    with pytest.raises(InputError, match="rename the class"):
        type("Poisson", (CountDistribution,), {})


def test_the_null_counts_only_the_scored_bins_of_the_models_neurons():
    counts = np.random.default_rng(1).poisson([0, 0.3, 40], (200, 3))
    design = design_of(counts)
    model = SpikeGLMHMM(1, penalty=1.0).fit(design)  # the silent neuron is left out
    scored = np.arange(200) % 3 > 0
    means = counts[:, 1:].mean(axis=0)
    expected = (counts[scored, 1:] * np.log(means) - means).sum()
    assert model.null_log_likelihood(replace(design, scored=scored)) == pytest.approx(expected)
