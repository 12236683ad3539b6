"""Contiguous segments, which serve as trials where a recording has none or only a few long ones."""

import numpy as np
import pandas as pd

from statewise.data.cells import fold
from statewise.errors import InputError
from statewise.spikes.design.epochs import Grid, require_few_bins
from statewise.spikes.design.settings import Regressors
from statewise.spikes.design.spike_design import ranges
from statewise.support.arrays import Floats

SEGMENT = 30.0  # s: long beside the kernels, whose reach into a held-out segment is not trained on
_FEWEST = 20  # segments, so that a brief recording still has several in each fold


def whole_stretches(stretches: Floats, width: float) -> tuple[pd.DataFrame, Grid]:
    """Stretches of time as trials, but for those shorter than a bin."""
    sizes = np.diff(stretches)[:, 0] / width
    require_few_bins(sizes.sum())
    lengths = np.floor(sizes + 1e-6).astype(np.int64)
    if not lengths.any():
        raise InputError(f"The recording has no trials, and lasts less than a bin ({width:g} s).")
    grid = Grid(stretches[lengths > 0, 0], lengths[lengths > 0], width)
    return pd.DataFrame(index=range(len(grid.starts))), grid


def cut(
    trials: pd.DataFrame, grid: Grid, settings: Regressors, clock: float, notes: list[str]
) -> tuple[pd.DataFrame, Grid]:
    """Each trial as segments of nearly equal length, which keep its columns. No bin is lost."""
    for event in settings.events:
        if fold(event.source) in map(fold, trials.columns):
            raise InputError(
                f"With `spikes.design.segment`, the times of {event.source!r} must come from a "
                "table of events, not from a trial column."
            )
    seconds = settings.segment or min(SEGMENT, grid.lengths.sum() * grid.width / _FEWEST)
    counts = np.clip(np.rint(grid.lengths * grid.width / seconds), 1, grid.lengths).astype(np.int64)
    trial, nth = np.repeat(np.arange(len(counts)), counts), ranges(np.zeros_like(counts), counts)
    first, last = ((nth + side) * grid.lengths[trial] // counts[trial] for side in (0, 1))
    starts, stops = (grid.starts[trial] + grid.width * step for step in (first, last))
    notes.append(
        f"{'The trials are' if len(trials.columns) else 'The recording has no trials, so it is'} "
        f"cut into {len(trial):,} segments of about {np.median(stops - starts):.3g} s, which "
        "serve as trials."
    )
    segments = trials.iloc[trial].assign(start=starts * clock, stop=stops * clock)
    return segments.set_axis(pd.RangeIndex(1, len(trial) + 1)), Grid(
        starts, last - first, grid.width
    )
