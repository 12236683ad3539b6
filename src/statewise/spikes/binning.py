"""Building a design, from spike times or from counts that are already binned."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from statewise.arrays import Bools, Floats, Ints, as_finite, as_lengths, first_rows
from statewise.errors import FitWarning, InputError, suggest
from statewise.io.cells import fold
from statewise.io.tables import find_column, numbers
from statewise.spikes import clocks
from statewise.spikes.basis import raised_cosines
from statewise.spikes.conditions import comparable, matching
from statewise.spikes.design import Kernel, SpikeDesign, ranges
from statewise.spikes.recording import Recording
from statewise.spikes.settings import Basis, Event, Regressors, Window

MAX_BINS = 20_000_000


class _Grid(NamedTuple):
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


class _Train(NamedTuple):
    """A kernel and its events, in time order."""

    kernel: Kernel
    times: Floats
    trials: Ints
    amplitudes: Floats


def bin_recording(
    recording: Recording, settings: Regressors | Mapping[str, Any] | None = None
) -> SpikeDesign:
    """The design that `settings` (the config's `spikes.design` block) declares."""
    settings = Regressors.parse(settings or {}, "the spike design")
    basis = raised_cosines(settings.basis)
    times = as_finite(recording.times, "The spike times", ("spike",))
    order = np.argsort(times, kind="stable")
    times, units = times[order], np.asarray(recording.units)[order]
    span = clocks.recorded_span(times, units)
    notes: list[str] = []
    trials, grid = _epochs(recording, settings, times, span, notes)

    item, trial, step = grid.locate(times, len(basis), 0)
    if not (step >= 0).any():
        raise InputError(
            f"No spike falls in a trial: check the trials' times. {clocks.TASK_ADVICE}"
        )
    rows = (first_rows(grid.lengths + len(basis)) + len(basis))[trial] + step
    shape = (grid.lengths.sum() + len(basis) * len(trials), len(recording.names))
    spikes = sparse.csc_array((np.ones(len(rows), np.float32), (rows, units[item])), shape)

    trains = [
        train
        for event in settings.events
        for train in _trains(event, recording, trials, grid, span, len(basis), notes)
    ]
    used = {fold(event.source) for event in settings.events}
    if spare := [name for name in recording.events if fold(name) not in used]:
        notes.append(f"No kernel uses the recorded events {', '.join(map(repr, spare[:20]))}.")
    values = [_filled(trials, name, recording.trials_source) for name in settings.scalars]
    return _assemble(
        grid,
        basis,
        trains,
        {
            name: np.repeat(v, grid.lengths)
            for name, v in zip(settings.scalars, values, strict=True)
        },
        notes,
        spikes=spikes,
        neurons=recording.names,
        history=settings.history,
        trials=trials.set_axis(pd.RangeIndex(1, len(trials) + 1)),
        positions=recording.positions,
        task_clock=recording.task_clock,
        simulated=recording.simulated,
    )


def from_counts(
    counts: Any,
    impulses: Mapping[str, ArrayLike] | None = None,
    lengths: ArrayLike | None = None,
    *,
    bin_width: float,
    windows: Mapping[str, Sequence[Window]] | None = None,
    scalars: Mapping[str, ArrayLike] | None = None,
    basis: Basis | Mapping[str, Any] | None = None,
    history: bool = True,
    continuous: bool = False,
) -> SpikeDesign:
    """The design for spikes that are already binned.

    Args:
        counts: (bin, neuron), dense or sparse.
        impulses: For each event, its count in each bin, or that times a value that scales it.
        lengths: Each trial's number of bins. None is one sequence.
        bin_width: In seconds.
        windows: For an event, "before", "after" (the default) or both.
        scalars: For each name, a value for each trial or for each bin.
        continuous: Whether each trial begins as the last ends, so that filters carry over.
    """
    impulses, windows = impulses or {}, windows or {}
    for name in windows.keys() - impulses.keys():
        raise InputError(f"windows: there is no event {name!r}. {suggest(name, impulses)}")
    events = [{"name": name, "windows": list(windows.get(name, ["after"]))} for name in impulses]
    given = {"bin_width": bin_width, "basis": basis or {}, "events": events}
    settings = Regressors.parse(given, "the arguments of from_counts")
    bumps, matrix = raised_cosines(settings.basis), _as_counts(counts)
    (n_bins, n_neurons), n_lags = matrix.shape, len(bumps)
    sizes = as_lengths(lengths, n_bins)
    firsts = first_rows(sizes)
    steps = firsts if continuous else first_rows(sizes + n_lags + 1)
    grid = _Grid(bin_width * steps.astype(float), sizes, bin_width)

    rows = ranges(firsts - n_lags, sizes + n_lags)
    rows[rows < (0 if continuous else np.repeat(firsts, sizes + n_lags))] = n_bins
    matrix.resize(n_bins + 1, n_neurons)  # an empty row, for history that is not known

    centres, trains = bin_width * (ranges(steps, sizes) + 0.5), []
    for event, values in zip(settings.events, impulses.values(), strict=True):
        amplitudes = _per_bin(values, f"The impulses of {event.name!r}", n_bins)
        times, amplitudes = centres[amplitudes != 0], amplitudes[amplitudes != 0]
        for window in event.windows:
            kernel = Kernel(f"{event.name} {window}", event.name, window)
            trains.append(_Train(kernel, times, grid.owner(times), amplitudes))
    columns = {}
    for name, values in (scalars or {}).items():
        per_trial = np.shape(values) == sizes.shape
        columns[name] = _per_bin(np.repeat(values, sizes) if per_trial else values, name, n_bins)
    return _assemble(
        grid,
        bumps,
        trains,
        columns,
        [],
        spikes=matrix[rows].tocsc(),
        neurons=tuple(map(str, range(n_neurons))),
        history=history,
        trials=pd.DataFrame({"start": grid.starts}, pd.RangeIndex(1, len(sizes) + 1)),
    )


def _as_counts(counts: Any) -> Any:
    try:
        matrix = sparse.csr_array(counts if sparse.issparse(counts) else np.asarray(counts))
        matrix = matrix.astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"counts must be a (bin, neuron) array of numbers: {error}") from None
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"counts must have shape (bin, neuron), not {matrix.shape}.")
    values = matrix.data
    wrong = np.flatnonzero(~((values >= 0) & (values < 2**24) & (values == np.floor(values))))
    if len(wrong):
        row = np.searchsorted(matrix.indptr, wrong[0], "right") - 1
        raise InputError(
            f"counts must be whole numbers of spikes, not rates, but is {values[wrong[0]]:g} at "
            f"bin {row}, neuron {matrix.indices[wrong[0]]}."
        )
    return matrix


