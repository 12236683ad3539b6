"""The times and amplitudes of events, and the regressors that they give."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from statewise.data import clocks
from statewise.data.cells import fold
from statewise.data.columns import comparable, find_column, matching, numbers
from statewise.data.recording import Recording
from statewise.errors import InputError, suggest
from statewise.spikes.design.epochs import Grid, required_numbers
from statewise.spikes.design.settings import Event
from statewise.spikes.design.spike_design import Kernel
from statewise.support.arrays import Bools, Floats, Ints, as_finite, first_rows


class Train(NamedTuple):
    """A kernel and its events, in time order."""

    kernel: Kernel
    times: Floats
    trials: Ints
    amplitudes: Floats


def event_trains(
    event: Event,
    recording: Recording,
    trials: pd.DataFrame,
    grid: Grid,
    span: tuple[float, float],
    n_lags: int,
    notes: list[str],
) -> Iterator[Train]:
    """The kernels that `event` declares: for each window, a plain one and one scaled `by`."""
    times, owners = _event_times(event.source, recording, trials, grid, span, n_lags)
    unique, first = np.unique(times, return_index=True)
    if repeats := len(times) - len(unique):
        notes.append(f"{repeats} repeated times of the event {event.source!r} were counted once.")
    times, owners, where = unique, owners[first], recording.trials_source
    # The last entry, which -1 selects, is for events between the trials.
    counted = np.append(matching(trials, event.where, where), not event.where)
    scales = {event.name: counted.astype(float)}
    if event.by is not None:
        needed = counted[:-1] & np.isin(np.arange(len(trials)), owners)
        values = _modulator(event.by, event.codes, trials, where, needed)
        scales[f"{event.name} × {event.by}"] = np.append(values, 0.0)
    for window in event.windows:
        for name, scale in scales.items():
            kernel = Kernel(f"{name} {window}", event.source, window)
            yield Train(kernel, times, owners, scale[owners])


def _event_times(
    name: str,
    recording: Recording,
    trials: pd.DataFrame,
    grid: Grid,
    span: tuple[float, float],
    n_lags: int,
) -> tuple[Floats, Ints]:
    """An event's times, from a trial column or else the event table, and the trial of each."""
    found = [times for key, times in recording.events.items() if fold(key) == fold(name)]
    if fold(name) in map(fold, trials.columns):
        where = recording.trials_source
        times = numbers(trials, name, where) / recording.task_clock
        own = times[np.isfinite(times)]
        if found and not np.isin(own.round(6), np.concatenate(found).round(6)).all():
            raise InputError(
                f"{name!r} is both a column of {where} and a recorded event with other times. "
                "Rename one of them."
            )
        margin = np.maximum(grid.lengths, n_lags) * grid.width
        bounds = grid.starts - margin, grid.starts + 2 * margin
        astray = clocks.check_events(name, times, *bounds, "its trial")
        # A placeholder such as 0 or -1 lies before its trial; a true event may come long after.
        if (early := astray & (times < grid.starts)).any():
            raise InputError(
                f"{where}, row {trials.index[early][0]}: {name!r} is {times[early][0]:.6g} s, long "
                "before its trial. If the event did not happen, leave the cell empty."
            )
        return own, np.flatnonzero(np.isfinite(times))
    if not found:
        known = suggest(name, [*recording.events, *map(str, trials.columns)])
        raise InputError(f"{name!r} is neither a trial column nor a recorded event. {known}")
    times = np.sort(as_finite(np.concatenate(found), f"The times of {name!r}", ("event",)))
    clocks.check_events(name, times, np.array(span[0]), np.array(span[1]), "the recording")
    return times, grid.owner(times)


def _modulator(
    by: str, codes: Mapping[str, float] | None, trials: pd.DataFrame, where: str, needed: Bools
) -> Floats:
    if codes is None:
        return required_numbers(trials, by, where, needed)
    column = trials[find_column(trials, by, where)]
    lookup = {comparable(label): code for label, code in codes.items()}
    values = np.array([lookup.get(comparable(label), np.nan) for label in column])
    if (missing := np.isnan(values) & needed).any():
        row, label = column.index[missing][0], column[missing].iloc[0]
        raise InputError(f"{where}, row {row}: `codes` has no number for {label!r} in {by!r}.")
    return np.where(needed, values, 0.0)


def regressors_of(grid: Grid, basis: Floats, train: Train) -> Any:
    """(bin, bump): Σ_lag basis[lag] · amplitude of the events `lag` bins earlier, or later."""
    lags, after = np.arange(len(basis)), train.kernel.window == "after"
    reach = (len(basis), 0) if after else (0, len(basis))
    item, trial, step = grid.locate(train.times, *reach)
    steps = step[:, None] + (lags if after else -lags)
    pair, lag = np.nonzero((steps >= 0) & (steps < grid.lengths[trial, None]))
    rows = first_rows(grid.lengths)[trial[pair]] + steps[pair, lag]
    shape = (grid.lengths.sum(), len(basis))
    lagged = sparse.csr_array((train.amplitudes[item[pair]], (rows, lag)), shape)
    return lagged @ sparse.csr_array(basis)
