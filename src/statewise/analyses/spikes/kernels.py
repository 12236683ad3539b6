"""A fitted model's kernels, as changes in log rate, which are NaN at lags that hold no data."""

import numpy as np

from statewise.analyses.spikes.alignment import (
    bins_around,
    moments_of,
    occurrences_of,
    well_covered,
)
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Bools, Floats


def event_kernel(design: SpikeDesign, model: SpikeGLMHMM, source: str, trials: Bools) -> Floats:
    """(neuron, state, lag): the change in log rate around one event in those `trials`.

    It adds up every kernel of the event, each scaled by its mean amplitude in them. The lags
    run from 1 − L to L − 1 bins, for a basis of L lags.
    """
    raw, L = model.raw_weights_, len(design.basis)
    total, events = np.zeros((*raw.shape[:2], 2 * L - 1)), occurrences_of(design, source)
    chosen = events[events["trial"].isin(design.trials.index[trials])]
    modelled = np.zeros(2 * L - 1, bool)
    for position, amplitude in chosen.groupby("kernel")["amplitude"].mean().items():
        after = design.kernels[position].window == "after"
        lags = L - 1 + np.arange(L) * (1 if after else -1)
        total[..., lags] += amplitude * raw[..., design.columns(position)] @ design.basis.T
        modelled[lags] = True
    bins = bins_around(design, moments_of(design, chosen), np.arange(1 - L, L))
    return np.where(well_covered(modelled * (bins >= 0).sum(axis=0)), total, np.nan)


def single_kernel(design: SpikeDesign, model: SpikeGLMHMM, position: int) -> Floats:
    """(neuron, state, lag): `design.kernels[position]`, with its lags in order of time.

    A kernel that a trial column scales is given for that column's root-mean-square value.
    """
    events = design.occurrences[design.occurrences["kernel"] == position]
    amplitudes = events["amplitude"].to_numpy(float)
    size = np.sqrt(np.sum(amplitudes**2) / max(np.count_nonzero(amplitudes), 1))
    direction = 1 if design.kernels[position].window == "after" else -1
    bins = bins_around(design, moments_of(design, events), direction * np.arange(len(design.basis)))
    kernel = size * model.raw_weights_[..., design.columns(position)] @ design.basis.T
    return np.where(well_covered((bins >= 0).sum(axis=0)), kernel, np.nan)[..., ::direction]


def signal_kernels(design: SpikeDesign, model: SpikeGLMHMM) -> dict[str, Floats]:
    """(neuron, state, lag) for each continuous signal's kernel, with its lags in order of time.

    Each is the change in log rate if the signal is 1 SD higher in one bin. That is the SD of the
    signal's mean under the first, narrowest bump.
    """
    kernels, n_bumps = {}, design.basis.shape[1]
    for first, regressor in enumerate(design.regressors):
        name = regressor.rpartition(" ")[0]
        whole = tuple(f"{name} {j + 1}" for j in range(n_bumps))
        is_kernel = name.endswith((" after", " before")) and first >= design.history_columns.stop
        if is_kernel and design.regressors[first : first + n_bumps] == whole:
            sd = model.sd_[0, first] / (design.basis[:, 0].sum() or 1)
            kernel = sd * model.raw_weights_[..., first : first + n_bumps] @ design.basis.T
            kernels[name] = kernel[..., :: 1 if name.endswith("after") else -1]
    return kernels


def history_kernel(design: SpikeDesign, model: SpikeGLMHMM) -> Floats:
    """(neuron, state, lag): the effect of one more of its own spikes, 1 + lag bins later."""
    spikes, rows = design.spikes.sum(axis=1), design.spike_rows[design.scored]
    earlier = np.array([spikes[rows - 1 - lag].sum() for lag in range(len(design.basis))])
    return np.where(well_covered(earlier), model.history_kernels_, np.nan)


def states_share(kernels: Floats) -> bool:
    """Whether (neuron, state, …) kernels are the same in every state."""
    return bool(np.allclose(kernels, kernels[:, :1], rtol=1e-9, atol=0, equal_nan=True))
