"""The spike kernel: likelihoods, rates, and the M-step's loss with its gradient and Hessian.

A tile (see `statewise.hmm`) lists only the shared regressors that are not zero in it, and a
neuron's history is summed from the spikes that reach it. So the work follows the non-zero values,
and no design matrix is ever stored.
"""

import numpy as np

from statewise.hmm.simd.intrinsics import FOLDED, add_halves, add_product, load_from
from statewise.hmm.simd.lanes import Lanes, add_to, exp, fill, load, log, minimum, store
from statewise.hmm.simd.spaces import Space
from statewise.spikes.compiled_distribution import Compiled, density_derivatives, log_density
from statewise.support.arrays import Array, Floats, Ints
from statewise.support.jit import inline, kernel

# What to compute for a neuron and state. VALUE, GRADIENT and HESSIAN each include the last.
SKIP, VALUE, GRADIENT, HESSIAN = 0, 1, 2, 3
LOG_LIKELIHOOD, EXPECTED_COUNT, EXPECTED_TOTAL = -1, -2, -3

# For each precision, where log rates are capped so that a posterior of 0 still cancels them.
# No step that comes near lowers the loss.
MAX_LOG_RATE = {"float64": 600.0, "float32": 60.0}
CAPPED_LOSS = 1e250  # a loss above this stands for an overflow


@inline
def _total(sums: Floats, row: int) -> float:
    result = 0.0
    for lane in range(sums.shape[1]):
        result += sums[row, lane]
    return result


@inline
def _standardise(
    sums: Floats, at: int, order: int, mean: Floats, scale: Floats, out: Floats
) -> None:
    """Complete one state's `out` (1 + D, D): the gradient, and below it the Hessian from `sums`.

    They were summed over raw regressors x, and come out for z = scale · (x − mean).
    """
    D = len(mean)
    for i in range(D - 1, -1, -1):
        out[0, i] = scale[i] * (out[0, i] - mean[i] * out[0, 0])
    if order == HESSIAN:
        for i in range(D):
            for j in range(i + 1):
                pair = _total(sums, at + i * D + j) + _total(sums, at + j * D + i)
                out[1 + i, j] = pair * (0.5 if i == j else 1.0)
        for i in range(D - 1, -1, -1):  # column 0 is needed raw until its row is done
            for j in range(i, -1, -1):
                cross = mean[i] * (out[1 + j, 0] - mean[j] * out[1, 0]) + mean[j] * out[1 + i, 0]
                out[1 + i, j] = out[1 + j, i] = scale[i] * scale[j] * (out[1 + i, j] - cross)


