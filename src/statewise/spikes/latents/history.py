"""Each neuron's history regressors, in the filter's lanes."""

import numpy as np

from statewise.hmm.simd.spaces import SINGLE
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.latents.packing import Packing
from statewise.support.arrays import Array, Floats, Ints
from statewise.support.jit import kernel


@kernel
def _convolve(rows: Array, counts: Array, bumps: Array, row_of_slot: Ints, out: Array) -> None:
    """Fill `out` (bump, slot) with the earlier spikes, filtered by `bumps` (bump, lag)."""
    n_lags = bumps.shape[1]
    filtered = np.empty(max(rows.max() if len(rows) else 0, row_of_slot.max()) + 1 + n_lags, "f4")
    for j, bump in enumerate(bumps):
        filtered[:] = 0
        for row, count in zip(rows, counts):  # noqa: B905  (Numba's zip has no `strict`)
            later = filtered[row + 1 :]
            for lag in range(n_lags):
                later[lag] += count * bump[lag]
        for slot, row in enumerate(row_of_slot):
            out[j, slot] = filtered[row]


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
        _convolve(rows, counts, bumps, row_of_slot, out)
    history /= scales[..., None].astype(SINGLE.dtype)
    return np.log1p(history, out=history)
