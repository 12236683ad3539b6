"""Continuous signals, such as speed or pupil size, as regressors."""

from typing import NamedTuple

import numpy as np

from statewise.data import clocks
from statewise.data.cells import fold
from statewise.data.recording import Recording, Signal
from statewise.errors import InputError, suggest
from statewise.spikes.design.epochs import Grid
from statewise.spikes.design.settings import Covariate
from statewise.spikes.design.spike_design import ranges
from statewise.support.arrays import Bools, Floats, first_rows

MAX_GAP = 0.5  # s: longer than a blink
_SPEED_SPAN = 0.1  # s: over less, a position changes mostly by the tracker's jitter
_LEAST_COVER = 0.25  # of the bins
_LONGEST = 20  # times the recording: a signal that lasts longer is not timed in seconds


class Trace(NamedTuple):
    """A signal's valid samples, joined by straight lines within each stretch that it covers."""

    times: Floats  # (sample,), rising
    values: Floats  # (sample, channel)
    stretches: Floats  # (stretch, 2): the times of the first and last samples
    interval: float  # the usual time between samples
    where: str
    binned: bool  # whether each sample is already one bin's mean

    def at(self, times: Floats) -> Floats:
        return np.column_stack([np.interp(times, self.times, own) for own in self.values.T])

    def stretch_of(self, times: Floats) -> Floats:
        """(2, time): the start and stop of the nearest stretch."""
        between = (self.stretches[:-1, 1] + self.stretches[1:, 0]) / 2
        return self.stretches[np.searchsorted(between, times)].T

    def covers(self, starts: Floats, width: float) -> Bools:
        first, last = self.stretch_of(starts + width / 2)
        reach = 1.001 * self.interval / (2 if self.binned else 1)
        return np.asarray((starts >= first - reach) & (starts + width <= last + reach))

    def means(self, starts: Floats, width: float) -> Floats:
        """(bin, channel): the mean over each bin, so that a fast signal is not aliased."""
        if self.binned:
            return self.at(starts + width / 2)
        level = self.values[0]  # taken off, so that the running sum keeps its digits
        values = self.values - level
        areas = np.diff(self.times)[:, None] * (values[1:] + values[:-1]) / 2
        totals = np.vstack([np.zeros_like(level), areas.cumsum(axis=0)])

        def integral(times: Floats) -> Floats:
            last = np.maximum(np.searchsorted(self.times, times, "right") - 1, 0)
            height = (values[last] + self.at(times) - level) / 2
            return np.asarray(totals[last] + (times - self.times[last])[:, None] * height)

        return np.asarray(level + (integral(starts + width) - integral(starts)) / width)

    def velocities(self, times: Floats) -> Floats:
        """(time, channel): the change a second around each time, never taken across a gap."""
        half, bounds = max(_SPEED_SPAN, self.interval) / 2, self.stretch_of(times)
        times = np.clip(times, *bounds)
        early, late = np.clip(times - half, *bounds), np.clip(times + half, *bounds)
        return (self.at(late) - self.at(early)) / np.maximum(late - early, 1e-9)[:, None]


def find_signal(covariate: Covariate, recording: Recording) -> Signal:
    """The signal that `covariate` names. Several names are the channels of one."""
    signals = recording.signals
    names, found = {fold(name): name for name in signals}, []
    for name in covariate.sources:
        if name not in signals and fold(name) not in names:
            advice = suggest(name, signals) if signals else "Name its table in `source.signals`."
            raise InputError(f"There is no signal {name!r} in {recording.signals_source}. {advice}")
        found.append(signals[name if name in signals else names[fold(name)]])
        if not np.array_equal(found[0].times, found[-1].times, equal_nan=True):
            raise InputError(f"{found[0].where} and {found[-1].where} have different times.")
    signal = found[0]._replace(values=np.column_stack([one.values for one in found]))
    return signal._replace(where=signal.where or f"The signal {covariate.sources[0]!r}")


def _valid(covariate: Covariate, values: Floats, notes: list[str]) -> Bools:
    """(sample,): those that were measured."""
    valid = np.isfinite(values)
    if covariate.valid is not None:
        valid &= covariate.valid.hold(values)
    elif (
        "pupil" in fold(" ".join([covariate.name, *covariate.sources]))
        and not (values < 0).any()
        and (values == 0).any()
    ):
        notes.append(f"A {covariate.name!r} of 0 is taken for a blink, not for a measurement.")
        valid &= values != 0
    return np.asarray(valid.all(axis=1))


