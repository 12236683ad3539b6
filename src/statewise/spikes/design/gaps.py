"""Time in which neurons were not observed. It is not silence, so it is not scored.

Intervals are (interval, 2) arrays of starts and stops, in seconds.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from statewise.data.recording import Recording
from statewise.support.arrays import Bools, Floats

_SLACK = 1e-6  # s: intervals that only touch do not overlap


def merged(intervals: Floats) -> Floats:
    """The same time as sorted, disjoint intervals."""
    starts, stops = intervals[np.argsort(intervals[:, 0])].T
    stops = np.maximum.accumulate(stops)
    breaks = starts[1:] > stops[:-1] + _SLACK
    if not len(starts):
        return intervals
    return np.column_stack([starts[np.r_[True, breaks]], stops[np.r_[breaks, True]]])


def complement(intervals: Floats) -> Floats:
    between = np.r_[-np.inf, merged(intervals).ravel(), np.inf].reshape(-1, 2)
    return np.asarray(between[between[:, 1] > between[:, 0]])


def unobserved(recording: Recording, names: Iterable[str]) -> Floats:
    """The gaps: when the recording was invalid, or any of these neurons was not observed."""
    own = [complement(recording.observed[name]) for name in names if name in recording.observed]
    return merged(np.concatenate([recording.invalid, *own]))


def overlapping(gaps: Floats, starts: Floats, stops: Floats) -> Bools:
    """Which of the spans from `starts` to `stops` meet a gap."""
    ended = np.searchsorted(gaps[:, 1], starts + _SLACK, "right")
    return np.searchsorted(gaps[:, 0], stops - _SLACK) > ended


def inside(gaps: Floats, starts: Floats, stops: Floats) -> Bools:
    """Which of the spans lie wholly in a gap."""
    return ~overlapping(complement(gaps), starts, stops)


def _seconds_observed(gaps: Floats, trials: Floats) -> float:
    seen = complement(merged(np.concatenate([gaps, complement(trials)])))
    return float(np.diff(seen).sum())


def well_observed(recording: Recording, trials: Floats, notes: list[str]) -> Recording:
    """The recording without the neurons that would cost more data than they bring.

    A bin is scored only if all neurons were observed in it. The least observed are left out for
    as long as that raises neurons × seconds.
    """
    if not recording.observed:
        return recording
    own = [unobserved(recording, [name]) for name in recording.names]
    order = np.argsort([-_seconds_observed(gaps, trials) for gaps in own], kind="stable")
    gaps, amounts = recording.invalid, []
    for count, neuron in enumerate(order, 1):
        gaps = merged(np.concatenate([gaps, own[neuron]]))
        amounts.append(count * _seconds_observed(gaps, trials))
    kept = np.zeros(len(order), bool)
    kept[order[: len(order) - np.argmax(amounts[::-1])]] = True
    if kept.all():
        return recording
    names, spikes = np.array(recording.names), kept[recording.units]
    notes.append(
        f"{np.sum(~kept)} neurons were observed for only part of the trials, and are left out: "
        f"{', '.join(names[~kept][:20])}."
    )
    return replace(
        recording,
        times=recording.times[spikes],
        units=(np.cumsum(kept) - 1)[recording.units[spikes]],
        names=tuple(names[kept].tolist()),
    )
