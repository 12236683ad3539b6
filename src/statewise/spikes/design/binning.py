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
from statewise.data.recording import Recording
from statewise.errors import FitWarning, InputError, suggest
from statewise.spikes.design.basis import raised_cosines
from statewise.spikes.design.epochs import Grid, lay_out_trials, required_numbers, trial_epochs
from statewise.spikes.design.events import Train, event_trains, regressors_of
from statewise.spikes.design.gaps import inside, unobserved, well_observed, without_gaps
from statewise.spikes.design.settings import Basis, Regressors, Window
from statewise.spikes.design.spike_design import Kernel, SpikeDesign, ranges
from statewise.support.arrays import Floats, as_finite, as_lengths, first_rows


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
    _, epochs = trial_epochs(recording, settings.epoch)
    recording = well_observed(recording, epochs, notes)
    gaps = unobserved(recording, recording.names)
    times = as_finite(recording.times, "The spike times", ("spike",))
    order = np.argsort(times, kind="stable")
    times, units = times[order], np.asarray(recording.units)[order]
    span = clocks.recorded_span(times, units)
    trials, grid = lay_out_trials(recording, settings, times, span, gaps, notes)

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
        for train in event_trains(event, recording, trials, grid, span, len(basis), notes)
    ]
    used = {fold(event.source) for event in settings.events}
    if spare := [name for name in recording.events if fold(name) not in used]:
        notes.append(f"No kernel uses the recorded events {', '.join(map(repr, spare[:20]))}.")
    scalars = {
        name: np.repeat(required_numbers(trials, name, recording.trials_source), grid.lengths)
        for name in settings.scalars
    }
    design = _assemble(
        grid,
        basis,
        trains,
        scalars,
        notes,
        spikes=spikes,
        neurons=recording.names,
        history=settings.history,
        trials=trials.set_axis(np.flatnonzero(~inside(gaps, *epochs.T)) + 1),
        positions=recording.positions,
        task_clock=recording.task_clock,
        simulated=recording.simulated,
        subject=recording.subject,
        session=recording.session,
    )
    return without_gaps(design, gaps) if len(gaps) else design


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
        basis: What a study file has under `spikes.design.basis`.
        history: Whether a neuron's own earlier spikes predict it.
        continuous: Whether each trial begins as the last ends, so that filters carry over.

    Returns:
        What `SpikeGLMHMM` takes. The neurons are named "0", "1" and so on.

    Example:
        >>> import numpy as np, statewise as sw
        >>> counts = np.random.default_rng(0).poisson(0.5, (200, 3))
        >>> cue = np.arange(200) % 100 == 20  # in the 21st bin of each trial
        >>> sw.from_counts(counts, {"cue": cue}, lengths=[100, 100], bin_width=0.05)
        <SpikeDesign: 3 neurons, 2 trials, 200 bins of 50 ms, 11 regressors>
    """
    impulses, windows = impulses or {}, windows or {}
    for name in windows:
        if name not in impulses:
            raise InputError(f"windows: there is no event {name!r}. {suggest(name, impulses)}")
    events = [{"name": name, "windows": list(windows.get(name, ["after"]))} for name in impulses]
    given = {"bin_width": bin_width, "basis": basis or {}, "events": events}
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


def _assemble(
    grid: Grid,
    basis: Floats,
    trains: Sequence[Train],
    scalars: Mapping[str, Floats],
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
