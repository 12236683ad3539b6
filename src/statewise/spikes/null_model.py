"""The null model, in which each neuron has the same mean count in every bin."""

import numpy as np

from statewise.hmm.simd.lanes import fill, largest
from statewise.hmm.simd.spaces import DOUBLE, Space
from statewise.spikes.compiled_distribution import Compiled, log_density
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.base import CountDistribution
from statewise.support.arrays import Floats, Ints
from statewise.support.jit import kernel


@kernel
def _sum_histogram(
    space: Space, distribution: Compiled, dispersion: float, mean: float, histogram: Ints
) -> float:
    """Σ log p(count), for a neuron that had each count in `histogram[count]` bins."""
    log_means, means, result = fill(space, np.log(mean)), fill(space, mean), 0.0
    for count in range(len(histogram)):
        log_p = log_density(distribution, fill(space, count), log_means, means, dispersion)
        result += histogram[count] * largest(log_p)  # every lane holds the same number
    return result


def constant_log_likelihood(
    design: SpikeDesign, neurons: Ints, mean_counts: Floats, distribution: CountDistribution
) -> float:
    """Of the scored bins of the `neurons` (positions in `design`), at (neuron,) mean counts."""
    spikes, compiled, result = design.spikes, Compiled(distribution), 0.0
    spikes.sum_duplicates()
    is_scored, n_scored = np.zeros(spikes.shape[0], bool), np.count_nonzero(design.scored)
    is_scored[design.spike_rows] = design.scored
    dispersions = np.full(len(neurons), distribution.dispersion, float)
    means = np.maximum(mean_counts, 1e-12, dtype=float)
    for neuron, mean, dispersion in zip(neurons, means, dispersions, strict=True):
        own = slice(spikes.indptr[neuron], spikes.indptr[neuron + 1])
        counts = spikes.data[own][is_scored.take(spikes.indices[own])]
        histogram = np.bincount(counts.astype(np.int64), minlength=1)
        histogram[0] += n_scored - len(counts)
        result += _sum_histogram(DOUBLE, compiled, dispersion, mean, histogram)
    return result
