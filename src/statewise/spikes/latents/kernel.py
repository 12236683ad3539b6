"""The filter of the latents, and the exact gradient of its likelihood. Each lane holds trials.

Before neuron n is seen, the latents are taken as x ~ N(m, P). Its count depends on them through
u = c[n] · x alone, so the count's probability is a sum over Gauss–Hermite nodes in u. The mean and
variance of u given the count then update m and P. Each probability sums to 1 over counts and uses
only what came before, so their product is a proper likelihood, however rough the Gaussian is.

A `state` has the d rows of m and then the d² rows of P. An `adjoint` holds the derivatives of the
log-likelihood in the same order.
"""

from typing import Any, NamedTuple

from statewise.hmm.simd.intrinsics import square_root
from statewise.hmm.simd.lanes import Lanes, add_to, exp, fill, load, log, maximum, minimum, store
from statewise.hmm.simd.spaces import Space
from statewise.support.arrays import Array
from statewise.support.jit import inline, kernel

_LEAST_VARIANCE = 1e-6  # of u, so that a neuron without loadings divides by no zero

# The rows of a neuron's notes, from which the gradient retraces its update: six numbers, three
# for each node, and last the d rows of P c.
_CENTRE, _SD, _FIRST, _SECOND, _SHIFT, _SHRINK, _NODES = range(7)
_SHARE, _MEAN, _LOG_SPREAD = range(3)


class Bins(NamedTuple):
    """The data, with the lanes as the last axis."""

    counts: Array  # (neuron, step, lane)
    offsets: Array  # (neuron, step, lane): log means without the latents
    scored: Array  # (step, lane): 1 or 0, as are the next two
    continues: Array  # whether the latents carry on from the step before
    opens: Array  # whether a trial begins


class Latents(NamedTuple):
    """The parameters, in the lanes' precision."""

    loadings: Array  # (neuron, latent)
    shapes: Array  # (neuron, 5): the three terms of `bend`, the dispersion, the highest log mean
    dynamics: Array  # (latent, latent)
    initial: Array  # (latent,)
    nodes: Array  # (node, 2): the place and the log weight


def bend(u: Any, skew: Any, tails: Any, taper: Any) -> Any:
    """What a neuron adds to its log mean: cubic in u near 0, and straight far from it."""
    return u + (skew + tails * u) * (u * u / (1 + taper * u * u))


_bend = inline(bend)


def n_notes(n_latents: int, n_nodes: int) -> int:
    return _NODES + 3 * n_nodes + n_latents


@inline
def _advance(
    space: Space, bins: Bins, model: Latents, step: int, before: Array, state: Array, moved: Array
) -> None:
    """m = A m and P = I + A (P − I) Aᵀ, or a fresh start. `moved` keeps A (P − I)."""
    A, d = model.dynamics, len(model.initial)
    continues, opens = load(bins.continues, step), load(bins.opens, step)
    for i in range(d):
        mean = fill(space, 0)
        for j in range(d):
            mean += A[i, j] * load(before, j)
            entry = fill(space, -A[i, j])
            for k in range(d):
                entry += A[i, k] * load(before, d + k * d + j)
            store(moved, i * d + j, entry)
        store(state, i, continues * mean + opens * model.initial[i])
        for j in range(i + 1):
            entry = fill(space, 0)
            for k in range(d):
                entry += A[j, k] * load(moved, i * d + k)
            entry = continues * entry + (1.0 if i == j else 0.0)
            store(state, d + i * d + j, entry)
            store(state, d + j * d + i, entry)


@inline
def _update(state: Array, notes: Array, gains: int, d: int, shift: Lanes, shrink: Lanes) -> None:
    """m += shift · P c and P += shrink · P c cᵀ P."""
    for i in range(d):
        gain = load(notes, gains + i)
        add_to(state, i, shift * gain)
        for j in range(d):
            add_to(state, d + i * d + j, shrink * (gain * load(notes, gains + j)))


