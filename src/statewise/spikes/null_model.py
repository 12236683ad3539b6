"""The null model, in which each neuron has the same mean count in every bin."""

import numpy as np

from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.base import CountDistribution
from statewise.spikes.fitting.neuron_glms import NeuronGLMs, Scaling
from statewise.support.arrays import Floats, Ints


def constant_log_likelihood(
    design: SpikeDesign, neurons: Ints, mean_counts: Floats, distribution: CountDistribution
) -> float:
    """Of the scored bins of the `neurons` (positions in `design`), at (neuron,) mean counts.

    The counts are Poisson, so that all models' gains compare, if the model's `distribution` allows.
    """
    means = np.maximum(mean_counts, 1e-12)
    if distribution.is_comparable or distribution.name == "poisson":
        return float(design.totals()[neurons] @ np.log(means) - design.scored.sum() * means.sum())
    unscaled = Scaling(np.zeros((len(neurons), 1)), np.ones((len(neurons), 1)))
    glms = NeuronGLMs(design.without_regressors(), neurons, unscaled, 1, distribution)
    return float(glms.log_likelihoods(np.log(means)[:, None, None]).sum())
