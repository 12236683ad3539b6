"""The bins of each trial, from the trial table's times."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.data import clocks
from statewise.data.columns import numbers
from statewise.data.recording import Recording
from statewise.errors import InputError
from statewise.spikes.design.gaps import inside, overlapping
from statewise.spikes.design.settings import Epoch, Regressors
from statewise.spikes.design.spike_design import ranges
from statewise.support.arrays import Bools, Floats, Ints

MAX_BINS = 20_000_000


class Grid(NamedTuple):
    """Each trial's bins, which carry on in real time before and after it."""

    starts: Floats
    lengths: Ints
    width: float

    @property
    def slack(self) -> float:
        """In bins. A time on an edge belongs to the later bin, whatever its rounding."""
        return max(1e-6, 4 * float(np.spacing(np.abs(self.starts).max())) / self.width)

    def locate(self, times: Floats, before: int, after: int) -> tuple[Ints, Ints, Ints]:
        """Each sorted time within so many bins of a trial, as (its position, trial, bin)."""
        edges = self.starts - self.slack * self.width
        first = np.searchsorted(times, edges - before * self.width)
        sizes = np.searchsorted(times, edges + (self.lengths + after) * self.width) - first
        item, trial = ranges(first, sizes), np.repeat(np.arange(len(sizes)), sizes)
        step = np.floor((times[item] - edges[trial]) / self.width).astype(np.int64)
        return item, trial, np.clip(step, -before, self.lengths[trial] + after - 1)

    def owner(self, times: Floats) -> Ints:
        """The trial that each sorted time falls in, or -1."""
        item, trial, _ = self.locate(times, 0, 0)
        owners = np.full(len(times), -1)
        owners[item] = trial
        return owners


def required_numbers(
    trials: pd.DataFrame, name: str, where: str, needed: Bools | bool = True
) -> Floats:
    """A column's numbers, which the `needed` trials must have; the others get 0."""
    values = numbers(trials, name, where)
    if (missing := ~np.isfinite(values) & needed).any():
        raise InputError(f"{where}, row {trials.index[missing][0]}: {name!r} needs a number.")
    return np.where(needed, values, 0.0)


def _refuse_several_clocks(trials: pd.DataFrame, starts: Floats, stops: Floats, where: str) -> None:
    """Raise if trials of different runs take up the same time, as when each is clocked from 0.

    A run ends where the times go back, or where a column such as `run` changes. That alone is no
    fault: a table may be sorted by condition, and a session's runs may share its clock.
    """
    runs: list[Ints] = [np.cumsum(np.diff(starts, prepend=-np.inf) < 0)]
    for name, column in trials.items():
        if re.search(r"(?i)run|session", str(name)) and column.nunique() <= len(trials) / 5:
            runs.append(pd.factorize(column)[0])
    order = np.argsort(starts, kind="stable")
    one, next_one, lengths = order[:-1], order[1:], stops - starts
    overlap = stops[one] - starts[next_one] > np.minimum(lengths[one], lengths[next_one]) / 2
    for run in runs:
        clashes = np.flatnonzero(overlap & (run[one] != run[next_one]))
        if len(clashes) > max(1, overlap.sum() / 2):
            raise InputError(
                f"{where}, rows {trials.index[one[clashes[0]]]} and "
                f"{trials.index[next_one[clashes[0]]]} take up the same time, so the clock seems "
                "to restart. If the table holds several runs, choose one in `spikes.source`, as "
                "`session: {run: 1}`, or put all on the spikes' clock. If trials are listed twice, "
                "remove the copies. If they do overlap on one clock, sort the rows by their starts."
            )


def trial_epochs(recording: Recording, epoch: Epoch) -> tuple[pd.DataFrame, Floats]:
    """The trials in time order, and (trial, 2): the start and stop of each, in seconds."""
    where, clock = recording.trials_source, recording.task_clock
    starts = required_numbers(recording.trials, epoch.start, where) / clock - epoch.before
    stops = required_numbers(recording.trials, epoch.stop, where) / clock + epoch.after
    # Margins may overlap freely, unless they are all that there is of a trial.
    before, after = (0, 0) if epoch.start == epoch.stop else (epoch.before, epoch.after)
    _refuse_several_clocks(recording.trials, starts + before, stops - after, where)
    order = np.argsort(starts, kind="stable")
    trials, starts, stops = recording.trials.iloc[order], starts[order], stops[order]
    if (backward := stops <= starts).any():
        raise InputError(
            f"{where}, row {trials.index[backward][0]}: the trial does not end after it starts. "
            f"{epoch.stop!r} must be a time, not a duration."
        )
    return trials, np.column_stack([starts, stops])


def require_few_bins(n_bins: float) -> None:
    if n_bins > MAX_BINS:
        raise InputError(
            f"The trials would take {n_bins:,.0f} bins; the limit is {MAX_BINS:,}. Use wider "
            f"bins, or check their times. {clocks.TASK_ADVICE}"
        )


def lay_out_trials(
    recording: Recording,
    settings: Regressors,
    times: Floats,
    span: tuple[float, float],
    gaps: Floats,
    notes: list[str],
) -> tuple[pd.DataFrame, Grid]:
    """The observed trials in time order, and their whole bins, which never overlap."""
    width, where = settings.bin_width, recording.trials_source
    trials, epochs = trial_epochs(recording, settings.epoch)
    unseen = inside(gaps, *epochs.T)
    if unseen.all():
        raise InputError(f"The neurons were observed in none of the trials. {clocks.TASK_ADVICE}")
    if unseen.any():
        notes.append(f"{unseen.sum()} trials were not observed or are invalid, and are left out.")
    trials, (starts, stops) = trials[~unseen], epochs[~unseen].T
    clocks.check_trials(starts, stops, times, span)
    silent = clocks.silent_trials(starts, stops, times) & ~overlapping(gaps, starts, stops)
    if silent.any():
        raise InputError(
            f"{where}, row {trials.index[silent][0]}: no neuron fires in this trial, or in "
            f"{silent.sum() - 1} others. If the recording was paused, use a copy of the table "
            "without those trials."
        )
    if cut := np.sum((starts < span[0]) | (stops > span[1])):
        notes.append(f"{cut} trials reach beyond the recorded spikes and were cut to them.")
        starts = starts + width * np.where(starts < span[0], (times[0] - starts) // width, 0)
        stops = np.where(stops > span[1], times[-1] + width, stops)
    following = np.append(starts[1:], np.inf)
    if too_long := np.sum(stops > following + 1e-6 * width):
        notes.append(f"{too_long} trials overlapped the next one, and now end where it begins.")
    sizes = (np.minimum(stops, following) - starts) / width
    require_few_bins(sizes.sum())
    lengths = np.floor(sizes + Grid(starts, np.empty(0, np.int64), width).slack).astype(np.int64)
    if (empty := np.flatnonzero(lengths < 1)).size:
        raise InputError(
            f"{where}, row {trials.index[empty[0]]}: less than one bin ({width:g} s) passes before "
            "the trial ends or the next one starts. Is a trial listed twice?"
        )
    return trials, Grid(starts, lengths, width)
