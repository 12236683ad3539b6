"""What a model makes of a design's regressors: history that saturates, and splines for drift.

These belong to the model, so that one stored design serves models with and without them.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from statewise.spikes.design.spike_design import SpikeDesign
from statewise.support.arrays import Floats, Ints

MAX_RATE = 1000.0  # Hz. No neuron sustains more.
_KNOT_SPACING, _MOST_PIECES = 120.0, 10  # seconds; a long session's knots are further apart
# Saturation sets in at this share of a history regressor's mean. Over a neuron's usual range its
# rate then follows a power of its recent rate, and the fitted power is seldom above 1. With a
# scale of one spike, most powers on real data are above 1, and simulated bursts never end.
_SATURATION = 0.25
_LEAST_RATE = 0.1  # Hz, so that a silent neuron has a scale


class Form(NamedTuple):
    """The defaults are the paper's model.

    Attributes:
        scales: (neuron, bump) c, if a history regressor h saturates as log(1 + h / c).
        knots: Evenly spaced times of the drift's splines, in seconds. Empty for no drift.
        ceilings: (neuron,) mean counts that are never exceeded, if there are any.
    """

    scales: Floats | None = None
    knots: Floats = np.empty(0)
    ceilings: Floats | None = None

    @property
    def n_splines(self) -> int:
        return len(self.knots) + 1 if len(self.knots) else 0

    def splines(self, times: Floats) -> Any:
        """(time, spline), sparse: quadratic B-splines, which hold still beyond the knots."""
        if not self.n_splines:
            return sparse.coo_array((len(times), 0))
        position = np.interp(times, self.knots, np.arange(len(self.knots)))
        piece = np.minimum(position.astype(int), len(self.knots) - 2)
        part = position - piece
        values = np.column_stack([(1 - part) ** 2 / 2, 0.5 + part * (1 - part), part**2 / 2])
        places = np.repeat(np.arange(len(times)), 3), (piece[:, None] + np.arange(3)).ravel()
        return sparse.coo_array((values.ravel(), places), (len(times), self.n_splines))


def drift_knots(design: SpikeDesign) -> Floats:
    """`Form.knots` over the scored bins. A recording of under a minute is too short to drift."""
    first, last = design.times[design.scored][[0, -1]]
    pieces = min(round((last - first) / _KNOT_SPACING), _MOST_PIECES)
    return np.linspace(first, last, pieces + 1) if pieces else np.empty(0)


def history_scales(design: SpikeDesign, neurons: Ints) -> Floats:
    """`Form.scales`, from the `neurons`' mean counts in the scored bins."""
    means = np.maximum(
        design.totals()[neurons] / design.scored.sum(), _LEAST_RATE * design.bin_width
    )
    return np.outer(_SATURATION * means, np.maximum(design.history_basis.sum(axis=0), 1e-6))


def rate_ceilings(highest_counts: Floats, mean_counts: Floats, bin_width: float) -> Floats:
    """`Form.ceilings`: each neuron's highest count in a training bin, up to `MAX_RATE`.

    Only multi-unit activity, whose mean is itself high, may go beyond that rate.
    """
    plausible = np.maximum(MAX_RATE * bin_width, 4 * mean_counts)
    return np.minimum(np.maximum(highest_counts, 1), plausible)
