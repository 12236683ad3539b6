"""The rates around each event, as recorded and as the model predicts them, and every kernel."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.alignment import (
    TRIAL_START,
    Moments,
    align_trials,
    bins_around,
    moments_of,
    occurrences_of,
    steps_with_data,
    well_covered,
)
from statewise.analyses.spikes.kernels import signal_kernels, single_kernel, states_share
from statewise.analyses.spikes.states.settings import Figures
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats, Ints

_MOST_POINTS = 60  # on a time axis. Bins are pooled to keep within it
_MOST_PREDICTED = 20_000_000  # bins × neurons that are held in memory at once


def _pooling(design: SpikeDesign, moments: Moments, steps: Ints, points: Ints) -> Any:
    """(point, bin), sparse: how often a bin counts towards the point that each step is in."""
    bins = bins_around(design, moments, steps)
    rows = np.broadcast_to(points, bins.shape)[bins >= 0]
    shape = points[-1] + 1, design.n_bins
    return sparse.csr_array((np.ones(len(rows)), (rows, bins[bins >= 0])), shape)


def _predicted_sums(design: SpikeDesign, model: SpikeGLMHMM, pooling: Any) -> Floats:
    """`pooling` times the model's expected counts, which are made for some trials at a time."""
    sums = np.zeros((pooling.shape[0], len(model.neurons_)))
    batch = np.cumsum(design.lengths) * len(model.neurons_) // _MOST_PREDICTED
    for number in np.unique(batch):
        bins = np.flatnonzero(batch[design.trial_of_bin] == number)
        sums += pooling[:, bins] @ model.predict(design.take(batch == number))
    return sums


def _aligned_rates(
    design: SpikeDesign, model: SpikeGLMHMM, sets: Sequence[Moments], steps: Ints
) -> tuple[Floats, Floats, Floats]:
    """The times, the (source, set, time, neuron) rates in Hz, and (set, time) seconds of data."""
    pooled = ceil(len(steps) / _MOST_POINTS)
    points = steps // pooled - steps[0] // pooled  # so that time 0 is on an edge
    pooling = sparse.vstack([_pooling(design, one, steps, points) for one in sets], "csc")
    observed = (pooling @ design.counts[:, model.positions_in(design)]).toarray()
    sums = np.stack([observed, _predicted_sums(design, model, pooling)])
    seconds = design.bin_width * pooling.sum(axis=1).reshape(len(sets), -1)
    seconds = np.where(well_covered(seconds), seconds, np.nan)
    times = design.bin_width * np.bincount(points, steps + 0.5) / np.bincount(points)
    return times, sums.reshape(2, *seconds.shape, -1) / seconds[..., None], seconds


def _kernels(dim: str, named: Mapping[str, Floats]) -> dict[str, Any]:
    """Those of the (neuron, state, lag) kernels that hold data, along `dim`."""
    if not (held := {name: one for name, one in named.items() if np.isfinite(one).any()}):
        return {}
    kernels = np.stack(list(held.values()), 2)
    attributes = {"units": "log rate", "shared_by_states": int(states_share(kernels))}
    return {dim: list(held), f"{dim}s": (("neuron", "state", dim, "lag"), kernels, attributes)}


def summarise(
    design: SpikeDesign, model: SpikeGLMHMM, figures: Figures | Mapping[str, Any]
) -> xr.Dataset:
    """Rates around the event that trials are aligned to, by group, and around every other event.

    They are NaN at times that hold no data, or hardly any.
    """
    figures = Figures.parse(figures)
    source, anchors, groups = align_trials(design, figures)
    aligned = Moments.in_trials(anchors, np.isfinite(anchors))
    sources = dict.fromkeys(kernel.source for kernel in design.kernels)
    events = {name: moments_of(design, occurrences_of(design, name)) for name in sources}
    events = {source or TRIAL_START: aligned} | events
    spans = {name: steps_with_data(design, one, figures.window) for name, one in events.items()}
    events = {name: one for name, one in events.items() if len(spans[name])}
    held = np.concatenate([steps_with_data(design, aligned, figures.window), *spans.values()])
    by_group = [Moments.in_trials(anchors, group) for group in groups.values()]
    sets, steps = [aligned, *by_group, *events.values()], np.arange(held.min(), held.max() + 1)
    times, rates, seconds = _aligned_rates(design, model, sets, steps)

    hertz, of_groups = {"units": "Hz"}, slice(1, 1 + len(groups))
    of_events = slice(of_groups.stop, None)
    variables: dict[str, Any] = {
        "rate": (("source", "time", "neuron"), rates[:, 0], hertz),
        "group_rate": (("source", "group", "time", "neuron"), rates[:, of_groups], hertz),
        "group_seconds": (("group", "time"), seconds[of_groups]),
        "event_rate": (("source", "event", "time", "neuron"), rates[:, of_events], hertz),
        "time": ("time", times, {"units": "s"}),
    }
    kernels = {one.name: single_kernel(design, model, n) for n, one in enumerate(design.kernels)}
    variables |= _kernels("kernel", kernels)
    variables |= _kernels("signal_kernel", signal_kernels(design, model))
    coords = {
        "source": ["recorded", "model"],
        "neuron": list(model.neurons_),
        "state": np.arange(1, len(model.initial_) + 1),
        "group": list(groups),
        "event": list(events),
    }
    attributes = {"align": source or TRIAL_START, "bin_width": design.bin_width}
    notes = []
    if unseen := [name for name in spans if name not in events]:
        notes.append(f"No bin lies within `spikes.figures.window` of {', '.join(unseen)}.")
    return as_summary(xr.Dataset(variables, coords, attributes), design.simulated, notes=notes)
