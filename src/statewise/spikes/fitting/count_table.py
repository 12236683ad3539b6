"""Which counts each neuron has, for the terms of the likelihood that do not involve the mean."""

import numpy as np

from statewise.spikes.design.spike_design import SpikeDesign, ranges
from statewise.spikes.distributions.base import CountDistribution
from statewise.support.arrays import Floats, Ints, first_rows


class CountTable:
    """A cell for each of the `neurons` and each count up to its `highest` in the scored bins."""

    def __init__(self, design: SpikeDesign, neurons: Ints) -> None:
        spikes, self._n_bins = design.spikes[:, neurons], design.n_bins
        bin_of_row = np.full(spikes.shape[0], -1)
        bin_of_row[design.spike_rows[design.scored]] = np.flatnonzero(design.scored)
        bins = bin_of_row[spikes.indices]
        owners = np.repeat(np.arange(len(neurons)), np.diff(spikes.indptr))[bins >= 0]
        counts, self._bins = spikes.data[bins >= 0].astype(np.int64), bins[bins >= 0]
        self.highest = np.zeros(len(neurons), np.int64)
        np.maximum.at(self.highest, owners, counts)
        sizes = self.highest + 1
        self._cells = first_rows(sizes)[owners] + counts
        self._owners = np.repeat(np.arange(len(neurons)), sizes)
        self._counts = ranges(np.zeros_like(sizes), sizes).astype(float)
        self._frequencies = np.bincount(self._cells, minlength=len(self._counts))

    def sums_of_squares(self) -> Floats:
        """(neuron,): Σ_bins y²."""
        return np.bincount(self._owners, self._frequencies * self._counts**2).astype(float)

    def by_neuron(self, distribution: CountDistribution) -> Floats:
        """(neuron,): Σ_bins `count_terms`."""
        terms = self._frequencies * self._terms(distribution)
        return np.bincount(self._owners, terms).astype(float)

    def by_bin(self, distribution: CountDistribution) -> Floats:
        """(bin,): Σ_neurons `count_terms`."""
        terms = self._terms(distribution)[self._cells]
        return np.bincount(self._bins, terms, self._n_bins).astype(float)

    def _terms(self, distribution: CountDistribution) -> Floats:
        dispersions = np.full(len(self.highest), distribution.dispersion, float)
        return distribution.count_terms(self._counts, dispersions[self._owners])
