"""Drawing spikes in closed loop: each simulated spike enters its neuron's history."""

import math
import warnings
from dataclasses import replace

import numpy as np
from scipy import sparse

from statewise.arrays import Floats, Ints
from statewise.errors import FitWarning
from statewise.hmm.sampling import sample_states
from statewise.hmm.transitions import Chain
from statewise.jit import kernel
from statewise.spikes.design import SpikeDesign

MAX_RATE = 1000.0  # Hz. An excitatory history kernel can otherwise run away.


@kernel
def _fire(
    drive: Floats,
    states: Ints,
    trial_ends: Ints,
    history: Floats,
    limit: float,
    uniform: Floats,
    felt: Floats,
    counts: Floats,
) -> int:
    """Fill the `counts` of rows with a state (not -1), by inverting the Poisson distribution.

    `history` is (lag, state); `felt` (row, state) gathers it. Returns how many rates were capped.
    """
    capped = 0
    for t in range(len(states)):
        if states[t] >= 0:
            rate = math.exp(drive[t] + felt[t, states[t]])
            capped += rate > limit
            rate = min(rate, limit)
            count, mass = 0, math.exp(-rate)
            left = uniform[t] - mass
            while left > 0 and mass > 0:
                count += 1
                mass *= rate / count
                left -= mass
            counts[t] = count
        if counts[t] > 0:
            for lag in range(min(len(history), trial_ends[t] - t - 1)):
                for k in range(history.shape[1]):
                    felt[t + 1 + lag, k] += counts[t] * history[lag, k]
    return capped


def sample_spikes(
    design: SpikeDesign, neurons: Ints, weights: Floats, chain: Chain, rng: np.random.Generator
) -> tuple[SpikeDesign, Ints]:
    """`design` with new spikes for `neurons`, from raw weights, and the (bin,) states.

    Each trial begins with the history that was recorded before it.
    """
    path, rows, n_rows = (
        sample_states(chain, design.lengths, rng),
        design.spike_rows,
        design.spikes.shape[0],
    )
    states, drive = np.full(n_rows, -1), np.zeros(n_rows)
    states[rows] = path
    ends = np.repeat(design.first_spike_rows + design.lengths, design.lengths + len(design.basis))
    limit = min(MAX_RATE * design.bin_width, 700)  # e⁻⁷⁰⁰ still has all its digits
    bumps = design.basis if design.history else np.empty((0, 0))
    columns, capped = [], 0
    for neuron, own in zip(neurons, weights, strict=True):
        drive[rows] = design.drive(own)[np.arange(len(path)), path]
        counts = design.spikes[:, [neuron]].toarray()[:, 0].astype(float)
        history, felt = bumps @ own[:, design.history_columns].T, np.zeros((n_rows, len(own)))
        capped += _fire(
            drive, states, ends, history, float(limit), rng.random(n_rows), felt, counts
        )
        fired = np.flatnonzero(counts)
        column = (counts[fired].astype(np.float32), fired.astype(np.int32), [0, len(fired)])
        columns.append(sparse.csc_array(column, (n_rows, 1)))
    if capped:
        message = f"{capped:,} rates ran away and were capped at {limit / design.bin_width:g} Hz."
        warnings.warn(message, FitWarning, stacklevel=3)
    names = tuple(design.neurons[neuron] for neuron in neurons)
    spikes = sparse.hstack(columns, format="csc")
    return replace(design, spikes=spikes, neurons=names, simulated=True), path
