"""The bins around events, for figures that show only the times that hold data."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from statewise.analyses.spikes.states.settings import Figures
from statewise.data.cells import as_labels, fold
from statewise.data.columns import find_column, numbers
from statewise.errors import InputError, suggest
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.support.arrays import Array, Bools, Floats, Ints

WHERE = "spikes.figures: the trial table"
TRIAL_START = "trial start"
_MAX_GROUPS = 8
_MAX_OCCURRENCES = 2000  # of one event. An average over more would look no different
_LEAST_COVER = 0.05


class Moments(NamedTuple):
    """Times in seconds, and the position in the design of the trial that each belongs to."""

    times: Floats
    trials: Ints

    @classmethod
    def in_trials(cls, anchors: Floats, chosen: Bools) -> "Moments":
        return cls(anchors[chosen], np.flatnonzero(chosen))


def bins_at(design: SpikeDesign, times: Floats) -> Ints:
    """The scored bin that holds each time, or -1."""
    times = times + 1e-4 * design.bin_width  # a time on an edge is in the later bin
    bins = np.searchsorted(design.times, times, "right") - 1
    within = (bins >= 0) & (times < design.times[bins] + 1.00005 * design.bin_width)
    return np.where(within & design.scored[bins], bins, -1)


def _unbroken(design: SpikeDesign, trials: Ints) -> tuple[Floats, Floats]:
    """The start and the end of the run of back-to-back trials that each of `trials` is in."""
    stops = design.starts + design.lengths * design.bin_width
    pause = design.starts[1:] - stops[:-1] > 0.9999 * design.bin_width
    run = np.r_[0, np.cumsum(pause)][trials]
    return design.starts[np.r_[True, pause]][run], stops[np.r_[pause, True]][run]


def bins_around(design: SpikeDesign, moments: Moments, steps: Ints) -> Ints:
    """(moment, step): the scored bin so many steps after each moment, or -1.

    A row reaches into another trial only if no pause comes between. Otherwise the late part of
    an average over short trials would be made of the trials that follow them.
    """
    first, last = (end[:, None] for end in _unbroken(design, moments.trials))
    bins = bins_at(design, moments.times[:, None] + design.bin_width * steps)
    return np.where((design.times[bins] >= first) & (design.times[bins] < last), bins, -1)


def steps_with_data(design: SpikeDesign, moments: Moments, window: tuple[float, float]) -> Ints:
    """The steps of `window`, less those at its ends at which no moment has a scored bin."""
    first, last = _unbroken(design, moments.trials)
    low = max(window[0], np.min(first - moments.times, initial=window[1]))
    high = min(window[1], np.max(last - moments.times, initial=window[0]))
    steps = np.arange(int(np.floor(low / design.bin_width)), ceil(high / design.bin_width))
    held = np.flatnonzero((bins_around(design, moments, steps) >= 0).any(axis=0))
    return steps[held[0] : held[-1] + 1] if len(held) else steps[:0]


def well_covered(amounts: Array) -> Bools:
    """Where, along the last axis, the data are at least a twentieth of those at the fullest."""
    most = amounts.max(axis=-1, keepdims=True, initial=0)
    return np.asarray((amounts > 0) & (amounts >= _LEAST_COVER * most))


def occurrences_of(design: SpikeDesign, source: str) -> Any:
    kernels = [i for i, kernel in enumerate(design.kernels) if fold(kernel.source) == fold(source)]
    return design.occurrences[design.occurrences["kernel"].isin(kernels)]


def moments_of(design: SpikeDesign, occurrences: Any) -> Moments:
    """The rows of `design.occurrences` that count. One between trials goes with the nearest."""
    counted = occurrences[occurrences["amplitude"] != 0].drop_duplicates("time")
    counted = counted[counted["trial"].isin([0, *design.trials.index])].sort_values("time")
    counted = counted.iloc[:: max(ceil(len(counted) / _MAX_OCCURRENCES), 1)]
    times, own = counted["time"].to_numpy(float), design.trials.index.get_indexer(counted["trial"])
    stops = design.starts + design.lengths * design.bin_width
    nearest = np.searchsorted((stops[:-1] + design.starts[1:]) / 2, times)
    return Moments(times, np.where(own < 0, nearest, own))


def _anchors(design: SpikeDesign, source: str | None) -> Floats:
    """(trial,): the time of the event's first occurrence in each trial, or NaN."""
    if source is None:
        return design.starts
    if fold(source) in map(fold, design.trials.columns):
        return numbers(design.trials, source, WHERE) / design.task_clock
    if fold(source) not in (fold(kernel.source) for kernel in design.kernels):
        known = suggest(source, [*(k.source for k in design.kernels), *design.trials.columns])
        raise InputError(f"spikes.figures.align: there is no event or column {source!r}. {known}")
    first = occurrences_of(design, source).groupby("trial")["time"].min()
    return np.asarray(first.reindex(design.trials.index), float)


def _groups(design: SpikeDesign, column: str | None, shown: Bools) -> dict[str, Bools]:
    if column is None:
        return {"all trials": shown}
    values = design.trials[find_column(design.trials, column, WHERE)]
    codes, labels = as_labels(values)
    present = as_labels(values[shown].sort_values())[1]
    if len(present) > _MAX_GROUPS:
        raise InputError(
            f"spikes.figures.group_by: {column!r} has {len(present)} values; "
            f"the limit is {_MAX_GROUPS}."
        )
    return {
        f"{column} {label or 'missing'}": shown & (codes == labels.index(label))
        for label in present
    }


def _any_data(design: SpikeDesign, anchors: Floats, window: tuple[float, float]) -> bool:
    return (
        len(steps_with_data(design, Moments.in_trials(anchors, np.isfinite(anchors)), window)) > 0
    )


def align_trials(
    design: SpikeDesign, figures: Figures
) -> tuple[str | None, Floats, dict[str, Bools]]:
    """The event to align on, its time in each trial, and the groups. It checks `figures`."""
    source = figures.align or (design.kernels[0].source if design.kernels else None)
    anchors = _anchors(design, source)
    if not _any_data(design, anchors, figures.window):
        source, anchors = None, design.starts
        if not _any_data(design, anchors, figures.window):
            raise InputError("spikes.figures.window: no trial has a bin in this window.")
    if figures.example_trial > len(anchors):
        raise InputError(f"spikes.figures.example_trial: there are only {len(anchors)} trials.")
    if figures.sort_by is not None:
        numbers(design.trials, figures.sort_by, WHERE)
    if figures.path_stop is not None and design.positions is not None:
        numbers(design.trials, figures.path_stop, WHERE)
    return source, anchors, _groups(design, figures.group_by, np.isfinite(anchors))
