"""A recording's activity in a window of each trial, in the order of the choice model's trials."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from statewise.analyses.joint.neurons.matching import name_of
from statewise.analyses.joint.neurons.settings import Neurons
from statewise.data.cells import label
from statewise.data.columns import numbers
from statewise.errors import InputError
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats, Ints


class Activity(NamedTuple):
    """Arrays have a row for each of the session's trials, with NaN where nothing was measured."""

    session: int  # its position in the choice model's design
    rates: Floats  # (trial, unit), in Hz
    states: Floats  # (trial, neural state): mean probabilities. No columns without a model
    units: list[str]
    regions: list[str]  # each unit's, or ""


def window_means(recording: SpikeDesign, settings: Neurons) -> sparse.csr_array:
    """(trial, bin): takes the mean over the bins whose centres lie in each trial's window.

    A trial's row is empty unless all of its window was scored. A rate over part of the window would
    depend on how long the trial was.
    """
    where, width = f"For `neurons.event`, the recording {name_of(recording)}", recording.bin_width
    events = numbers(recording.trials, settings.event, where) / recording.task_clock
    edges = (events - recording.starts)[:, None] + settings.window
    first, end = np.ceil(edges / width - 0.5 - 1e-6).T  # in the trial's own bins
    trial = recording.trial_of_bin
    step = np.round((recording.times - recording.starts[trial]) / width)
    inside = recording.scored & (step >= first[trial]) & (step < end[trial])
    counts = np.bincount(trial[inside], minlength=len(events))
    bins = np.flatnonzero(inside & (counts == end - first)[trial])
    if not len(bins):
        raise InputError(
            f"No trial of the recording {name_of(recording)} has bins in all of `neurons.window`, "
            f"from {settings.window[0]:g} to {settings.window[1]:g} s after {settings.event!r}. "
            f"The window needs at least one bin of {width:g} s, and must lie within "
            "`spikes.design.epoch`, whose `before` and `after` widen it."
        )
    shape = len(events), recording.n_bins
    return sparse.csr_array((1 / counts[trial[bins]], (trial[bins], bins)), shape)


def activity_of(
    recording: SpikeDesign,
    model: SpikeGLMHMM | None,
    settings: Neurons,
    session: int,
    position: Ints,
    n_trials: int,
) -> Activity:
    """`position` is `match_trials`' result, among the session's `n_trials`."""
    means = window_means(recording, settings)
    used = (position >= 0) & (np.diff(means.indptr) > 0)

    def in_order(values: Floats) -> Floats:
        result = np.full((n_trials, values.shape[1]), np.nan)
        result[position[used]] = values[used]
        return result

    rates = in_order((means @ recording.counts).toarray() / recording.bin_width)
    states = np.empty((n_trials, 0))
    if model is not None and model.n_states > 1:
        states = in_order(means @ model.posterior(recording))
    regions = recording.units.get("region", [""] * len(recording.neurons))
    return Activity(session, rates, states, list(recording.neurons), list(map(label, regions)))