def trace_of(covariate: Covariate, signal: Signal, notes: list[str], binned: float = 0) -> Trace:
    """The signal without its missing samples. `binned` is the width of its bins, if it has any."""
    times, where = np.asarray(signal.times, float), signal.where
    values = np.asarray(signal.values, float)
    values = values[:, None] if values.ndim == 1 else values
    kept = np.flatnonzero(_valid(covariate, values, notes) & np.isfinite(times))
    unique, first, same = np.unique(times[kept], return_index=True, return_inverse=True)
    if len(unique) < 2:
        raise InputError(f"{where} has fewer than two valid samples.")
    if (clash := (values[kept] != values[kept[first]][same]).any(axis=1)).mean() > 0.1:
        raise InputError(
            f"{where} has several values at one time, such as {times[kept][clash][0]:.6g} s. Give "
            "each signal a column of its own, with unrounded times from the recording's start."
        )
    steps = np.diff(unique)
    interval = binned or min(float(np.median(steps)), MAX_GAP if signal.on_change else np.inf)
    usual = np.inf if signal.on_change else MAX_GAP
    # Whatever the limit, neighbouring samples of a slow signal are joined.
    is_gap = steps > max(usual if covariate.max_gap is None else covariate.max_gap, 1.5 * interval)
    if not signal.on_change and (bridged := ~is_gap & (steps > 1.5 * interval)).any():
        notes.append(
            f"{bridged.sum():,} short gaps in {covariate.name!r}, of at most "
            f"{steps[bridged].max():.2g} s, are bridged by straight lines."
        )
    stretches = np.column_stack([unique[np.r_[True, is_gap]], unique[np.r_[is_gap, True]]])
    return Trace(unique, values[kept[first]], stretches, interval, where, bool(binned))


def check_clock(trace: Trace, spike_times: Floats) -> None:
    if (lasts := np.ptp(trace.times)) > _LONGEST * max(np.ptp(spike_times), 1):
        raise InputError(
            f"{trace.where}: its times span {lasts:.6g} s, and the spikes' "
            f"{np.ptp(spike_times):.6g} s. {clocks.TASK_ADVICE}"
        )


def _in_bins(covariate: Covariate, trace: Trace, starts: Floats, width: float) -> Floats:
    """(bin, channel): the signal, its velocity or its speed."""
    if covariate.derive is None:
        return trace.means(starts, width)
    n_points = int(np.ceil(4 * width / _SPEED_SPAN - 1e-9))
    total = np.zeros((len(starts), 1))
    for point in (np.arange(n_points) + 0.5) / n_points:
        velocity = trace.velocities(starts + point * width)
        is_speed = covariate.derive == "speed"
        total = total + (np.linalg.norm(velocity, axis=1, keepdims=True) if is_speed else velocity)
    return total / n_points


def signal_regressors(
    covariate: Covariate, trace: Trace, grid: Grid, basis: Floats, notes: list[str]
) -> tuple[dict[str, Floats], Bools]:
    """The (bin,) regressors by name, and the bins in which they are known.

    A kernel's regressors are Σ_lag basis[lag] · the signal `lag` bins earlier ("after") or later
    ("before"). A bin in which they are not known holds their mean, and must not be scored.
    """
    reach = len(basis) - 1
    past, future = (reach * (window in covariate.windows) for window in ("after", "before"))
    sizes = grid.lengths + past + future
    steps = ranges(np.full(len(sizes), -past), sizes)
    starts = np.repeat(grid.starts, sizes) + grid.width * steps
    rows = ranges(first_rows(sizes) + past, grid.lengths)
    n_missing = np.r_[0, np.cumsum(~trace.covers(starts, grid.width))]
    known = n_missing[rows + future + 1] == n_missing[rows - past]
    if known.mean() < _LEAST_COVER:
        lags = f", with the {reach * grid.width:.3g} s that its kernel needs" * bool(past + future)
        raise InputError(
            f"{trace.where} covers only {known.mean():.0%} of the bins{lags}. It runs from "
            f"{trace.times[0]:.6g} to {trace.times[-1]:.6g} s with {len(trace.stretches) - 1:,} "
            f"gaps, and the bins from {starts[past]:.6g} to {starts[rows[-1]]:.6g} s. Put it on "
            "the spikes' clock, or model only the trials that it covers. If it is written only "
            "when it changes, raise its `max_gap`."
        )
    if not known.all():
        notes.append(
            f"{np.sum(~known):,} of {len(known):,} bins are not scored, since {covariate.name!r} "
            f"was not measured in them{' or at a lag of its kernel' * bool(past + future)}."
        )
    channels, columns = _in_bins(covariate, trace, starts, grid.width).T, {}
    for number, values in enumerate(channels, 1):
        name = covariate.name if len(channels) == 1 else f"{covariate.name} {number}"
        if not covariate.windows:
            columns[name] = values
        for window in covariate.windows:
            for j, bump in enumerate(basis.T, 1):
                weights, shift = (bump, 0) if window == "after" else (bump[::-1], reach)
                columns[f"{name} {window} {j}"] = np.convolve(values, weights)[rows + shift]
    return {name: np.where(known, x, x[known].mean()) for name, x in columns.items()}, known
