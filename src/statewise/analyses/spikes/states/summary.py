"""What the states are: when they occur around an event, their kernels, and where they occur."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.states.settings import Figures
from statewise.data.cells import as_labels, fold
from statewise.data.columns import find_column, numbers
from statewise.errors import InputError, suggest
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Bools, Floats, Ints
from statewise.validation.findings import Finding
from statewise.validation.significance import holm, signed_rank_p

_WHERE = "spikes.figures: the trial table"
_MAX_GROUPS = 8
_PATHS = 3  # for each group


def _bins_at(design: SpikeDesign, times: Floats) -> Ints:
    """The scored bin that holds each time, or -1."""
    times = times + 1e-6 * design.bin_width
    bins = np.searchsorted(design.times, times, "right") - 1
    within = (bins >= 0) & (times < design.times[bins] + 1.0001 * design.bin_width)
    return np.where(within & design.scored[bins], bins, -1)


def _likeliest(design: SpikeDesign, posterior: Floats, times: Floats) -> Floats:
    bins = _bins_at(design, times)
    return np.where(bins < 0, np.nan, posterior[bins].argmax(axis=-1) + 1)


def _occurrences(design: SpikeDesign, source: str) -> Any:
    kernels = [i for i, kernel in enumerate(design.kernels) if fold(kernel.source) == fold(source)]
    return design.occurrences[design.occurrences["kernel"].isin(kernels)]


def _anchors(design: SpikeDesign, source: str | None) -> Floats:
    """(trial,): the time of the event's first occurrence in each trial, or NaN."""
    if source is None:
        return design.starts
    if fold(source) in map(fold, design.trials.columns):
        return numbers(design.trials, source, _WHERE) / design.task_clock
    if fold(source) not in (fold(kernel.source) for kernel in design.kernels):
        known = suggest(source, [*(k.source for k in design.kernels), *design.trials.columns])
        raise InputError(f"spikes.figures.align: there is no event or column {source!r}. {known}")
    first = _occurrences(design, source).groupby("trial")["time"].min()
    return np.asarray(first.reindex(design.trials.index), float)


def _groups(design: SpikeDesign, column: str | None, shown: Bools) -> dict[str, Bools]:
    if column is None:
        return {"all trials": shown}
    values = design.trials[find_column(design.trials, column, _WHERE)]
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


def event_kernel(design: SpikeDesign, model: SpikeGLMHMM, source: str, trials: Bools) -> Floats:
    """(neuron, state, lag): the change in log rate around one event in those `trials`.

    It adds up every kernel of the event, each scaled by its mean amplitude in them. The lags
    run from 1 − L to L − 1 bins, for a basis of L lags.
    """
    raw, L = model.raw_weights_, len(design.basis)
    total, events = np.zeros((*raw.shape[:2], 2 * L - 1)), _occurrences(design, source)
    chosen = events[events["trial"].isin(design.trials.index[trials])]
    for position, amplitude in chosen.groupby("kernel")["amplitude"].mean().items():
        response = amplitude * raw[..., design.columns(position)] @ design.basis.T
        if design.kernels[position].window == "after":
            total[..., L - 1 :] += response
        else:
            total[..., :L] += response[..., ::-1]
    return total


def _across_neurons(name: str, dims: tuple[str, ...], values: Floats) -> dict[str, Any]:
    sem = values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))
    return {name: (dims, values.mean(axis=0), {"units": "log rate"}), f"{name}_sem": (dims, sem)}


def _history(design: SpikeDesign, model: SpikeGLMHMM) -> dict[str, Any]:
    """The history kernels, and at each lag a test across neurons that the states differ."""
    kernels = model.raw_weights_[..., design.history_columns] @ design.basis.T
    p = np.ones(len(design.basis))
    for lag, values in enumerate(kernels.T):
        if len(values) == 2:
            p[lag] = signed_rank_p(values[0] - values[1])
        elif np.ptp(values, axis=0).any():
            p[lag] = stats.friedmanchisquare(*values).pvalue
    p = holm(p)
    lags = design.bin_width * np.arange(1, len(p) + 1)
    tests = {"history_lag": ("history_lag", lags, {"units": "s"}), "history_p": ("history_lag", p)}
    return _across_neurons("history_kernel", ("state", "history_lag"), kernels) | tests


def _paths(
    design: SpikeDesign, posterior: Floats, groups: dict[str, Bools], figures: Figures
) -> dict[str, Any]:
    """The positions on the first trials of each group, with the state at their own times."""
    assert design.positions is not None
    time, x, y = design.positions.sort_values("time")[["time", "x", "y"]].to_numpy(float).T
    stops = design.starts + design.lengths * design.bin_width
    if figures.path_stop is not None:
        stops = numbers(design.trials, figures.path_stop, _WHERE) / design.task_clock
    pieces = []
    for group, trials in enumerate(groups.values()):
        for trial in np.flatnonzero(trials)[:_PATHS]:
            on = (time >= design.starts[trial]) & (time < stops[trial] + figures.path_after)
            state = _likeliest(design, posterior, time[on])
            label = design.trials.index[trial]
            pieces.append(np.broadcast_arrays(group, label, x[on], y[on], state))
    columns = zip(("group", "trial", "x", "y", "state"), np.hstack(pieces), strict=True)
    return {f"path_{name}": ("point", values) for name, values in columns}


def _steps(window: tuple[float, float], width: float) -> Floats:
    first, last = np.floor(window[0] / width), np.ceil(window[1] / width)
    return np.asarray(width * np.arange(first, last))


