"""The null model, in which each neuron has the same mean count in every bin."""

import numpy as np

from statewise.hmm.simd.lanes import fill, largest
from statewise.hmm.simd.spaces import DOUBLE, Space
from statewise.spikes.compiled_distribution import Compiled, log_density
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.base import CountDistribution
from statewise.spikes.distributions.poisson import Poisson
from statewise.support.arrays import Array, Bools, Floats, Ints
from statewise.support.jit import kernel


@kernel
def _log_likelihood(
    space: Space,
    distribution: Compiled,
    dispersions: Floats,
    means: Floats,
    neurons: Ints,
    spikes: tuple[Array, Array, Array],  # a CSC matrix's data, indices and indptr
    is_scored: Bools,  # (row,)
    highest_count: int,
) -> float:
    """Each neuron's log p(count) is needed only once for each count in its histogram."""
    counts, rows, bounds = spikes
    n_scored, result = np.count_nonzero(is_scored), 0.0
    for n, neuron in enumerate(neurons):
        histogram = np.zeros(highest_count + 1, np.int64)
        # Unsigned, so that the loop need not allow for negative indices.
        for entry in range(np.uint64(bounds[neuron]), np.uint64(bounds[neuron + 1])):
            histogram[np.uint32(counts[entry])] += is_scored[np.uint64(rows[entry])]
        histogram[0] += n_scored - histogram.sum()
        log_mean, mean = fill(space, np.log(means[n])), fill(space, means[n])
        for count, n_bins in enumerate(histogram):
            if n_bins:
                y = fill(space, count)
                log_p = log_density(distribution, y, log_mean, mean, dispersions[n])
                result += n_bins * largest(log_p)  # every lane holds the same number
    return result


def constant_log_likelihood(
    design: SpikeDesign, neurons: Ints, mean_counts: Floats, distribution: CountDistribution
) -> float:
    """Of the scored bins of the `neurons` (positions in `design`), at (neuron,) mean counts.

    The counts are Poisson, so that all models' gains compare, if the model's `distribution` allows.
    """
    if distribution.is_comparable:
        distribution = Poisson()
    spikes = design.spikes
    spikes.sum_duplicates()
    is_scored = np.zeros(spikes.shape[0], bool)
    is_scored[design.spike_rows] = design.scored
    return _log_likelihood(
        DOUBLE,
        Compiled(distribution),
        np.full(len(neurons), distribution.dispersion, float),
        np.maximum(mean_counts, 1e-12),
        neurons,
        (spikes.data, spikes.indices, spikes.indptr),
        is_scored,
        int(spikes.data.max(initial=0)),
    )
