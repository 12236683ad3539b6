"""What each state is like: its rates, its share of the time, and how long it lasts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.states.settings import Figures
from statewise.analyses.spikes.states.wording import describe_states
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats
from statewise.validation.findings import Finding

# The most that a raster of the page's width shows clearly.
_RASTER_BINS, _RASTER_TRIALS = 600, 12


def _rates(design: SpikeDesign, counts: Any, posterior: Floats) -> dict[str, Any]:
    """Each neuron's rate in state k: Σ_t p(k at t) · count_t / Σ_t p(k at t) · width.

    The sums are over scored bins. A state that fills less than one of them has no rate.
    """
    weights = posterior * design.scored[:, None]
    spikes, bins = counts.T @ weights, weights.sum(axis=0)
    rates = spikes / np.where(bins >= 1, bins * design.bin_width, np.nan)
    means, hertz = spikes.sum(axis=1) / (bins.sum() * design.bin_width), {"units": "Hz"}
    return {
        "occupancy": ("state", bins / bins.sum()),
        "neuron_rate": (("neuron", "state"), rates, hertz),
        "neuron_mean_rate": ("neuron", means, hertz),
        "rate": ("state", rates.mean(axis=0), hertz),
        "relative_rate": ("state", rates.mean(axis=0) / means.mean()),
    }


def _chain(design: SpikeDesign, model: SpikeGLMHMM) -> dict[str, Any]:
    """The transitions, and the mean stay that follows from them: width / p(leaving in a bin)."""
    bins = 1 / np.maximum(1 - np.diag(model.transitions_), 1e-12)
    if len(bins) == 1:
        bins[:] = np.nan
    return {
        "transitions": (("origin", "destination"), model.transitions_),
        "initial": ("state", model.initial_),
        "dwell": ("state", design.bin_width * bins, {"units": "s"}),
        "outlasts_trials": ("state", bins > design.lengths.max()),
    }


def _raster(design: SpikeDesign, counts: Any, posterior: Floats, trial: int) -> dict[str, Any]:
    """The bins from the start of one trial on: as many whole trials as fit, or a part of it."""
    ends = np.cumsum(design.lengths[trial : trial + _RASTER_TRIALS])
    whole = ends[ends <= _RASTER_BINS]
    bins = design.lengths[:trial].sum() + np.arange(whole[-1] if len(whole) else _RASTER_BINS)
    blank = np.where(design.scored[bins], 0, np.nan)[:, None]
    return {
        "raster": (("bin", "neuron"), counts[bins].toarray() + blank),
        "raster_posterior": (("bin", "state"), posterior[bins] + blank),
        "raster_trial": ("bin", design.trials.index.to_numpy()[design.trial_of_bin[bins]]),
        "raster_time": ("bin", design.times[bins], {"units": "s"}),
    }


def summarise(
    design: SpikeDesign, model: SpikeGLMHMM, figures: Figures | Mapping[str, Any]
) -> xr.Dataset:
    """The states' numbers, and a stretch of spikes with its posterior. States count from 1."""
    example = min(Figures.parse(figures).example_trial, len(design.lengths)) - 1
    posterior, counts = model.posterior(design), design.counts[:, model.positions_in(design)]
    variables = _rates(design, counts, posterior) | _chain(design, model)
    variables |= _raster(design, counts, posterior, example)
    states = np.arange(1, posterior.shape[1] + 1)
    coords = dict.fromkeys(("state", "origin", "destination"), states)
    longest = design.bin_width * design.lengths.max()
    summary = xr.Dataset(
        variables, coords, {"bin_width": design.bin_width, "longest_trial": longest}
    )
    summary = summary.assign_coords(neuron=list(model.neurons_))
    meaning = "The expected stay in a spike state, in seconds, weighted by occupancy"
    finding = Finding(
        "spike_state_dwell_s", meaning, float(summary["occupancy"] @ summary["dwell"])
    )
    notes = []
    if summary["outlasts_trials"].any():
        notes.append(
            "A mean stay that is longer than any trial was never seen whole. It follows from how "
            "seldom the state is left within a trial."
        )
    return as_summary(
        summary, design.simulated, [finding], notes, answers=[describe_states(summary)]
    )
