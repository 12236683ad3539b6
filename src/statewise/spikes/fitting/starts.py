"""Where EM begins. `glm` is the one-state model's (neuron, 1, regressor) weights."""

import numpy as np

from statewise.spikes.fitting.em import Parameters, chain_counts, infer
from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.fitting.solver import TrustRegion
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded

_SHARED_ITERATIONS = 15
_KEPT_NOISE = 0.1  # of the kernels' noise, so that states with equal rates can still part


def draw_starts(
    glms: NeuronGLMs, glm: Floats, n_states: int, fitting: Fitting, seed: int
) -> list[Parameters]:
    """Staged starts. Every third is the paper's, which assumes nothing about how states differ."""
    starts = []
    for i in range(fitting.n_starts):
        given = glm, n_states, fitting.start_noise, seeded(seed, "start", n_states, i)
        starts.append((perturbed_start if i % 3 == 2 else staged_start)(glms, *given))
    return starts


def sticky_start(weights: Floats, rng: np.random.Generator) -> Parameters:
    """With random transitions that favour staying."""
    n_states = weights.shape[1]
    moves = np.eye(n_states) + 0.2 * rng.random((n_states, n_states))
    return Parameters.from_rows(weights, np.vstack([moves, np.ones(n_states)]))


def perturbed_start(
    glms: NeuronGLMs, glm: Floats, n_states: int, noise: float, rng: np.random.Generator
) -> Parameters:
    """The paper's: the one-state weights in every state, plus about `noise` × their norm."""
    N, D = len(glm), glms.drift_columns.start  # the states share the drift, so it gets no noise
    sd = noise * np.linalg.norm(glm[..., :D], axis=2, keepdims=True) / np.sqrt(D)
    weights = np.repeat(glm, n_states, axis=1)
    weights[..., :D] += sd * rng.standard_normal((N, n_states, D))
    return sticky_start(weights, rng)


def start_from_states(glms: NeuronGLMs, glm: Floats, posterior: Floats, penalty: Floats) -> Floats:
    """(neuron, state, regressor): weights for the states of another model's `posterior`."""
    solver = TrustRegion(glms, posterior.shape[1], penalty, hold_drift=True)
    solver.begin(posterior, np.repeat(glm, posterior.shape[1], axis=1))
    return solver.minimise(1e-3)


def staged_start(
    glms: NeuronGLMs, glm: Floats, n_states: int, noise: float, rng: np.random.Generator
) -> Parameters:
    """A `perturbed_start` after some EM in which the states share kernels and differ in rates.

    With free kernels from the outset, two states can swap their meanings after each event, and
    EM seldom leaves such an optimum.
    """
    parameters, design = perturbed_start(glms, glm, n_states, noise, rng), glms.design
    jitter = parameters.weights - glm
    jitter[..., 0] = 0
    weights, spikes = parameters.weights - jitter, design.counts[:, glms.neurons].T
    for _ in range(_SHARED_ITERATIONS):
        expected = infer(glms.rough, parameters._replace(weights=weights)).expectations()
        posterior = expected.smoothed * design.scored[:, None]
        # Half a spike on each side keeps the rate of a state without any finite.
        predicted = glms.rough.expected_totals(posterior, weights) + 0.5
        weights[..., 0] -= np.log(np.maximum(predicted / (spikes @ posterior + 0.5), 1e-3))
        parameters = Parameters.from_rows(weights, chain_counts(expected, design.lengths))
    return parameters._replace(weights=weights + _KEPT_NOISE * jitter)
