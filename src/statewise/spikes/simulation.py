"""Drawing spikes in closed loop: each simulated spike enters its neuron's history.

Kernels fitted to bursting neurons are excitatory, so with linear history a rare burst can feed
itself without end. A neuron's trial in which that happens is drawn again: the result is an exact
sample of the model, given the states and that no rate runs away.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from statewise.errors import FitWarning
from statewise.hmm.sampling import sample_states
from statewise.hmm.transitions import Chain
from statewise.spikes.compiled_distribution import Compiled, draw_count
from statewise.spikes.design.form import MAX_RATE, Form
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.base import CountDistribution
from statewise.support.arrays import Floats, Ints
from statewise.support.jit import kernel

_MAX_MEAN = 700.0  # of a count that can be drawn: e⁻⁷⁰⁰ still has all its digits
_DRAWS = 20  # of one trial, before its rate is capped and its history only inhibits


@kernel
def _fire(
    distribution: Compiled,
    dispersion: float,
    drive: Floats,
    states: Ints,
    history: Floats,
    limit: float,
    uniform: Floats,
    counts: Floats,
) -> bool:
    """Fill the `counts` of one trial's rows, but for its lead-in, where `states` is -1.

    `drive` (row,) is the log rate, to which each spike adds its `history` (state, lag). Returns
    False, unfinished, if a rate exceeds `limit`.
    """
    for t in range(len(states)):
        if states[t] >= 0:
            rate = math.exp(drive[t])
            if rate > limit:
                return False
            counts[t] = draw_count(distribution, uniform[t], rate, dispersion)
        if counts[t] > 0:
            for lag in range(min(history.shape[1], len(states) - t - 1)):
                later = np.uint64(t + 1 + lag)
                drive[later] += counts[t] * history[max(states[later], 0), lag]
    return True


@kernel
def _fire_saturating(
    distribution: Compiled,
    dispersion: float,
    drive: Floats,
    states: Ints,
    weights: Floats,
    bumps: Floats,
    ceiling: float,
    uniform: Floats,
    counts: Floats,
) -> None:
    """Fill `counts` as `_fire` does, but for all trials, since no lead-in is shorter than `bumps`.

    The spikes through each of the `bumps` (lag, bump) sum to h, and add `weights` (state, bump)
    times log(1 + h) to the log rate.
    """
    n_lags, n_bumps = bumps.shape
    filtered = np.zeros((len(states) + n_lags, n_bumps))
    for t in range(len(states)):
        if states[t] >= 0:
            log_rate = drive[t]
            for j in range(n_bumps):
                if filtered[t, j] > 0:
                    log_rate += weights[states[t], j] * math.log(1 + filtered[t, j])
            rate = min(math.exp(log_rate), ceiling)
            counts[t] = draw_count(distribution, uniform[t], rate, dispersion)
        if counts[t] > 0:
            for lag in range(n_lags):
                for j in range(n_bumps):
                    filtered[t + 1 + lag, j] += counts[t] * bumps[lag, j]


def _draw_trial(
    fire: Callable[..., bool],
    drive: Floats,
    states: Ints,
    history: Floats,
    limit: float,
    rng: np.random.Generator,
    counts: Floats,
) -> int:
    """Fill `counts` with a neuron's `_fire`. Returns how many draws ran away."""
    for draw in range(_DRAWS):
        if fire(drive.copy(), states, history, limit, rng.random(len(counts)), counts):
            return draw
    tamed = np.minimum(drive, math.log(limit)), states, np.minimum(history, 0)
    fire(*tamed, math.inf, rng.random(len(counts)), counts)
    return _DRAWS


def _in_states(design: SpikeDesign, form: Form, path: Ints, n_states: int) -> Any:
    """(row, state × regressor), sparse: each bin's shared regressors, in its state's columns."""
    history = design.history_columns
    parts = (
        (design.n_bins, history.stop - history.start),
        design.scalars,
        form.splines(design.times),
    )
    blocks = map(sparse.coo_array, (np.ones((design.n_bins, 1)), design.events, *parts))
    shared = sparse.hstack(list(blocks), format="coo")
    (bins, columns), D = shared.coords, shared.shape[1]
    places = design.spike_rows[bins], path[bins] * D + columns
    return sparse.csr_array((shared.data, places), (design.spikes.shape[0], n_states * D))


def sample_spikes(
    design: SpikeDesign,
    neurons: Ints,
    weights: Floats,
    chain: Chain,
    rng: np.random.Generator,
    distribution: CountDistribution,
    form: Form | None = None,
    offsets: Floats | None = None,
) -> tuple[SpikeDesign, Ints]:
    """`design` with new spikes for `neurons`, from raw weights, and the (bin,) states.

    Each trial begins with the history that was recorded before it. `offsets` (bin, neuron) are
    added to the log means.
    """
    form = form or Form()
    path, n_rows = sample_states(chain, design.lengths, rng), design.spikes.shape[0]
    states = np.full(n_rows, -1)
    states[design.spike_rows] = path
    regressors = _in_states(design, form, path, chain.n_states)
    ends = design.first_spike_rows + design.lengths
    trials = list(map(slice, (design.first_spike_rows - len(design.basis)).tolist(), ends.tolist()))
    limit = min(MAX_RATE * design.bin_width, _MAX_MEAN)
    ceilings = np.full(len(neurons), limit) if form.ceilings is None else form.ceilings
    if (ceilings > _MAX_MEAN).any():
        message = f"Simulated mean counts are capped at {_MAX_MEAN:g} a bin. Use narrower bins."
        warnings.warn(message, FitWarning, stacklevel=3)
    bumps = np.ascontiguousarray(design.history_basis)
    dispersions = np.full(len(neurons), distribution.dispersion, float)
    compiled, columns, runaways = Compiled(distribution), [], []
    for n, (neuron, own) in enumerate(zip(neurons, weights, strict=True)):
        counts = design.spikes[:, [neuron]].toarray()[:, 0].astype(float)
        drive, history = regressors @ own.ravel(), own[:, design.history_columns].copy()
        if offsets is not None:
            drive[design.spike_rows] += offsets[:, n]
        if form.scales is not None:
            scaled, ceiling = bumps / form.scales[n], min(ceilings[n], _MAX_MEAN)
            given = drive, states, history, scaled, ceiling, rng.random(n_rows)
            _fire_saturating(compiled, dispersions[n], *given, counts)
        else:
            fire, by_lag = partial(_fire, compiled, dispersions[n]), history @ bumps.T
            runaways += [
                _draw_trial(fire, drive[rows], states[rows], by_lag, limit, rng, counts[rows])
                for rows in trials
            ]
        fired = np.flatnonzero(counts > 0)
        column = (counts[fired].astype(np.float32), fired.astype(np.int32), [0, len(fired)])
        columns.append(sparse.csc_array(column, (n_rows, 1)))
    if redrawn := np.count_nonzero(runaways):
        message = (
            f"The rate ran away, above {limit / design.bin_width:g} Hz, in {redrawn:,} of "
            f"{len(runaways):,} trials of single neurons, which were drawn again."
        )
        if tamed := runaways.count(_DRAWS):
            message += f" In {tamed:,} it always did, so it was capped, and history only inhibits."
        warnings.warn(message, FitWarning, stacklevel=3)
    names = tuple(design.neurons[neuron] for neuron in neurons)
    spikes = sparse.hstack(columns, format="csc")
    return replace(design, spikes=spikes, neurons=names, simulated=True), path
