"""Building a design, from spike times or from counts that are already binned."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from statewise.data import clocks
from statewise.data.cells import fold
from statewise.data.recording import Recording, Signal
from statewise.errors import FitWarning, InputError, suggest
from statewise.spikes.design.basis import raised_cosines
from statewise.spikes.design.epochs import Grid, required_numbers
from statewise.spikes.design.events import Train, event_trains, regressors_of
from statewise.spikes.design.observed_bins import observed_bins, unknown_history
from statewise.spikes.design.settings import Basis, Derivative, Regressors, Window
from statewise.spikes.design.signals import (
    MAX_GAP,
    check_clock,
    find_signal,
    signal_regressors,
    trace_of,
)
from statewise.spikes.design.spike_design import Kernel, SpikeDesign, ranges
from statewise.spikes.design.timeline import lay_out
from statewise.support.arrays import Bools, Floats, as_finite, as_lengths, first_rows


def bin_recording(
    recording: Recording, settings: Regressors | Mapping[str, Any] | None = None
) -> SpikeDesign:
    """Bin a recording's spikes, and build the regressors that predict them.

    Args:
        recording: From `read_recording`.
        settings: What a study file has under `spikes.design`: the bin width, the stretch of each
            trial, the events, and so on. By default, 50 ms bins and only the spike history.

    Returns:
        What `SpikeGLMHMM` takes. Its `counts` are (bin, neuron), with the trials end to end.

    Example:
        >>> import statewise as sw
        >>> from statewise.spikes.example_recording import simulate_recording
        >>> recording, _ = simulate_recording({"neurons": 3, "trials": 4, "trial_duration": 5})
        >>> sw.bin_recording(recording, {"bin_width": 0.1, "events": [{"name": "cue"}]})
        <SpikeDesign (simulated): 3 neurons, 4 trials, 200 bins of 100 ms, 11 regressors>
    """
    settings = Regressors.parse(settings or {}, "the spike design")
    basis, notes = raised_cosines(settings.basis, settings.bin_width), list(recording.notes)
    timeline = lay_out(recording, settings, notes)
    recording, times, units, span, _, _, trials, numbers, grid = timeline

    item, trial, step = grid.locate(times, len(basis), 0)
    if not (step >= 0).any():
        raise InputError(
            f"No spike falls in a trial: check the trials' times. {clocks.TASK_ADVICE}"
        )
    rows = (first_rows(grid.lengths + len(basis)) + len(basis))[trial] + step
    shape = (grid.lengths.sum() + len(basis) * len(trials), len(recording.names))
    scored, unknown, ignored = observed_bins(timeline, basis, settings.history, notes)
    rows, item = rows[~ignored[rows]], item[~ignored[rows]]
    spikes = sparse.csc_array((np.ones(len(rows), np.float32), (rows, units[item])), shape)

    trains = [
        train
        for event in settings.events
        for train in event_trains(event, recording, trials, grid, span, len(basis), notes)
    ]
    used = {fold(event.source) for event in settings.events}
    if spare := [name for name in recording.events if fold(name) not in used]:
        notes.append(f"No kernel uses the recorded events {', '.join(map(repr, spare[:20]))}.")
    scalars = {
        name: np.repeat(required_numbers(trials, name, recording.trials_source), grid.lengths)
        for name in settings.scalars
    }
    for covariate in settings.signals:
        trace = trace_of(covariate, find_signal(covariate, recording), notes)
        check_clock(trace, times)
        columns, known = signal_regressors(covariate, trace, grid, basis, notes)
        scalars, scored = scalars | columns, scored & known
    return _assemble(
        grid,
        basis,
        trains,
        scalars | unknown,
        scored,
        notes,
        spikes=spikes,
        neurons=recording.names,
        history=settings.history,
        trials=trials.set_axis(numbers),
        positions=recording.positions,
        task_clock=recording.task_clock,
        simulated=recording.simulated,
        subject=recording.subject,
        session=recording.session,
        unit_table=recording.unit_table,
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
    only_in_trials: bool = False,
    signals: Mapping[str, ArrayLike] | None = None,
    derive: Mapping[str, Derivative] | None = None,
    units: pd.DataFrame | Mapping[str, ArrayLike] | None = None,
) -> SpikeDesign:
    """The design for spikes that are already binned.

    Args:
        counts: (bin, neuron), dense or sparse.
        impulses: For each event, its count in each bin, or that times a value that scales it.
        lengths: Each trial's number of bins. None is one sequence.
        bin_width: In seconds.
        windows: For an event, "before", "after" (the default) or both. A signal has a kernel only
            if it is named here.
        scalars: For each name, a value for each trial or for each bin.
        basis: What a study file has under `spikes.design.basis`.
        history: Whether a neuron's own earlier spikes predict it.
        continuous: Whether each trial begins as the last ends, so that filters carry over.
        only_in_trials: Whether the neurons fired unrecorded before each trial. The history that
            is not known then gets regressors of its own; otherwise it is taken as silent.
        signals: For each continuous signal, (bin,) or (bin, channel) values. Runs of NaN up to
            0.5 s are bridged, and bins in longer ones are not scored.
        derive: For a signal that is a position, "speed" or "velocity".
        units: Columns that describe the neurons, such as `{"region": ["CA1", "CA1", "V1"]}`.

    Returns:
        What `SpikeGLMHMM` takes. The neurons are named "0", "1" and so on.

    Example:
        >>> import numpy as np, statewise as sw
        >>> counts = np.random.default_rng(0).poisson(0.5, (200, 3))
        >>> cue = np.arange(200) % 100 == 20  # in the 21st bin of each trial
        >>> sw.from_counts(counts, {"cue": cue}, lengths=[100, 100], bin_width=0.05)
        <SpikeDesign: 3 neurons, 2 trials, 200 bins of 50 ms, 11 regressors>
    """
    impulses, windows, signals, derive = impulses or {}, windows or {}, signals or {}, derive or {}
    for key, names, known_names in (
        ("windows: there is no event or signal", windows, [*impulses, *signals]),
        ("derive: there is no signal", derive, list(signals)),
    ):
        for name in set(names) - set(known_names):
            raise InputError(f"{key} {name!r}. {suggest(name, known_names)}")
    events = [{"name": name, "windows": list(windows.get(name, ["after"]))} for name in impulses]
    given: dict[str, Any] = {"bin_width": bin_width, "basis": basis or {}, "events": events}
    given["signals"] = [
        {"name": name, "windows": list(windows.get(name, [])), "derive": derive.get(name)}
        for name in signals
    ]
    settings = Regressors.parse(given, "the arguments of from_counts")
    bumps, matrix = raised_cosines(settings.basis, bin_width), _as_counts(counts)
    (n_bins, n_neurons), n_lags = matrix.shape, len(bumps)
    sizes = as_lengths(lengths, n_bins)
    firsts = first_rows(sizes)
    steps = firsts if continuous else first_rows(sizes + n_lags + 1)
    grid = Grid(bin_width * steps.astype(float), sizes, bin_width)

    rows = ranges(firsts - n_lags, sizes + n_lags)
    rows[rows < (0 if continuous else np.repeat(firsts, sizes + n_lags))] = n_bins
    matrix.resize(n_bins + 1, n_neurons)  # an empty row, for history that is not known

    centres, trains = bin_width * (ranges(steps, sizes) + 0.5), []
    for event, values in zip(settings.events, impulses.values(), strict=True):
        amplitudes = _per_bin(values, f"The impulses of {event.name!r}", n_bins)
        times, amplitudes = centres[amplitudes != 0], amplitudes[amplitudes != 0]
        for window in event.windows:
            kernel = Kernel(f"{event.name} {window}", event.name, window)
            trains.append(Train(kernel, times, grid.owner(times), amplitudes))
    columns = {}
    for name, values in (scalars or {}).items():
        per_trial = np.shape(values) == sizes.shape
        columns[name] = _per_bin(np.repeat(values, sizes) if per_trial else values, name, n_bins)
    scored, notes = np.ones(n_bins, bool), list[str]()
    # No gap that is bridged may be as long as the time that the grid leaves between trials.
    longest = {"max_gap": MAX_GAP if continuous else min(MAX_GAP, n_lags * bin_width)}
    for covariate, values in zip(settings.signals, signals.values(), strict=True):
        signal = _binned_signal(values, covariate.name, centres)
        trace = trace_of(covariate.model_copy(update=longest), signal, notes, bin_width)
        regressors, known = signal_regressors(covariate, trace, grid, bumps, notes)
        columns, scored = columns | regressors, scored & known
    if only_in_trials and history:
        columns |= unknown_history(rows == n_bins, sizes, bumps)
    neurons = tuple(map(str, range(n_neurons)))
    if units is not None and len(units := pd.DataFrame(units)) != n_neurons:
        raise InputError(f"units has {len(units)} rows, but counts has {n_neurons} neurons.")
    return _assemble(
        grid,
        bumps,
        trains,
        columns,
        scored,
        notes,
        spikes=matrix[rows].tocsc(),
        neurons=neurons,
        unit_table=None if units is None else pd.DataFrame(units).set_axis(pd.Index(neurons)),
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


def _binned_signal(values: ArrayLike, name: str, centres: Floats) -> Signal:
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The signal {name!r} must hold numbers: {error}") from None
    if array.ndim not in (1, 2) or len(array) != len(centres):
        raise InputError(
            f"The signal {name!r} has shape {array.shape}, but counts has {len(centres)} bins."
        )
    return Signal(centres, array, f"The signal {name!r}")


def _assemble(
    grid: Grid,
    basis: Floats,
    trains: Sequence[Train],
    scalars: Mapping[str, Floats],
    scored: Bools,
    notes: list[str],
    **fields: Any,
) -> SpikeDesign:
    n_bins = int(grid.lengths.sum())
    filtered = [regressors_of(grid, basis, train) for train in trains]
    unused = [t.kernel.name for t, f in zip(trains, filtered, strict=True) if not f.count_nonzero()]
    if unused:
        notes.append(f"No event falls in a trial for {', '.join(unused)}: their weights are 0.")
        warnings.warn(notes[-1], FitWarning, stacklevel=3)
    numbers = [*fields["trials"].index, 0]  # 0 is for events between the trials
    occurrences = [
        (position, time, numbers[trial], amplitude)
        for position, train in enumerate(trains)
        for time, trial, amplitude in zip(*(part.tolist() for part in train[1:]), strict=True)
    ]
    design = SpikeDesign(
        events=sparse.hstack([sparse.csr_array((n_bins, 0)), *filtered], format="csr"),
        scalars=np.column_stack([np.empty((n_bins, 0)), *scalars.values()]),
        lengths=grid.lengths,
        starts=grid.starts,
        scored=scored,
        basis=basis,
        bin_width=grid.width,
        kernels=tuple(train.kernel for train in trains),
        scalar_names=tuple(scalars),
        occurrences=pd.DataFrame(occurrences, columns=["kernel", "time", "trial", "amplitude"]),
        notes=tuple(dict.fromkeys(notes)),
        **fields,
    )
    if not scored.any():
        raise InputError("There is no bin in which the spikes and every signal are all known.")
    return design if scored.all() else design.take(np.unique(design.trial_of_bin[scored]))
