"""Each neuron's history regressors, in the filter's lanes."""

import numpy as np

from statewise.hmm.simd.spaces import SINGLE
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.latents.packing import Packing
from statewise.support.arrays import Array, Floats, Ints
from statewise.support.jit import kernel


@kernel
def _convolve(rows: Array, counts: Array, bumps: Array, out: Array) -> None:
    """Add to `out` (bump, row) the earlier spikes, filtered by `bumps` (bump, lag)."""
    for j in range(len(bumps)):
        for spike in range(len(rows)):
            count, later = counts[spike], out[j, rows[spike] + 1 :]
            for lag in range(bumps.shape[1]):
                later[lag] += count * bumps[j, lag]


def saturated_history(
    design: SpikeDesign, neurons: Ints, scales: Floats, packing: Packing
) -> Array:
    """(neuron, bump, slot): log(1 + h / scales) for the `neurons` (positions in `design`)."""
    spikes, bumps = design.spikes, np.ascontiguousarray(design.history_basis.T, SINGLE.dtype)
    row_of_slot = np.zeros(packing.scored.size, np.int64)
    row_of_slot[packing.slots] = design.spike_rows
    history = np.empty((len(neurons), len(bumps), len(row_of_slot)), SINGLE.dtype)
    for neuron, out in zip(neurons, history, strict=True):
        own = slice(*spikes.indptr[neuron : neuron + 2])
        rows, counts = spikes.indices[own].astype(np.int64), spikes.data[own].astype(SINGLE.dtype)
        filtered = np.zeros((len(bumps), spikes.shape[0] + bumps.shape[1]), SINGLE.dtype)
        _convolve(rows, counts, bumps, filtered)
        filtered.take(row_of_slot, axis=1, out=out, mode="clip")  # "raise" would make a copy
    history /= scales[..., None].astype(SINGLE.dtype)
    return np.log1p(history, out=history)