@inline
def _observe(
    space: Space, bins: Bins, model: Latents, step: int, n: int, state: Array, notes: Array
) -> Lanes:
    """Update `state` with neuron n's count. Returns log p(count), less its terms without a mean."""
    d, n_nodes, place = len(model.initial), len(model.nodes), n * len(bins.scored) + step
    own = n * notes.shape[1]
    gains = own + _NODES + 3 * n_nodes
    centre, variance = fill(space, 0), fill(space, 0)
    for i in range(d):
        gain = fill(space, 0)
        for j in range(d):
            gain += model.loadings[n, j] * load(state, d + i * d + j)
        store(notes, gains + i, gain)
        centre += model.loadings[n, i] * load(state, i)
        variance += model.loadings[n, i] * gain
    sd = square_root(maximum(variance, fill(space, 0)) + _LEAST_VARIANCE)

    count, offset = load(bins.counts, place), load(bins.offsets, place)
    skew, tails, taper = model.shapes[n, 0], model.shapes[n, 1], model.shapes[n, 2]
    dispersion = model.shapes[n, 3]
    power, top = count + 1 / dispersion, fill(space, -1e30)
    # Each stage has a loop of its own: only short bodies let the processor overlap the nodes.
    for j in range(n_nodes):
        log_mean = offset + _bend(centre + sd * model.nodes[j, 0], skew, tails, taper)
        log_mean = minimum(log_mean, fill(space, model.shapes[n, 4]))
        store(notes, own + _NODES + 3 * j + _SHARE, log_mean)
    for j in range(n_nodes):
        row = own + _NODES + 3 * j
        store(notes, row + _MEAN, exp(load(notes, row + _SHARE)))
    for j in range(n_nodes):
        row = own + _NODES + 3 * j
        excess = dispersion * load(notes, row + _MEAN)
        spread = 1 + excess
        # The last term restores the digits of a small excess that the sum rounded away.
        log_spread = log(spread) + minimum(excess - (spread - 1), excess)
        log_p = count * load(notes, row + _SHARE) - power * log_spread + model.nodes[j, 1]
        top = maximum(top, log_p)
        store(notes, row + _SHARE, log_p)
        store(notes, row + _LOG_SPREAD, log_spread)

    evidence, first, second = fill(space, 0), fill(space, 0), fill(space, 0)
    for j in range(n_nodes):
        row, node = own + _NODES + 3 * j + _SHARE, model.nodes[j, 0]
        share = exp(maximum(load(notes, row) - top, fill(space, -40)))
        store(notes, row, share)
        evidence += share
        first += share * node
        second += share * (node * node)
    scored, inverse, precision = load(bins.scored, step), 1 / evidence, 1 / sd
    for j in range(n_nodes):
        row = own + _NODES + 3 * j + _SHARE
        store(notes, row, load(notes, row) * (scored * inverse))
    first, second = first * inverse, second * inverse
    shift = scored * first * precision
    shrink = scored * (second - first * first - 1) * (precision * precision)
    _update(state, notes, gains, d, shift, shrink)
    store(notes, own + _CENTRE, centre)
    store(notes, own + _SD, sd)
    store(notes, own + _FIRST, first)
    store(notes, own + _SECOND, second)
    store(notes, own + _SHIFT, shift)
    store(notes, own + _SHRINK, shrink)
    return scored * (top + log(evidence))


@kernel
def run_filter(
    space: Space,
    bins: Bins,
    model: Latents,
    states: Array,
    log_likelihoods: Array,
    notes: Array,
    moved: Array,
) -> None:
    """Fill `states` (1 + step, row, lane) after its first step, and `log_likelihoods`."""
    for step in range(len(bins.scored)):
        state, total = states[step + 1], fill(space, 0)
        _advance(space, bins, model, step, states[step], state, moved)
        for n in range(len(model.loadings)):
            total += _observe(space, bins, model, step, n, state, notes)
        store(log_likelihoods, step, total)