def _per_bin(values: ArrayLike, name: str, n_bins: int) -> Floats:
    array = as_finite(values, name, ("bin",))
    if len(array) != n_bins:
        raise InputError(f"{name} has {len(array)} values, but counts has {n_bins} bins (rows).")
    return array


def _filled(trials: pd.DataFrame, name: str, where: str, needed: Bools | bool = True) -> Floats:
    values = numbers(trials, name, where)
    if (missing := ~np.isfinite(values) & needed).any():
        raise InputError(f"{where}, row {trials.index[missing][0]}: {name!r} needs a number.")
    return np.where(needed, values, 0.0)


def _epochs(
    recording: Recording,
    settings: Regressors,
    times: Floats,
    span: tuple[float, float],
    notes: list[str],
) -> tuple[pd.DataFrame, _Grid]:
    """The trials in time order, and their whole bins, which never overlap."""
    epoch, width, where = settings.epoch, settings.bin_width, recording.trials_source
    if recording.trials.empty:
        raise InputError(f"{where} has no trials.")
    starts = _filled(recording.trials, epoch.start, where) / recording.task_clock - epoch.before
    stops = _filled(recording.trials, epoch.stop, where) / recording.task_clock + epoch.after
    order = np.argsort(starts, kind="stable")
    trials, starts, stops = recording.trials.iloc[order], starts[order], stops[order]
    if (backward := stops <= starts).any():
        raise InputError(
            f"{where}, row {trials.index[backward][0]}: the trial does not end after it starts. "
            f"{epoch.stop!r} must be a time, not a duration."
        )
    clocks.check_trials(starts, stops, times, span)
    if (silent := clocks.silent_trials(starts, stops, times)).any():
        raise InputError(
            f"{where}, row {trials.index[silent][0]}: no neuron fires in this trial, or in "
            f"{silent.sum() - 1} others. If the recording was paused, delete those trials."
        )
    if cut := np.sum((starts < span[0]) | (stops > span[1])):
        notes.append(f"{cut} trials reach beyond the recorded spikes and were cut to them.")
        starts = starts + width * np.where(starts < span[0], (times[0] - starts) // width, 0)
        stops = np.where(stops > span[1], times[-1] + width, stops)
    following = np.append(starts[1:], np.inf)
    if overlapping := np.sum(stops > following + 1e-6 * width):
        notes.append(f"{overlapping} trials overlapped the next one, and now end where it begins.")
    sizes = (np.minimum(stops, following) - starts) / width
    if sizes.sum() > MAX_BINS:
        raise InputError(
            f"The trials would take {sizes.sum():,.0f} bins; the limit is {MAX_BINS:,}. Use wider "
            f"bins, or check their times. {clocks.TASK_ADVICE}"
        )
    lengths = np.floor(sizes + _Grid(starts, order, width).slack).astype(np.int64)
    if (empty := np.flatnonzero(lengths < 1)).size:
        raise InputError(
            f"{where}, row {trials.index[empty[0]]}: less than one bin ({width:g} s) passes before "
            "the trial ends or the next one starts. Is a trial listed twice?"
        )
    return trials, _Grid(starts, lengths, width)


def _trains(
    event: Event,
    recording: Recording,
    trials: pd.DataFrame,
    grid: _Grid,
    span: tuple[float, float],
    n_lags: int,
    notes: list[str],
) -> Iterator[_Train]:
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
            yield _Train(kernel, times, owners, scale[owners])


def _event_times(
    name: str,
    recording: Recording,
    trials: pd.DataFrame,
    grid: _Grid,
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
        return _filled(trials, by, where, needed)
    column = trials[find_column(trials, by, where)]
    lookup = {comparable(label): code for label, code in codes.items()}
    values = np.array([lookup.get(comparable(label), np.nan) for label in column])
    if (missing := np.isnan(values) & needed).any():
        row, label = column.index[missing][0], column[missing].iloc[0]
        raise InputError(f"{where}, row {row}: `codes` has no number for {label!r} in {by!r}.")
    return np.where(needed, values, 0.0)


def _filter(grid: _Grid, basis: Floats, train: _Train) -> Any:
    """(bin, bump): Σ_lag basis[lag] · amplitude of the events `lag` bins earlier, or later."""
    lags, after = np.arange(len(basis)), train.kernel.window == "after"
    item, trial, step = grid.locate(train.times, len(basis) * after, len(basis) * (not after))
    steps = step[:, None] + (lags if after else -lags)
    pair, lag = np.nonzero((steps >= 0) & (steps < grid.lengths[trial, None]))
    rows = first_rows(grid.lengths)[trial[pair]] + steps[pair, lag]
    shape = (grid.lengths.sum(), len(basis))
    lagged = sparse.csr_array((train.amplitudes[item[pair]], (rows, lag)), shape)
    return lagged @ sparse.csr_array(basis)


def _assemble(
    grid: _Grid,
    basis: Floats,
    trains: Sequence[_Train],
    scalars: Mapping[str, Floats],
    notes: list[str],
    **fields: Any,
) -> SpikeDesign:
    n_bins = int(grid.lengths.sum())
    filtered = [_filter(grid, basis, train) for train in trains]
    unused = [t.kernel.name for t, f in zip(trains, filtered, strict=True) if not f.count_nonzero()]
    if unused:
        notes.append(f"No event falls in a trial for {', '.join(unused)}: their weights are 0.")
        warnings.warn(notes[-1], FitWarning, stacklevel=3)
    occurrences = [
        (position, time, trial + 1, amplitude)
        for position, train in enumerate(trains)
        for time, trial, amplitude in zip(*(part.tolist() for part in train[1:]), strict=True)
    ]
    return SpikeDesign(
        events=sparse.hstack([sparse.csr_array((n_bins, 0)), *filtered], format="csr"),
        scalars=np.column_stack([np.empty((n_bins, 0)), *scalars.values()]),
        lengths=grid.lengths,
        starts=grid.starts,
        scored=np.ones(n_bins, bool),
        basis=basis,
        bin_width=grid.width,
        kernels=tuple(train.kernel for train in trains),
        scalar_names=tuple(scalars),
        occurrences=pd.DataFrame(occurrences, columns=["kernel", "time", "trial", "amplitude"]),
        notes=tuple(dict.fromkeys(notes)),
        **fields,
    )