@kernel
def index_spikes(bounds: Array, slots: Array, shift: int, width: int, out: Array) -> None:
    """Fill `out` (neuron, tile + 1) with the first spike whose slot + shift is in or past a tile.

    `bounds` (neuron, 2) are each neuron's range of the sorted `slots`. `out` starts as zeros.
    """
    for n in range(len(bounds)):
        out[n, 0] = bounds[n, 0]
        for spike in range(bounds[n, 0], bounds[n, 1]):
            out[n, np.uint32(slots[spike] + shift) // np.uint32(width) + 1] += 1
        for tile in range(1, out.shape[1]):
            out[n, tile] += out[n, tile - 1]


@inline
def _filtered(
    total: Lanes, filters: Floats, origin: int, slots: Array, counts: Array, first: int, end: int
) -> Lanes:
    """`total` plus each spike's response, which begins at `origin` − its slot in `filters`."""
    for spike in range(first, end):
        total += counts[spike] * load_from(filters, origin - slots[spike])
    return total


@kernel
def visit_tiles(
    space: Space,
    distribution: Compiled,
    # The tiles: see `Tiles`.
    repeats: Array,
    entry_bounds: Array,
    entry_columns: Array,
    entry_values: Floats,
    filters: Floats,
    history_columns: Array,
    # The spikes: each neuron's sorted slots, end to end, and their counts.
    slots: Array,
    counts: Array,
    inside: Array,  # (neuron, tile + 1): the first spike in or after each tile
    reaching: Array,  # (neuron, tile + 1): the first whose history reaches it, or a later one
    # The problem: see also `Posterior`.
    orders: Ints,
    weights: Floats,
    mean: Floats,
    scale: Floats,
    dispersions: Floats,
    max_log_rates: Floats,
    gains: Floats,  # (neuron, bump) g, where history h enters as log(1 + gh); or with no bumps
    offsets: Floats,  # (neuron, tile, lane), added to η after its cap; or with no tiles
    live: Array,
    bins: Floats,
    # Scratch.
    responses: Floats,  # (state, lag): what a spike adds to η, laid out like `filters`
    x: Floats,  # (regressor, lane): the tile's regressors that are not zero
    columns: Array,  # (regressor,): which those are
    shared: Floats,  # (state, 2, lane): η and e^η without the history
    slopes: Floats,  # (state × regressor, half the lanes): the gradient
    sums: Floats,  # (state × term, FOLDED): the value and the Hessian
    # The results.
    values: Floats,
    derivatives: Floats,
    expected: Floats,
) -> None:
    """Visit the tiles for each neuron n and state k, as `orders[n, k]` says.

    With η = x · weights[n, k] and `bins` of shape (tile, state, lane), LOG_LIKELIHOOD adds
    log p(y | η) into `bins`. The other orders read probabilities γ from `bins`:

        EXPECTED_COUNT   adds γ e^η into expected[n], of shape (tile, lane)
        EXPECTED_TOTAL   values[n, k] = Σ γ e^η
        VALUE and above  values[n, k] = −Σ γ log p(y | η), and its derivatives[n, k]

    Only derivatives and saturation need the history regressors. Otherwise each spike adds its
    whole effect on η at once, from `responses`.
    """
    N, K, D = weights.shape
    n_tiles, n_bumps, width = len(repeats), len(history_columns), x.shape[1]
    stride, span = len(sums) // K, filters.shape[1]
    nothing, has_offsets, saturating = fill(space, 0.0), offsets.shape[1] > 0, gains.shape[1] > 0
    for n in range(N):
        wanted, by_bump, cap = False, saturating, fill(space, max_log_rates[n])
        for k in range(K):
            wanted |= orders[n, k] != SKIP
            by_bump |= orders[n, k] >= GRADIENT
        if not wanted:
            continue
        for k in range(K):
            for row in range(k * D, (k + 1) * D):
                for lane in range(width // 2):
                    slopes[row, lane] = 0.0
            for row in range(stride if orders[n, k] == HESSIAN else 1):
                for lane in range(FOLDED):
                    sums[k * stride + row, lane] = 0.0
            for lag in range(0 if by_bump else span):
                response = 0.0
                for j in range(n_bumps):
                    response += weights[n, k, history_columns[j]] * filters[1 + j, lag]
                responses[k, lag] = response

        dispersion = dispersions[n]
        n_shared = 0  # the regressors in x that all neurons share; 0 if x is out of date
        known = 0  # bit k: `shared` holds state k's e^η as well as its η
        for tile in range(n_tiles):
            n_shared *= repeats[tile]
            if not live[tile, K]:
                continue
            if not n_shared:
                for entry in range(entry_bounds[tile], entry_bounds[tile + 1]):
                    columns[np.uint64(n_shared)] = entry_columns[entry]
                    store(x, n_shared, load(entry_values, entry))
                    n_shared += 1
                for k in range(K):
                    eta = nothing
                    for a in range(n_shared):
                        eta += weights[n, k, columns[a]] * load(x, a)
                    store(shared, 2 * k, eta)
                for j in range(n_bumps):
                    columns[np.uint64(n_shared + j)] = history_columns[j]
                known = 0
            origin, oldest, newest = (tile + 1) * width - 1, reaching[n, tile], inside[n, tile + 1]
            y = _filtered(nothing, filters, origin, slots, counts, inside[n, tile], newest)
            quiet = oldest == newest or not n_bumps
            m = n_shared + n_bumps * (by_bump and not quiet)
            for j in range(m - n_shared):
                at = origin + (1 + j) * span
                bump = _filtered(nothing, filters, at, slots, counts, oldest, newest)
                store(x, n_shared + j, log(1 + gains[n, j] * bump) if saturating else bump)
            offset = factor = nothing
            if has_offsets:  # so that states which differ in a constant share one exponential
                offset = load(offsets, n * n_tiles + tile)
                factor = exp(offset)

            for k in range(K):
                order = orders[n, k]
                if order == SKIP or not live[tile, k]:
                    continue
                eta = load(shared, 2 * k)
                if quiet and known >> k & 1:
                    eta, rate = minimum(cap, eta), load(shared, 2 * k + 1)
                else:
                    if by_bump:
                        for a in range(n_shared, m):
                            eta += weights[n, k, columns[a]] * load(x, a)
                    elif not quiet:
                        at = origin + k * span
                        eta = _filtered(eta, responses, at, slots, counts, oldest, newest)
                    eta = minimum(cap, eta)
                    rate = exp(eta)
                    if quiet:
                        store(shared, 2 * k + 1, rate)
                        known |= 1 << k
                if has_offsets:
                    eta, rate = eta + offset, rate * factor
                log_p = log_density(distribution, y, eta, rate, dispersion)
                if order == LOG_LIKELIHOOD:
                    add_to(bins, tile * K + k, log_p)
                    continue
                posterior, at = load(bins, tile * K + k), k * stride + 1
                if order == EXPECTED_COUNT:
                    add_to(expected, n * n_tiles + tile, posterior * rate)
                    continue
                add_product(sums, at - 1, posterior, log_p if order >= VALUE else rate)
                slope, bend = density_derivatives(distribution, y, rate, dispersion)
                if order >= GRADIENT:
                    residual = posterior * slope
                    for a in range(m):
                        add_halves(slopes, k * D + columns[a], residual, load(x, a))
                if order == HESSIAN:
                    curvature = posterior * bend
                    for a in range(m):
                        weighted, row = curvature * load(x, a), at + columns[a] * D
                        for b in range(a + 1):
                            add_product(sums, row + columns[b], weighted, load(x, b))

        for k in range(K):
            order, at = orders[n, k], k * stride + 1
            values[n, k] = _total(sums, at - 1) * (-1 if order >= VALUE else 1)
            if order >= GRADIENT:
                for i in range(D):  # the loss is minus the log-likelihood
                    derivatives[n, k, 0, i] = -_total(slopes, k * D + i)
                _standardise(sums, at, order, mean[n], scale[n], derivatives[n, k])
