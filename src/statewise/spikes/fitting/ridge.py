"""Each neuron's one-state GLM, and the choice of its penalty by cross-validation."""

import numpy as np

from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.kernel import SKIP, VALUE
from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.spikes.fitting.shared import refit_dispersions, with_first_dispersions
from statewise.spikes.fitting.solver import TrustRegion
from statewise.support.arrays import Bools, Floats
from statewise.validation.folds import deal_in_runs

# Values of ρ, for standardised regressors and the summed loss. The first leaves a constant rate
# for all practical purposes, and the last is all but unpenalised.
PENALTIES = 10.0 ** np.arange(7, -2.1, -0.5)
_PATIENCE = 2  # a neuron's search ends after this many values that are clearly worse than its best
_CLEARLY = 0.5  # nats
_PILOT_PENALTY = 30.0


def _held_out_bins(design: SpikeDesign, n_folds: int, rng: np.random.Generator) -> Bools:
    """(bin, fold): whole trials, or consecutive stretches if the trials are too few."""
    if len(design.lengths) >= n_folds:
        fold = deal_in_runs(len(design.lengths), n_folds, rng)[design.trial_of_bin]
    else:
        fold = np.arange(design.n_bins) * n_folds // design.n_bins
    return np.equal.outer(fold, np.arange(n_folds))


def constant_rates(glms: NeuronGLMs, n_states: int = 1) -> Floats:
    """Weights that give each neuron its mean count."""
    weights = np.zeros((len(glms.neurons), n_states, glms.n_regressors))
    mean = np.maximum(glms.totals, 0.5) / glms.design.scored.sum()
    weights[:, :, 0] = np.log(mean)[:, None]
    return weights


def choose_penalties(glms: NeuronGLMs, n_folds: int, rng: np.random.Generator) -> Floats:
    """(neuron,): the value in `PENALTIES` with the least held-out loss.

    The folds take the place of states, with a posterior of 1 in their training bins. Each value
    starts from the solution for the one before.
    """
    design, N = glms.design, len(glms.neurons)
    held_out = _held_out_bins(design, n_folds, rng)
    training = np.column_stack([design.clear_of(bins) for bins in held_out.T])
    test = glms.rough.weigh(held_out.astype(float))
    solver = TrustRegion(glms, n_folds, np.full(N, PENALTIES[0]))
    solver.begin(training.astype(float), constant_rates(glms, n_folds), rough=True)
    best, least, strikes = np.full(N, PENALTIES[0]), np.full(N, np.inf), np.zeros(N, int)
    for penalty in PENALTIES:
        searching = strikes < _PATIENCE
        if not searching.any():
            break
        which = np.repeat(searching[:, None], n_folds, axis=1)
        solver.set_penalty(np.full(N, penalty))
        weights = solver.minimise(0.02, which)
        loss = glms.rough.loss(test, weights, np.where(which, VALUE, SKIP)).sum(axis=1)
        better = searching & (loss < least)
        best[better], least[better], strikes[better] = penalty, loss[better], 0
        strikes += searching & (loss > least + _CLEARLY)
    return best


def with_pilot_dispersions(glms: NeuronGLMs) -> NeuronGLMs:
    """With the dispersions about a quick one-state fit, which are near enough to choose ρ with."""
    if not glms.distribution.fits_dispersion:
        return glms
    glms, everywhere = with_first_dispersions(glms), np.ones((glms.design.n_bins, 1))
    solver = TrustRegion(glms, 1, np.full(len(glms.neurons), _PILOT_PENALTY))
    solver.begin(everywhere, constant_rates(glms), rough=True)
    pilot = refit_dispersions(glms.rough, glms.rough.weigh(everywhere), solver.minimise(1.0), 5)
    return glms.with_dispersions(pilot.dispersions)


def fit_glm(glms: NeuronGLMs, penalty: Floats) -> Floats:
    """(neuron, 1, regressor): the one-state model's weights."""
    solver = TrustRegion(glms, 1, penalty)
    everywhere = np.ones((glms.design.n_bins, 1))
    solver.begin(everywhere, constant_rates(glms), rough=True)
    solver.begin(everywhere, solver.minimise(1e-3))
    return solver.minimise(1e-8)
