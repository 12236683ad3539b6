"""Where a recording's bins lie, whether it has trials or not, and when it was not observed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.data import clocks
from statewise.data.recording import Recording
from statewise.errors import InputError
from statewise.spikes.design import coverage, segments
from statewise.spikes.design.epochs import Grid, lay_out_trials, trial_epochs
from statewise.spikes.design.gaps import complement, inside, merged, unobserved, well_observed
from statewise.spikes.design.settings import Epoch, Regressors
from statewise.support.arrays import Floats, Ints, as_finite


class Timeline(NamedTuple):
    recording: Recording  # of the neurons that were observed well enough
    times: Floats  # (spike,), sorted
    units: Ints  # (spike,)
    span: tuple[float, float]  # when the recording can have been running
    gaps: Floats  # (gap, 2): when it was not observed
    only_in_trials: bool
    trials: pd.DataFrame  # in time order, indexed by their rows in the user's table
    numbers: Ints  # (trial,), from 1; a trial that was not observed keeps its number from others
    grid: Grid


def _require_whole_counting_bins(times: Floats, tick: float | None, width: float) -> None:
    """Bins that hold two of the source's bins and three in turn would look like two states."""
    if tick is None or (np.diff(times[:200_000]) == 0).mean() < 0.05:
        return
    ratio = width / tick
    if ratio < 20 and (ratio < 0.5 or abs(ratio - round(ratio)) > 0.02):
        raise InputError(
            f"The spike times are counts in bins of {tick:.6g} s, which do not fit into bins of "
            f"{width:g} s. Set `spikes.design.bin_width` to a multiple, such as "
            f"{tick * np.ceil(ratio):.6g}."
        )


def _unrecorded(times: Floats, tick: float | None, notes: list[str]) -> Floats:
    """Of a recording with no trials: the time before it, after it, and in its pauses."""
    pauses = coverage.pauses(times)
    if len(pauses):
        notes.append(
            f"No neuron fires for {np.diff(pauses).sum():,.0f} s in {len(pauses)} stretches, the "
            f"first from {pauses[0, 0]:.6g} s. They are taken for pauses in the recording."
        )
    gaps = np.vstack([[-np.inf, times[0]], pauses, [times[-1], np.inf]])
    return np.asarray(gaps + np.array([0.5, -0.5]) * (tick or 0))


def lay_out(recording: Recording, settings: Regressors, notes: list[str]) -> Timeline:
    epoch, has_trials = settings.epoch, not recording.trials.empty
    if not has_trials and (epoch != Epoch() or settings.scalars or recording.only_in_trials):
        raise InputError(
            f"{recording.trials_source} has no trials, which `epoch`, `scalars` and "
            "`only_in_trials` need. Name a table of them as `spikes.source.trials`."
        )
    times = as_finite(recording.times, "The spike times", ("spike",))
    if not len(times):
        raise InputError("The recording has no spikes.")
    whole = np.array([[times.min(), times.max()]])
    epochs = trial_epochs(recording, epoch)[1] if has_trials else whole
    recording = well_observed(recording, epochs, notes)
    order = np.argsort(recording.times, kind="stable")
    times, units = np.asarray(recording.times, float)[order], np.asarray(recording.units)[order]
    span, tick = clocks.recorded_span(times, units), clocks.counting_bin(times)
    _require_whole_counting_bins(times, tick, settings.bin_width)

    if has_trials:
        bare = epochs + np.array([epoch.before, -epoch.after])
        missing = coverage.between_trials(times, bare, epochs, recording.only_in_trials)
    else:
        missing = _unrecorded(times, tick, notes)
    gaps = merged(np.concatenate([unobserved(recording, recording.names), missing]))
    if only_in_trials := has_trials and len(missing) > 0:
        notes.append(
            "Spikes were kept only in or around the trials, so the time between them is taken as "
            "unknown, not as silence (`spikes.source.only_in_trials`)."
        )
    if has_trials:
        trials, grid = lay_out_trials(recording, settings, times, span, gaps, notes)
    else:
        trials, grid = segments.whole_stretches(complement(gaps), settings.bin_width)
    if settings.segment or not has_trials:
        trials, grid = segments.cut(trials, grid, settings, recording.task_clock, notes)
        numbers = trials.index.to_numpy()
    else:
        numbers = np.flatnonzero(~inside(gaps, *epochs.T)) + 1
    return Timeline(recording, times, units, span, gaps, only_in_trials, trials, numbers, grid)
