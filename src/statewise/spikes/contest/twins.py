"""Units that fire in the same bins as one other unit, as when a sorter counts a cell twice."""

import numpy as np

from statewise.spikes.design.spike_design import SpikeDesign
from statewise.support.arrays import Bools, Ints

_MOST_BINS = 20_000  # enough to measure a correlation to 0.01
_LEAST_EXCESS = 0.1  # of the correlation with a twin over that with any other unit


def has_twin(design: SpikeDesign, neurons: Ints) -> Bools:
    """(neuron,): whether it is far more correlated with one of the `neurons` than with any other.

    The correlations are those of the changes in count from one bin to the next, on which states
    and responses, which last for several bins, have little effect.
    """
    bins = np.flatnonzero(design.scored[1:] & design.scored[:-1])
    if len(neurons) < 3 or not len(bins):
        return np.zeros(len(neurons), bool)
    bins, counts = bins[:: -(-len(bins) // _MOST_BINS)], design.counts[:, neurons].tocsr()
    changes = (counts[bins + 1] - counts[bins]).toarray()
    changes /= np.maximum(np.linalg.norm(changes, axis=0), 1)
    correlations = changes.T @ changes
    np.fill_diagonal(correlations, 0)
    second, first = np.sort(correlations)[:, -2:].T
    chance = 5 / np.sqrt(len(bins))
    return np.asarray(first - second > np.maximum(second, max(_LEAST_EXCESS, chance)))
