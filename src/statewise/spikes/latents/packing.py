"""Trials laid end to end in the lanes, so that the filter runs on many at once."""

import heapq

import numpy as np

from statewise.hmm.simd.spaces import SINGLE
from statewise.hmm.simd.workspace import aligned_empty
from statewise.spikes.design.spike_design import ranges
from statewise.support.arrays import Array, Bools, Ints, first_rows

# A longer trial may be cut, and its latents begun afresh, or else it would leave most lanes idle.
LONGEST_PIECE = 2000


def zeros(*shape: int) -> Array:
    """(…, lane), in single precision."""
    array = aligned_empty((*shape, SINGLE.width), SINGLE.dtype)
    array.fill(0)
    return array


class Packing:
    """Where each bin is among the (step, lane) slots.

    Attributes:
        slots: (bin,) step × lanes + lane.
        scored, continues, opens: (step, lane) flags, as `Bins` has them.
    """

    def __init__(self, lengths: Ints, scored: Bools) -> None:
        longest = max(LONGEST_PIECE, -(-len(scored) // SINGLE.width))
        within_trial = ranges(np.zeros_like(lengths), lengths)
        continues = within_trial % longest > 0
        pieces = np.diff(np.r_[np.flatnonzero(~continues), len(scored)])
        ends = [(0, lane) for lane in range(SINGLE.width)]
        first_slots = np.empty(len(pieces), np.int64)
        for piece in np.argsort(-pieces, kind="stable").tolist():
            step, lane = ends[0]
            first_slots[piece] = step * SINGLE.width + lane
            heapq.heapreplace(ends, (step + int(pieces[piece]), lane))
        self.n_steps = max(ends)[0]
        shifts = np.repeat(first_slots - SINGLE.width * first_rows(pieces), pieces)
        self.slots = shifts + SINGLE.width * np.arange(len(scored))
        self.scored, self.continues = self.pack(scored), self.pack(continues)
        self.opens = self.pack(within_trial == 0)

    def pack(self, values: Array) -> Array:
        """(…, step, lane) from (…, bin). Slots that hold no bin are 0."""
        packed = zeros(*values.shape[:-1], self.n_steps)
        packed.reshape(*values.shape[:-1], self.n_steps * SINGLE.width)[..., self.slots] = values
        return packed

    def unpack(self, packed: Array) -> Array:
        """(bin, …) from (step, lane, …)."""
        return np.asarray(packed[np.divmod(self.slots, SINGLE.width)], float)