@inline
def _retrace_count(
    space: Space,
    bins: Bins,
    model: Latents,
    step: int,
    n: int,
    state: Array,
    notes: Array,
    adjoint: Array,
    by_gain: Array,
    by_neuron: Array,
) -> None:
    """Undo `_observe`, and carry `adjoint` back through it. `by_x` is the derivative in x."""
    d, n_nodes, place = len(model.initial), len(model.nodes), n * len(bins.scored) + step
    own, sums = n * notes.shape[1], n * (d + 4)
    gains = own + _NODES + 3 * n_nodes
    shift, shrink = load(notes, own + _SHIFT), load(notes, own + _SHRINK)
    _update(state, notes, gains, d, 0 - shift, 0 - shrink)
    by_shift, by_shrink = fill(space, 0), fill(space, 0)
    for i in range(d):
        pull = fill(space, 0)
        for j in range(d):
            pull += load(adjoint, d + i * d + j) * load(notes, gains + j)
        by_shift += load(adjoint, i) * load(notes, gains + i)
        by_shrink += pull * load(notes, gains + i)
        store(by_gain, i, shift * load(adjoint, i) + 2 * shrink * pull)

    centre, sd = load(notes, own + _CENTRE), load(notes, own + _SD)
    first, second, precision = load(notes, own + _FIRST), load(notes, own + _SECOND), 1 / sd
    by_second = by_shrink * (precision * precision)
    by_first = by_shift * precision - 2 * first * by_second
    skew, tails, taper = model.shapes[n, 0], model.shapes[n, 1], model.shapes[n, 2]
    dispersion = model.shapes[n, 3]
    count, size = load(bins.counts, place), 1 / dispersion
    by_offset, by_centre, by_sd = fill(space, 0), fill(space, 0), 0 - by_shift * shift * precision
    by_skew = by_tails = by_taper = by_dispersion = fill(space, 0)
    for j in range(n_nodes):
        row, node = own + _NODES + 3 * j, model.nodes[j, 0]
        effect = 1 + by_first * (node - first) + by_second * (node * node - second)
        by_log_p, mean = load(notes, row + _SHARE) * effect, load(notes, row + _MEAN)
        damping = 1 / (1 + dispersion * mean)
        by_log_mean = by_log_p * (count - mean) * damping
        surplus = size * load(notes, row + _LOG_SPREAD) - mean * damping
        by_dispersion += by_log_p * (size * surplus - count * mean * damping)
        u = centre + sd * node
        flat = 1 / (1 + taper * u * u)
        curve, size_of_bend = u * u * flat, skew + tails * u
        by_u = by_log_mean * (1 + tails * curve + size_of_bend * 2 * u * flat * flat)
        by_offset += by_log_mean
        by_skew += by_log_mean * curve
        by_tails += by_log_mean * curve * u
        by_taper -= by_log_mean * size_of_bend * curve * curve
        by_centre += by_u
        by_sd += by_u * node
    store(bins.offsets, place, by_offset)
    add_to(by_neuron, sums + d, by_skew)
    add_to(by_neuron, sums + d + 1, by_tails)
    add_to(by_neuron, sums + d + 2, by_taper)
    add_to(by_neuron, sums + d + 3, by_dispersion)

    by_variance = 0.5 * by_sd * precision - by_second * shrink
    for i in range(d):
        add_to(by_gain, i, by_variance * model.loadings[n, i])
    for i in range(d):
        by_loading = by_variance * load(notes, gains + i) + by_centre * load(state, i)
        for j in range(d):
            by_loading += load(state, d + i * d + j) * load(by_gain, j)
            both = load(by_gain, i) * model.loadings[n, j] + load(by_gain, j) * model.loadings[n, i]
            add_to(adjoint, d + i * d + j, 0.5 * both)
        add_to(by_neuron, sums + i, by_loading)
        add_to(adjoint, i, by_centre * model.loadings[n, i])


@inline
def _retrace_advance(
    space: Space,
    bins: Bins,
    model: Latents,
    step: int,
    before: Array,
    moved: Array,
    adjoint: Array,
    spare: Array,
    by_dynamics: Array,
) -> None:
    """Carry `adjoint` back through `_advance`."""
    A, d = model.dynamics, len(model.initial)
    continues, opens = load(bins.continues, step), load(bins.opens, step)
    for i in range(d):
        add_to(by_dynamics, i, opens * load(adjoint, i))
        store(spare, i, continues * load(adjoint, i))
        for j in range(d):
            through_covariance, product = fill(space, 0), fill(space, 0)
            for k in range(d):
                entry = continues * load(adjoint, d + i * d + k)
                through_covariance += entry * load(moved, k * d + j)
                product += entry * A[k, j]
            through_mean = load(spare, i) * load(before, j)
            add_to(by_dynamics, d + i * d + j, through_mean + 2 * through_covariance)
            store(spare, d + i * d + j, product)
    for i in range(d):
        mean = fill(space, 0)
        for j in range(d):
            mean += A[j, i] * load(spare, j)
            entry = fill(space, 0)
            for k in range(d):
                entry += A[k, i] * load(spare, d + k * d + j)
            store(adjoint, d + i * d + j, entry)
        store(adjoint, i, mean)


@kernel
def retrace_filter(
    space: Space,
    bins: Bins,
    model: Latents,
    states: Array,
    notes: Array,
    moved: Array,
    scratch: Array,
    by_neuron: Array,
    by_dynamics: Array,
) -> None:
    """The gradient of `run_filter`'s total, given its `states`, by the chain rule in reverse.

    Each offset is replaced by the derivative in it. `by_neuron` (neuron, d + 4, lane) gains those
    in the loadings, bends and dispersion, and `by_dynamics` (d + d², lane) those in the initial
    mean and in A. `scratch` is three states of zeros. Each bin is filtered again, to save memory.
    """
    state, adjoint, spare = scratch[0], scratch[1], scratch[2]
    for step in range(len(bins.scored) - 1, -1, -1):
        before = states[step]
        _advance(space, bins, model, step, before, state, moved)
        for n in range(len(model.loadings)):
            _observe(space, bins, model, step, n, state, notes)
        for n in range(len(model.loadings) - 1, -1, -1):
            _retrace_count(space, bins, model, step, n, state, notes, adjoint, spare, by_neuron)
        _retrace_advance(space, bins, model, step, before, moved, adjoint, spare, by_dynamics)
