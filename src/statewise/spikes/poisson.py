"""The Poisson kernel: log-likelihoods, and the M-step's loss with its gradient and Hessian.

The lanes hold a *tile* of consecutive bins of one trial. A tile lists only the shared regressors
that are not zero in it, and a neuron's history is rebuilt from its spikes tile by tile. So the
work follows the non-zero values, and nothing of size (bin, neuron) is ever stored.
"""

import numpy as np

from statewise.arrays import Array, Floats, Ints
from statewise.hmm.lanes import add_to, exp, fill, load, minimum, store
from statewise.hmm.spaces import Space
from statewise.jit import inline, kernel
from statewise.spikes.folded import FOLDED, add_product

# What to compute for a neuron and state. VALUE, GRADIENT and HESSIAN each include the last.
SKIP, VALUE, GRADIENT, HESSIAN, LOG_LIKELIHOOD = 0, 1, 2, 3, -1

# For each precision, where log rates are capped so that a posterior of 0 still cancels them.
# No step that comes near lowers the loss.
MAX_LOG_RATE = {"float64": 600.0, "float32": 60.0}


@inline
def _total(sums: Floats, row: int) -> float:
    result = 0.0
    for lane in range(FOLDED):
        result += sums[row, lane]
    return result


@inline
def _standardise(
    sums: Floats, at: int, order: int, mean: Floats, scale: Floats, out: Floats
) -> None:
    """Total one state's `sums` into `out` (1 + D, D): the gradient, then the Hessian.

    They were summed over raw regressors x, and come out for z = scale · (x − mean).
    """
    D = len(mean)
    for i in range(D):
        out[0, i] = _total(sums, at + i)
    for i in range(D - 1, -1, -1):
        out[0, i] = scale[i] * (out[0, i] - mean[i] * out[0, 0])
    if order == HESSIAN:
        for i in range(D):
            for j in range(i + 1):
                pair = _total(sums, at + (1 + i) * D + j) + _total(sums, at + (1 + j) * D + i)
                out[1 + i, j] = pair * (0.5 if i == j else 1.0)
        for i in range(D - 1, -1, -1):  # column 0 is needed raw until its row is done
            for j in range(i, -1, -1):
                cross = mean[i] * (out[1 + j, 0] - mean[j] * out[1, 0]) + mean[j] * out[1 + i, 0]
                out[1 + i, j] = out[1 + j, i] = scale[i] * scale[j] * (out[1 + i, j] - cross)


@kernel
def sweep(
    space: Space,
    # The tiles: see `Tiles`.
    repeats: Array,
    entry_bounds: Array,
    entry_columns: Array,
    entry_values: Floats,
    taps: Floats,
    tap_rows: Ints,
    n_lags: int,
    history_columns: Array,
    # The spikes: each neuron's range of them, their sorted slots, and their counts.
    spike_bounds: Array,
    slots: Array,
    counts: Array,
    # The problem.
    max_log_rate: float,
    orders: Ints,
    weights: Floats,
    mean: Floats,
    scale: Floats,
    live: Array,
    bins: Floats,
    # Scratch.
    ring: Floats,
    x: Floats,
    columns: Array,
    state: Floats,
    sums: Floats,
    # The results.
    values: Floats,
    derivatives: Floats,
) -> None:
    """Visit the tiles for each neuron n and state k, as `orders[n, k]` says.

    With η = x · weights[n, k] and `bins` of shape (tile, state, lane), LOG_LIKELIHOOD adds
    yη − e^η into `bins`. The other orders read the posterior γ from `bins`, and give
    values[n, k] = Σ γ (e^η − yη) and derivatives[n, k]. `live` is described in `Posterior`.

    Each spike adds its taps to the next few tiles in `ring`, whose size is a power of two. A
    tile's rows there are the count y and then the history regressors.
    """
    N, K, D = weights.shape
    n_bumps, width, n_taps = len(history_columns), len(taps), len(tap_rows)
    stride, wrap = len(sums) // K, len(ring) - 1
    for n in range(N):
        wanted = False
        for k in range(K):
            wanted |= orders[n, k] != SKIP
            for row in range(
                k * stride, k * stride + (stride if orders[n, k] == HESSIAN else 1 + D)
            ):
                for lane in range(FOLDED):
                    sums[row, lane] = 0.0
        spike, end = np.uint64(spike_bounds[n, 0]), np.uint64(spike_bounds[n, 1])
        m, felt_until = 0, -1  # the number of regressors in x; the last slot that spikes reach
        known = 0  # bit k: `state` holds state k's η and e^η for a quiet tile like this one
        for tile in range(len(repeats) if wanted else 0):
            here = tile * (1 + n_bumps)
            while spike < end and slots[spike] < (tile + 1) * width:
                if live[tile, K + 1]:
                    count, first = counts[spike], (slots[spike] - tile * width) * n_taps
                    for tap in range(n_taps):
                        add_to(ring, (here + tap_rows[tap]) & wrap, count * load(taps, first + tap))
                    felt_until = slots[spike] + n_lags
                spike += np.uint64(1)
            quiet = felt_until < tile * width
            if not (quiet and repeats[tile] and live[tile, K]):
                known = 0
            if live[tile, K] and not known:
                m = 0
                for entry in range(entry_bounds[tile], entry_bounds[tile + 1]):
                    columns[np.uint64(m)] = entry_columns[entry]
                    store(x, m, load(entry_values, entry))
                    m += 1
            y = load(ring, here & wrap)
            if not quiet:
                store(ring, here & wrap, fill(space, 0.0))
                m *= live[tile, K]
                for j in range(n_bumps):
                    columns[np.uint64(m)] = history_columns[j]
                    store(x, m, load(ring, (here + 1 + j) & wrap))
                    store(ring, (here + 1 + j) & wrap, fill(space, 0.0))
                    m += 1

            for k in range(K if live[tile, K] else 0):
                order = orders[n, k]
                if order == SKIP or not live[tile, k]:
                    continue
                if known >> k & 1:
                    eta, rate = load(state, 2 * k), load(state, 2 * k + 1)
                else:
                    eta = fill(space, 0.0)
                    for a in range(m):
                        eta += weights[n, k, columns[a]] * load(x, a)
                    rate = exp(minimum(eta, fill(space, max_log_rate)))
                    if quiet:
                        store(state, 2 * k, eta)
                        store(state, 2 * k + 1, rate)
                        known |= 1 << k
                if order == LOG_LIKELIHOOD:
                    add_to(bins, tile * K + k, y * eta - rate)
                    continue
                posterior, at = load(bins, tile * K + k), k * stride + 1
                add_product(sums, at - 1, posterior, rate - y * eta)
                if order >= GRADIENT:
                    residual = posterior * (rate - y)
                    for a in range(m):
                        add_product(sums, at + columns[a], residual, load(x, a))
                if order == HESSIAN:
                    curvature = posterior * rate
                    for a in range(m):
                        weighted, row = curvature * load(x, a), at + (1 + columns[a]) * D
                        for b in range(a + 1):
                            add_product(sums, row + columns[b], weighted, load(x, b))

        for k in range(K):
            if orders[n, k] >= VALUE:
                values[n, k] = _total(sums, k * stride)
            if orders[n, k] >= GRADIENT:
                _standardise(
                    sums, k * stride + 1, orders[n, k], mean[n], scale[n], derivatives[n, k]
                )
