"""The forward and backward recursions, written once for every space and emission family.

With ℓ_t[k] the likelihood of step t in state k, and c_t = Σ_j of the numerator:

    filtered_t[j] = ℓ_t[j] Σ_i filtered_{t−1}[i] A_t[i, j] / c_t
    future_{t−1}[i] = Σ_j A_t[i, j] ℓ_t[j] future_t[j] / c_t

Their product is the smoothed posterior, and Σ log c_t is the log-likelihood. Both arrays are
(step + 1, state, lane): row t + 1 belongs to step t, and row 0 to the step before the lane began.

A lane may begin in mid-sequence, where its neighbour ends. The first attempt guesses the values at
these cuts. Each later one starts from the neighbour's result and stops when it reproduces what is
stored, which is soon, as a chain forgets its past. A chain that never forgets takes one attempt a
lane. Either way the result is exact.
"""

from statewise.hmm.simd.lanes import (
    Lanes,
    differ,
    fill,
    fill_as,
    load,
    load_as,
    log,
    maximum,
    minimum,
    one,
    plain,
    smallest,
    store,
    total,
    where_equal,
    zero,
)
from statewise.hmm.simd.layout import LATER
from statewise.hmm.simd.spaces import Space
from statewise.hmm.transitions import pull_back, push_forward
from statewise.support.arrays import Array
from statewise.support.jit import inline, kernel


@inline
def _predict(
    space: Space,
    position: Array,
    initial: Array,
    base: Array,
    drive: Array,
    row_scale: Array,
    filtered: Array,
    t: int,
    scratch: Array,
) -> None:
    """Put p(state at t | steps before t) in scratch[K:2K]."""
    K, now = len(initial), min(t, len(drive) - 1)
    for i in range(K):
        scale = load_as(space, row_scale, now * K + i)
        store(scratch, i, load_as(space, filtered, t * K + i) * scale)
    for j in range(K):
        moved = push_forward(space, base, drive, now, scratch, j)
        restarted = fill_as(space, initial[j])
        store(scratch, K + j, where_equal(load(position, t), LATER, moved, restarted))


@kernel
def forward(
    space: Space,
    position: Array,
    initial: Array,
    base: Array,
    drive: Array,
    row_scale: Array,
    likelihood: Array,
    filtered: Array,
    inverse_evidence: Array,
    scratch: Array,
    tolerance: float,
) -> float:
    """Fill `filtered` and 1 / c_t. Returns the least predicted probability or c_t."""
    steps, K, width = likelihood.shape
    for k in range(K):
        store(filtered, k, fill_as(space, initial[k]))
    least = one(space)
    for attempt in range(width):
        changed = True
        for t in range(steps):
            _predict(space, position, initial, base, drive, row_scale, filtered, t, scratch)
            evidence = zero(space)
            for k in range(K):
                predicted = load_as(space, scratch, K + k)
                least = minimum(least, predicted)
                joint = predicted * load_as(space, likelihood, t * K + k)
                store(scratch, k, joint)
                evidence += joint
            least = minimum(least, evidence)
            scale = one(space) / evidence
            store(inverse_evidence, t, scale)
            changed = attempt == 0
            for k in range(K):
                new, row = load_as(space, scratch, k) * scale, (t + 1) * K + k
                if not changed:
                    changed = differ(new, load_as(space, filtered, row), tolerance)
                store(filtered, row, new)
            if not changed:
                break
        if not changed:
            break
        for k in range(K):
            for lane in range(1, width):
                filtered[0, k, lane] = filtered[steps, k, lane - 1]
    return smallest(least)  # type: ignore[no-any-return]


