"""Co-smoothing: in held-out trials, some neurons are predicted from what the others reveal.

It shows whether the neurons share anything, but cannot tell states from a gain.
"""

import numpy as np
from scipy.special import xlogy

from statewise.spikes.contest.contenders import Model
from statewise.spikes.contest.twins import has_twin
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.negative_binomial import NegativeBinomial
from statewise.spikes.fitting.em import infer
from statewise.spikes.fitting.neuron_glms import NeuronGLMs, Scaling
from statewise.spikes.latents.filtering import Filter
from statewise.spikes.latents.model import SpikeLatents
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats, Ints

_EVERY = 4  # one neuron in so many is hidden, as in the Neural Latents Benchmark


def _from_states(model: SpikeGLMHMM, test: SpikeDesign, seen: Ints, hidden: Ints) -> Floats:
    def population(neurons: Ints) -> NeuronGLMs:
        scaling = Scaling(model.mean_[neurons], model.sd_[neurons])
        counts = NegativeBinomial(model.dispersion_[neurons])
        form = model.form_._replace(
            scales=model.history_scale_[neurons], ceilings=model.ceiling_[neurons]
        )
        return NeuronGLMs(test, model.positions_in(test)[neurons], scaling, 1, counts, form=form)

    weights = model.parameters_.weights
    states = infer(population(seen), model.parameters_._replace(weights=weights[seen]))
    return population(hidden).expected_counts(states.states("smoothed"), weights[hidden])


def _from_latents(model: SpikeLatents, test: SpikeDesign, seen: Ints, hidden: Ints) -> Floats:
    others, own = (Filter(test, model.baseline_, neurons) for neurons in (seen, hidden))
    paths = others.smoothed(model.parameters_.of(others.neurons))
    expected = own.expected_counts(model.parameters_.of(own.neurons), paths)
    return expected[:, np.argsort(own.neurons)]


class Cosmoothing:
    """For the neurons of the one-state model `glm`. Each `turn` hides another quarter of them.

    A unit with a twin in the `training` trials is never hidden, since its twin gives it away.

    Attributes:
        spikes: (bin,) of the hidden neurons, and 0 in unscored bins.
    """

    def __init__(
        self, training: SpikeDesign, test: SpikeDesign, glm: SpikeGLMHMM, turn: int
    ) -> None:
        n_neurons = len(glm.neurons_)
        hidden = (np.arange(n_neurons) - turn) % min(_EVERY, n_neurons) == 0
        hidden &= ~has_twin(training, glm.positions_in(training))
        self._test, self._split = test, (np.flatnonzero(~hidden), np.flatnonzero(hidden))
        self._counts = test.counts[:, glm.positions_in(test)[hidden]].toarray()
        self._null = self._poisson(glm.mean_count_[hidden])
        self.spikes = self._counts.sum(axis=1) * test.scored

    def _poisson(self, means: Floats) -> Floats:
        logs = xlogy(self._counts, np.maximum(means, 1e-12)) - means
        return np.asarray(logs.sum(axis=1) * self._test.scored)

    def gains(self, model: Model) -> Floats:
        """(bin,): the hidden neurons' Poisson log-likelihood, less that at constant rates."""
        if not len(self._split[0]):
            return np.full(self._test.n_bins, np.nan)
        if not len(self._split[1]):
            return np.zeros(self._test.n_bins)
        if isinstance(model, SpikeLatents):
            return self._poisson(_from_latents(model, self._test, *self._split)) - self._null
        return self._poisson(_from_states(model, self._test, *self._split)) - self._null