def _aligned(
    design: SpikeDesign,
    posterior: Floats,
    anchors: Floats,
    groups: dict[str, Bools],
    figures: Figures,
) -> dict[str, Any]:
    """The likeliest state around each trial's anchor, and the share of trials in each state."""
    times = _steps(figures.window, design.bin_width)
    maps = _likeliest(design, posterior, anchors[:, None] + times)
    keys = anchors if figures.sort_by is None else numbers(design.trials, figures.sort_by, _WHERE)
    rows = [
        np.flatnonzero(group)[np.argsort(keys[group], kind="stable")] for group in groups.values()
    ]
    states = np.arange(1, posterior.shape[1] + 1)
    counts = np.array([(maps[group, :, None] == states).sum(axis=0, dtype=float) for group in rows])
    counts = gaussian_filter1d(counts, 1.0, axis=1, radius=2)  # five bins, as in the paper
    totals = counts.sum(axis=2, keepdims=True)
    return {
        "time": ("time", times, {"units": "s"}),
        "state_map": (("row", "time"), maps[np.concatenate(rows)]),
        "row_trial": ("row", design.trials.index.to_numpy()[np.concatenate(rows)]),
        "row_group": ("row", np.repeat(np.arange(len(rows)), [len(group) for group in rows])),
        "share": (("group", "time", "state"), counts / np.where(totals > 0, totals, np.nan)),
    }


def _example(
    design: SpikeDesign, posterior: Floats, zero: float, figures: Figures
) -> dict[str, Any]:
    """The posterior around one time, and the events that fall there."""
    times = _steps(figures.example_window or figures.window, design.bin_width)
    bins, events = _bins_at(design, zero + times), design.occurrences
    marks = {
        (time - zero, design.kernels[kernel].source)
        for kernel, time, _, amplitude in events.itertuples(index=False)
        if amplitude and times[0] <= time - zero <= times[-1]
    }
    shown = np.where(bins[:, None] < 0, np.nan, posterior[bins])
    return {
        "example_time": ("example_time", times, {"units": "s"}),
        "example": (("example_time", "state"), shown),
        "mark_time": ("mark", np.array([time for time, _ in sorted(marks)], float)),
        "mark_name": ("mark", np.array([name for _, name in sorted(marks)], str)),
    }


def align_trials(
    design: SpikeDesign, figures: Figures
) -> tuple[str | None, Floats, dict[str, Bools]]:
    """The event to align on, its time in each trial, and the groups. It checks `figures`."""
    source = figures.align or (design.kernels[0].source if design.kernels else None)
    anchors = _anchors(design, source)
    if not np.isfinite(anchors).any():
        source, anchors = None, design.starts
    if figures.example_trial > len(anchors):
        raise InputError(f"spikes.figures.example_trial: there are only {len(anchors)} trials.")
    if figures.sort_by is not None:
        numbers(design.trials, figures.sort_by, _WHERE)
    if figures.path_stop is not None and design.positions is not None:
        numbers(design.trials, figures.path_stop, _WHERE)
    return source, anchors, _groups(design, figures.group_by, np.isfinite(anchors))


def summarise(
    design: SpikeDesign, model: SpikeGLMHMM, figures: Figures | Mapping[str, Any]
) -> xr.Dataset:
    """All that the figure of the states shows. States count from 1; NaN is outside every trial."""
    figures = Figures.parse(figures)
    source, anchors, groups = align_trials(design, figures)
    shown, width, example = np.isfinite(anchors), design.bin_width, figures.example_trial - 1
    posterior = model.posterior(design)
    mean_count = design.counts[:, model.positions_in(design)].mean(axis=1)
    mean_count, scored = mean_count[design.scored], posterior[design.scored]
    seconds = width * np.maximum(scored.sum(axis=0), 1e-12)
    dwell = width / np.maximum(1 - np.diag(model.transitions_), 1e-12)
    zero = anchors[example] if shown[example] else design.starts[example]
    variables: dict[str, Any] = {
        "occupancy": ("state", scored.mean(axis=0)),
        "dwell": ("state", dwell, {"units": "s"}),
        "rate": ("state", mean_count @ scored / seconds, {"units": "Hz"}),
        **_aligned(design, posterior, anchors, groups, figures),
        **_example(design, posterior, zero, figures),
    }
    if source is not None and len(_occurrences(design, source)):
        kernels = np.stack([event_kernel(design, model, source, g) for g in groups.values()], 1)
        variables |= _across_neurons("event_kernel", ("group", "state", "lag"), kernels)
        lags = width * np.arange(1 - len(design.basis), len(design.basis))
        variables["lag"] = "lag", lags, {"units": "s"}
    if design.history:
        variables |= _history(design, model)
    if design.positions is not None:
        variables |= _paths(design, posterior, groups, figures)
    attributes = {
        "align": source or "the trial's start",
        "example_align": source if source and shown[example] else "the trial's start",
        "sort_by": figures.sort_by or "trial",
        "example_trial": figures.example_trial,
        "bin_width": width,
    }
    coords = {"state": np.arange(1, model.n_states + 1), "group": list(groups)}
    meaning = "The expected stay in a spike state, in seconds, weighted by occupancy"
    finding = Finding("spike_state_dwell_s", meaning, scored.mean(axis=0) @ dwell)
    return as_summary(xr.Dataset(variables, coords, attributes), design.simulated, [finding])
