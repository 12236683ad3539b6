"""Which bins were observed, and what becomes of those whose spike history was not."""

from typing import NamedTuple

import numpy as np

from statewise.errors import InputError
from statewise.spikes.design.gaps import overlapping
from statewise.spikes.design.spike_design import ranges
from statewise.spikes.design.timeline import Timeline
from statewise.support.arrays import Bools, Floats, Ints, first_rows

UNKNOWN_HISTORY = "unknown history"
_SPARE = 0.05  # of the observed bins: so few are cheaper to lose than to give regressors


class ObservedBins(NamedTuple):
    scored: Bools  # (bin,)
    regressors: dict[str, Floats]  # (bin,) each
    ignored: Bools  # (row,): the rows of `SpikeDesign.spikes` whose spikes are not to be used


def _bin_rows(lengths: Ints, n_lags: int) -> Ints:
    return ranges(first_rows(lengths + n_lags) + n_lags, lengths)


def unknown_history(unseen: Bools, lengths: Ints, basis: Floats) -> dict[str, Floats]:
    """For each bump of the history, the (bin,) share of it that lies on `unseen` (row,).

    Those rows hold no spikes, so a history regressor falls short by that share of its usual value.
    A neuron's weight for the share makes up for it, and so learns from the training bins what an
    unknown history is worth. No bin is lost, and no spike is made up.
    """
    rows = _bin_rows(lengths, len(basis))
    return {
        f"{UNKNOWN_HISTORY} {j}": np.convolve(unseen, bump)[rows - 1] / (bump.sum() or 1)
        for j, bump in enumerate(basis.T, 1)
    }


def observed_bins(
    timeline: Timeline, basis: Floats, history: bool, notes: list[str]
) -> ObservedBins:
    """A bin in a gap is not scored. Nor is one whose history is, if there are few such bins."""
    grid, n_lags = timeline.grid, len(basis)
    sizes, rows = grid.lengths + n_lags, _bin_rows(grid.lengths, n_lags)
    steps = ranges(np.full(len(sizes), -n_lags), sizes)
    starts = np.repeat(grid.starts, sizes) + grid.width * steps
    unseen = overlapping(timeline.gaps, starts, starts + grid.width)
    observed, n_unseen = ~unseen[rows], np.r_[0, np.cumsum(unseen)]
    if not observed.any():
        raise InputError("No whole bin lies in the time in which the neurons were observed.")
    if not observed.all():
        notes.append(
            f"{np.sum(~observed):,} of {len(rows):,} bins were not observed or are marked invalid. "
            "They are not scored."
        )
    partial = observed & history & (n_unseen[rows] > n_unseen[rows - n_lags])
    if partial.sum() > (0 if timeline.only_in_trials else _SPARE * observed.sum()):
        notes.append(
            f"Part of the spike history of {partial.sum():,} bins was not observed. They are "
            f"scored, with the regressors {UNKNOWN_HISTORY!r} in place of that part."
        )
        return ObservedBins(observed, unknown_history(unseen, grid.lengths, basis), unseen)
    if partial.any():
        notes.append(f"{partial.sum():,} bins are not scored, as their history was not observed.")
    return ObservedBins(observed & ~partial, {}, np.zeros_like(unseen))
