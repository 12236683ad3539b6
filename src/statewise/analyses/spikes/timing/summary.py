"""When the states occur around an event, their kernels, and where they occur."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import stats
from scipy.ndimage import gaussian_filter1d

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.alignment import (
    TRIAL_START,
    WHERE,
    Moments,
    align_trials,
    bins_around,
    bins_at,
    occurrences_of,
    steps_with_data,
    well_covered,
)
from statewise.analyses.spikes.kernels import event_kernel, history_kernel, states_share
from statewise.analyses.spikes.states.settings import Figures
from statewise.data.columns import numbers
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Bools, Floats, Ints
from statewise.validation.findings import SignificanceTest
from statewise.validation.significance import holm, signed_rank_p

_PATHS = 3  # for each group


def _likeliest(posterior: Floats, bins: Ints) -> Floats:
    return np.where(bins < 0, np.nan, posterior[bins].argmax(axis=-1) + 1)


def _across_neurons(name: str, dims: tuple[str, ...], values: Floats) -> dict[str, Any]:
    """The mean and its standard error, and the root mean square, in which signs cannot cancel."""
    attributes = {"units": "log rate", "shared_by_states": int(states_share(values))}
    return {
        name: (dims, values.mean(axis=0), attributes),
        f"{name}_sem": (dims, values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))),
        f"{name}_rms": (dims, np.sqrt(np.mean(values**2, axis=0))),
    }


def _history(
    design: SpikeDesign, model: SpikeGLMHMM
) -> tuple[dict[str, Any], list[SignificanceTest]]:
    """The history kernels, and at each lag a test across neurons that the states differ."""
    kernels = history_kernel(design, model)
    lags, p = (
        design.bin_width * np.arange(1, len(design.basis) + 1),
        np.full(len(design.basis), np.nan),
    )
    tested = np.flatnonzero(np.ptp(kernels, axis=1).max(axis=0) > 1e-9)
    for lag in tested:
        values = kernels[..., lag].T
        if len(values) == 2:
            p[lag] = signed_rank_p(values[0] - values[1])
        else:
            p[lag] = stats.friedmanchisquare(*values).pvalue
    corrected, spread = holm(p), np.ptp(kernels.mean(axis=0), axis=0)
    family = "The states' spike-history kernels differ, across neurons"
    measure = "The range of the states' mean kernels at {:.4g} s, in log rate"
    tests = [
        SignificanceTest(family, measure.format(lags[lag]), spread[lag], p[lag], corrected[lag])
        for lag in tested
    ]
    variables = _across_neurons("history_kernel", ("state", "history_lag"), kernels)
    variables["history_lag"] = "history_lag", lags, {"units": "s"}
    return variables | {"history_p": ("history_lag", corrected)}, tests


def _event_kernels(
    design: SpikeDesign, model: SpikeGLMHMM, source: str, groups: dict[str, Bools]
) -> dict[str, Any]:
    kernels = np.stack([event_kernel(design, model, source, g) for g in groups.values()], 2)
    if np.isnan(kernels).all():
        return {}
    lags = design.bin_width * np.arange(1 - len(design.basis), len(design.basis))
    variables = _across_neurons("event_kernel", ("state", "group", "lag"), kernels)
    return variables | {"lag": ("lag", lags, {"units": "s"})}


def _paths(
    design: SpikeDesign, posterior: Floats, groups: dict[str, Bools], figures: Figures
) -> dict[str, Any]:
    """The positions on the first trials of each group, with the state at their own times."""
    assert design.positions is not None
    time, x, y = design.positions.sort_values("time")[["time", "x", "y"]].to_numpy(float).T
    stops = design.starts + design.lengths * design.bin_width
    if figures.path_stop is not None:
        stops = numbers(design.trials, figures.path_stop, WHERE) / design.task_clock
    pieces = []
    for group, trials in enumerate(groups.values()):
        for trial in np.flatnonzero(trials)[:_PATHS]:
            on = (time >= design.starts[trial]) & (time < stops[trial] + figures.path_after)
            state = _likeliest(posterior, bins_at(design, time[on]))
            label = design.trials.index[trial]
            pieces.append(np.broadcast_arrays(group, label, x[on], y[on], state))
    columns = zip(("group", "trial", "x", "y", "state"), np.hstack(pieces), strict=True)
    return {f"path_{name}": ("point", values) for name, values in columns}


def _aligned(
    design: SpikeDesign,
    posterior: Floats,
    anchors: Floats,
    groups: dict[str, Bools],
    figures: Figures,
) -> dict[str, Any]:
    """The likeliest state around each trial's anchor, and the share of trials in each state."""
    shown = Moments.in_trials(anchors, np.isfinite(anchors))
    steps = steps_with_data(design, shown, figures.window)
    maps = np.full((len(anchors), len(steps)), np.nan)
    maps[shown.trials] = _likeliest(posterior, bins_around(design, shown, steps))
    keys = anchors if figures.sort_by is None else numbers(design.trials, figures.sort_by, WHERE)
    rows = [
        np.flatnonzero(group)[np.argsort(keys[group], kind="stable")] for group in groups.values()
    ]
    states = np.arange(1, posterior.shape[1] + 1)
    counts = np.array([(maps[group, :, None] == states).sum(axis=0, dtype=float) for group in rows])
    covered = well_covered(counts.sum(axis=2))[..., None]
    counts = gaussian_filter1d(counts, 1.0, axis=1, radius=2)  # five bins, as in the paper
    totals = counts.sum(axis=2, keepdims=True)
    return {
        "time": ("time", design.bin_width * steps, {"units": "s"}),
        "state_map": (("row", "time"), maps[np.concatenate(rows)]),
        "row_trial": ("row", design.trials.index.to_numpy()[np.concatenate(rows)]),
        "row_group": ("row", np.repeat(np.arange(len(rows)), [len(group) for group in rows])),
        "share": (("group", "time", "state"), counts / np.where(covered, totals, np.nan)),
    }