@kernel
def backward(
    space: Space,
    position: Array,
    base: Array,
    drive: Array,
    row_scale: Array,
    likelihood: Array,
    inverse_evidence: Array,
    future: Array,
    scratch: Array,
    tolerance: float,
) -> None:
    """Fill `future`."""
    steps, K, width = likelihood.shape
    for k in range(K):
        store(future, steps * K + k, one(space))
    for attempt in range(width):
        changed = True
        for t in range(steps - 1, -1, -1):
            now, scale = min(t, len(drive) - 1), load_as(space, inverse_evidence, t)
            for j in range(K):
                ahead = load_as(space, likelihood, t * K + j) * scale
                store(scratch, j, ahead * load_as(space, future, (t + 1) * K + j))
            changed = attempt == 0
            for i in range(K):
                new = pull_back(space, base, drive, now, scratch, i)
                new *= load_as(space, row_scale, now * K + i)
                new = where_equal(load(position, t), LATER, new, one(space))
                if not changed:
                    changed = differ(new, load_as(space, future, t * K + i), tolerance)
                store(future, t * K + i, new)
            if not changed:
                break
        if not changed:
            break
        for k in range(K):
            for lane in range(width - 1):
                future[steps, k, lane] = future[0, k, lane + 1]


@kernel
def sum_logs(space: Space, values: Array) -> float:
    """Σ log of `values` (step, 1, lane), which lie within the space's floor and its inverse."""
    result = 0.0
    for first in range(0, len(values), 24):
        partial = fill(space, 0.0)
        for triple in range(first, min(first + 24, len(values)), 3):
            product = one(space)
            for t in range(triple, min(triple + 3, len(values))):
                product *= load_as(space, values, t)
            partial += log(product)
        result += total(partial)
    return result


@kernel
def predict(
    space: Space,
    position: Array,
    initial: Array,
    base: Array,
    drive: Array,
    row_scale: Array,
    filtered: Array,
    scratch: Array,
    predicted: Array,
) -> None:
    """Fill `predicted` (step, state, lane) with plain numbers."""
    steps, K, _ = predicted.shape
    for t in range(steps):
        _predict(space, position, initial, base, drive, row_scale, filtered, t, scratch)
        for k in range(K):
            store(predicted, t * K + k, plain(load_as(space, scratch, K + k)))


@kernel
def smooth(space: Space, filtered: Array, future: Array, smoothed: Array) -> None:
    """Fill `smoothed` (step + 1, state, lane) with plain numbers."""
    rows, K, _ = smoothed.shape
    for t in range(rows):
        norm = zero(space)  # 1 but for rounding, which matters at extreme parameters
        for row in range(t * K, (t + 1) * K):
            norm += load_as(space, filtered, row) * load_as(space, future, row)
        scale = one(space) / norm
        for row in range(t * K, (t + 1) * K):
            joint = load_as(space, filtered, row) * load_as(space, future, row)
            store(smoothed, row, plain(joint * scale))


@inline
def _best_origin(
    space: Space, base: Array, drive: Array, row_scale: Array, best: Array, t: int, to: Lanes
) -> Lanes:
    """argmax_i best[t, i] A_t[i, to]. Where `to` is −1, no move follows."""
    (_, R, K, _), now = drive.shape, min(t, len(drive) - 1)
    top, origin = zero(space), fill(space, 0.0)
    for i in range(K):
        move, scale = one(space), load_as(space, row_scale, now * K + i)
        for j in range(K):
            driven = load_as(space, drive, (now * R + min(i, R - 1)) * K + j)
            move = where_equal(to, j, scale * fill_as(space, base[i, j]) * driven, move)
        higher = maximum(load_as(space, best, t * K + i) * move, top)
        top, origin = higher, where_equal(higher, top, origin, fill(space, i))
    return origin


@kernel
def trace_back(
    space: Space,
    position: Array,
    base: Array,
    drive: Array,
    row_scale: Array,
    best: Array,
    path: Array,
) -> None:
    """Fill the Viterbi `path` (step + 1, 1, lane), given `filtered` from a maximising space."""
    steps, _, width = position.shape
    for attempt in range(width):
        changed = True
        for t in range(steps if attempt == 0 else steps - 1, -1, -1):
            to = fill(space, -1.0)
            if t < steps:
                to = where_equal(load(position, t), LATER, load(path, t + 1), to)
            origin = _best_origin(space, base, drive, row_scale, best, t, to)
            changed = attempt == 0 or differ(origin, load(path, t), 0.0)
            store(path, t, origin)
            if not changed:
                break
        if not changed:
            break
        for lane in range(width - 1):
            path[steps, 0, lane] = path[0, 0, lane + 1]
