"""When spikes were recorded at all, as far as the spikes themselves show it.

Intervals are (interval, 2) arrays of starts and stops, in seconds. Spike times are sorted.
"""

import numpy as np

from statewise.spikes.design.gaps import complement
from statewise.spikes.design.spike_design import ranges
from statewise.support.arrays import Floats, Ints

# Numbers of spikes that the population would have fired, at its usual rate.
_CHANCE = 20  # a silence that misses fewer may be chance
_CERTAIN = 100
_SHORTEST_PAUSE = 10.0  # s: far longer than a down state


def _silences(times: Floats, intervals: Floats) -> tuple[Floats, Ints]:
    """The stretches with no spike into which the spikes divide the intervals, and whose each is."""
    firsts = np.searchsorted(times, intervals[:, 0], "right")
    counts = np.maximum(np.searchsorted(times, intervals[:, 1]) - firsts, 0)
    inner, ends = times[ranges(firsts, counts)], np.cumsum(counts)
    starts = np.insert(inner, ends - counts, intervals[:, 0])
    stops = np.insert(inner, ends, intervals[:, 1])
    return np.column_stack([starts, stops]), np.repeat(np.arange(len(counts)), counts + 1)


def between_trials(times: Floats, trials: Floats, epochs: Floats, declared: bool | None) -> Floats:
    """The time that was cut out of a recording that kept spikes only in and around its `trials`.

    Unless it is `declared`, that is so if most intervals between trials are mostly one silence,
    and these silences are far too long for chance. Otherwise there are no such intervals.
    `epochs` are the trials with the margins that are modelled.
    """
    rate = np.diff(np.searchsorted(times, epochs)).sum() / np.diff(epochs).sum()
    if declared is False or not rate:
        return np.empty((0, 2))
    intervals = complement(trials)
    silences, owner = _silences(times, intervals)
    is_cut = (np.bincount(owner) == 1)[owner] | (rate * np.diff(silences)[:, 0] > _CHANCE)
    silences, owner = silences[is_cut], owner[is_cut]
    longest = np.zeros(len(intervals))
    np.maximum.at(longest, owner, np.diff(silences)[:, 0])
    is_mostly_cut = (longest > np.diff(intervals)[:, 0] / 2)[1:-1]
    is_clear = rate * longest[1:-1][is_mostly_cut].sum() > _CERTAIN
    if not (declared or (is_clear and is_mostly_cut.mean() > 0.5)):
        return np.empty((0, 2))
    # Spikes that fill a margin were kept up to its edge, not only up to the last of them.
    for side, edges in enumerate((np.sort(epochs[:, 1]), np.sort(epochs[:, 0]))):
        own = silences[:, side]
        nearest = edges[np.clip(np.searchsorted(edges, own) - side, 0, len(edges) - 1)]
        beyond = (own - nearest) * (1 if side else -1)
        moves = (own != intervals[owner, side]) & (beyond > 0) & (rate * beyond < _CHANCE)
        own[moves] = nearest[moves]
    return np.asarray(silences[silences[:, 1] > silences[:, 0]])


def pauses(times: Floats) -> Floats:
    """In a recording with no trials: the silences of all neurons that no brain state explains."""
    steps = np.diff(times)
    is_long = steps > _SHORTEST_PAUSE
    usual = steps[~is_long].mean() if not is_long.all() else np.inf
    after = np.flatnonzero(is_long & (steps > _CERTAIN * usual))
    return np.column_stack([times[after], times[after + 1]])