def _example(
    design: SpikeDesign, posterior: Floats, source: str | None, anchors: Floats, figures: Figures
) -> dict[str, Any]:
    """The posterior around the example trial's anchor, and the events that fall there."""
    trial, window = np.array([figures.example_trial - 1]), figures.example_window or figures.window
    zero = Moments(anchors[trial], trial)
    if np.isnan(zero.times[0]) or not len(steps_with_data(design, zero, window)):
        source, zero = None, Moments(design.starts[trial], trial)
        window = 0, design.lengths[trial[0]] * design.bin_width
    steps = steps_with_data(design, zero, window)
    bins, times = bins_around(design, zero, steps)[0], design.bin_width * steps
    events = design.occurrences.assign(time=design.occurrences["time"] - zero.times[0])
    seen = events["time"].between(times[0], times[-1] + design.bin_width) & events["amplitude"].ne(
        0
    )
    kernels = events["kernel"][seen]
    marks = sorted(
        set(zip(events["time"][seen], (design.kernels[k].source for k in kernels), strict=True))
    )
    return {
        "example_time": ("example_time", times, {"units": "s", "align": source or TRIAL_START}),
        "example": (
            ("example_time", "state"),
            np.where(bins[:, None] < 0, np.nan, posterior[bins]),
        ),
        "mark_time": ("mark", np.array([time for time, _ in marks], float)),
        "mark_name": ("mark", np.array([name for _, name in marks], str)),
    }


def summarise(
    design: SpikeDesign, model: SpikeGLMHMM, figures: Figures | Mapping[str, Any]
) -> xr.Dataset:
    """All that the figure shows. States count from 1, and NaN marks times that hold no data."""
    figures = Figures.parse(figures)
    source, anchors, groups = align_trials(design, figures)
    posterior = model.posterior(design)
    variables = _aligned(design, posterior, anchors, groups, figures)
    variables |= _example(design, posterior, source, anchors, figures)
    if source is not None and len(occurrences_of(design, source)):
        variables |= _event_kernels(design, model, source, groups)
    history, tests = _history(design, model) if design.history else ({}, [])
    if design.positions is not None:
        variables |= _paths(design, posterior, groups, figures)
    attributes = {
        "align": source or TRIAL_START,
        "sort_by": figures.sort_by or "trial",
        "example_trial": int(design.trials.index[figures.example_trial - 1]),
        "bin_width": design.bin_width,
    }
    coords = {"state": np.arange(1, posterior.shape[1] + 1), "group": list(groups)}
    summary = xr.Dataset(variables | history, coords, attributes)
    return as_summary(summary, design.simulated, tests=tests)
