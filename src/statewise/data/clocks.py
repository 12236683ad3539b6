"""Checks that spikes, trials and events are in seconds on one clock."""

import numpy as np

from statewise.errors import InputError
from statewise.support.arrays import Bools, Floats, Ints

SPIKE_ADVICE = (
    "Set `spikes.source.spike_clock` to 1000 if they are in milliseconds, or to the sampling rate "
    "if they are in samples."
)
TASK_ADVICE = (
    "Are they in milliseconds or samples, or on another clock than the spikes? "
    "`spikes.source.task_clock` and `spike_clock` set the ticks a second."
)
_LONGEST_INTERVAL = 3.5  # s: the median interval between the spikes of a 0.2 Hz neuron
BINNED = 0.0015  # s: times on a coarser grid are those of bins, which hold any count


def counting_bin(times: Floats) -> float | None:
    """If the sorted spike `times` stand for counts in bins, the bins' width.

    Each trial may have a grid of its own, so the long steps between trials need not fit it.
    """
    steps = np.diff(times[:200_000])
    steps = steps[steps > 1e-6]
    for tick in np.quantile(steps, [0, 0.05], method="lower") if len(steps) else ():
        ticks = steps / tick
        fits, is_short = np.abs(ticks - np.rint(ticks)) < 0.05, ticks < 50
        if tick > BINNED and (fits.all() or (is_short.sum() > 20 and fits[is_short].mean() > 0.9)):
            return float(steps[fits & (np.rint(ticks) == 1)].mean())
    return None


def recorded_span(times: Floats, units: Ints) -> tuple[float, float]:
    """When the recording can have been running, given its sorted spike `times`."""
    if not len(times):
        raise InputError("The recording has no spikes.")
    sample = slice(0, 200_000)
    order = np.argsort(units[sample], kind="stable")
    intervals = np.diff(times[sample][order])[np.diff(units[sample][order]) == 0]
    intervals = intervals[intervals > 0]
    if len(intervals) >= 20 and (typical := np.median(intervals)) > _LONGEST_INTERVAL:
        raise InputError(
            f"A neuron's spikes are typically {typical:.4g} s apart, so the spike times seem to "
            f"be in milliseconds or samples, not in seconds. {SPIKE_ADVICE}"
        )
    return active_span(times)


def active_span(times: Floats) -> tuple[float, float]:
    """A population that is silent for twenty of its mean intervals is not being recorded."""
    if len(times) <= 20:
        return -np.inf, np.inf
    margin = 20 * np.ptp(times) / (len(times) - 1)
    return times.min() - margin, times.max() + margin


def check_trials(starts: Floats, stops: Floats, times: Floats, span: tuple[float, float]) -> None:
    """Refuse trials that the spikes do not cover, which would be binned as silence."""
    outside = (stops <= span[0]) | (starts >= span[1])
    extents = (
        f"The trials run from {starts.min():.6g} to {stops.max():.6g} s and the spikes from "
        f"{times[0]:.6g} to {times[-1]:.6g} s"
    )
    if outside.any():
        raise InputError(
            f"{extents}, so {outside.sum()} of {len(starts)} trials lie outside the recording. "
            f"{TASK_ADVICE} Only if the clocks agree and the recording is just shorter than the "
            "task, use a copy of the table without those trials."
        )
    ratio = (stops.max() - starts.min()) / max(times[-1] - times[0], 1e-9)
    if np.isfinite(span[0]) and not 1 / 300 < ratio < 300:
        raise InputError(f"{extents}: the two do not seem to be in the same unit. {TASK_ADVICE}")


def silent_trials(starts: Floats, stops: Floats, times: Floats) -> Bools:
    """Trials with no spike at all, where the others' rate makes that all but impossible."""
    counts = np.searchsorted(times, stops) - np.searchsorted(times, starts)
    durations, active = stops - starts, counts > 0
    rate = np.quantile(counts[active] / durations[active], 0.1) if active.any() else 0.0
    return np.asarray(~active & (rate * durations > 20))


def check_events(name: str, times: Floats, earliest: Floats, latest: Floats, place: str) -> Bools:
    """Which `times` are not between `earliest` and `latest`. If most are not, it is refused."""
    astray = (times < earliest) | (times > latest)
    if 2 * astray.sum() > np.isfinite(times).sum():
        raise InputError(
            f"Most times of the event {name!r}, such as {times[astray][0]:.6g} s, lie far outside "
            f"{place}. Times must count from the recording's start, not the trial's. {TASK_ADVICE}"
        )
    return astray
