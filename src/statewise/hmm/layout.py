"""How ragged sequences are laid across the lanes.

A block of whole sequences is written end to end and wrapped like text: lane 0 holds the first
`steps` rows, lane 1 the next, and so on. No lane is left empty, whether the block holds one long
sequence or a thousand short ones. The recursion mends the cuts between lanes.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from statewise.arrays import Array, Floats, Ints
from statewise.hmm.spaces import Space
from statewise.hmm.workspace import Workspace, aligned_empty
from statewise.jit import kernel

BLOCK_ROWS = 32_768  # enough to make the cuts cheap, few enough to stay in the processor's cache
_TILE = 16  # steps that are transposed together, so that both sides stay in the fastest cache
_NO_COLUMNS = np.empty((0, 0))

# What each step of a lane is.
PADDING, FIRST, LATER = 0.0, 1.0, 2.0


@kernel
def _pack(rows: Floats, padding: float, packed: Array) -> None:
    steps, n_columns, width = packed.shape
    for first in range(0, steps, _TILE):
        for lane in range(width):
            for t in range(first, min(first + _TILE, steps)):
                row = lane * steps + t
                for column in range(n_columns):
                    packed[t, column, lane] = rows[row, column] if row < len(rows) else padding


@kernel
def _mark_positions(lengths: Ints, position: Array) -> None:
    steps, _, width = position.shape
    for t in range(steps):
        for lane in range(width):
            position[t, 0, lane] = LATER
    row = 0
    for length in lengths:
        position[row % steps, 0, row // steps] = FIRST
        row += length
    for spare in range(row, steps * width):
        position[spare % steps, 0, spare // steps] = PADDING


@kernel
def unpack(packed: Floats, rows: Floats) -> None:
    """Copy `packed` (step, column, lane) into `rows` (row, column)."""
    steps, n_columns, width = packed.shape
    for first in range(0, steps, _TILE):
        for lane in range(width):
            for t in range(first, min(first + _TILE, steps, len(rows) - lane * steps)):
                for column in range(n_columns):
                    rows[lane * steps + t, column] = packed[t, column, lane]


class Block:
    """Consecutive whole sequences, with their named (row, column) arrays.

    The array "inputs", if there is one, drives the transitions. "position" is made here. A block
    for a single pass packs into a `workspace`; without one it keeps memory of its own.
    """

    def __init__(
        self, rows: slice, lengths: Ints, arrays: Mapping[str, Floats], workspace: Workspace | None
    ) -> None:
        self.rows, self.n_rows = rows, int(rows.stop - rows.start)
        self._lengths, self._arrays, self._workspace = lengths, arrays, workspace
        self._packed: dict[tuple[str, int], Array] = {}

    def steps(self, space: Space) -> int:
        return -(-self.n_rows // space.width)

    def packed(self, name: str, space: Space, padding: float = 0.0) -> Array:
        """An array as (step, column, lane)."""
        packed = self._packed.get((name, space.width))
        if packed is None:
            rows = self._arrays.get(name, _NO_COLUMNS)[self.rows]
            shape = self.steps(space), 1 if name == "position" else rows.shape[1]
            if self._workspace is None:
                packed = aligned_empty((*shape, space.width), space.dtype)
            else:
                packed = self._workspace.get(f"packed {name}", space, *shape)
            if name == "position":
                _mark_positions(self._lengths, packed)
            elif packed.size:
                rows.flags.writeable = False  # one compiled version serves read-only arrays too
                _pack(rows, padding, packed)
            self._packed[name, space.width] = packed
        return packed


def blocks(
    lengths: Ints, arrays: Mapping[str, Floats], workspace: Workspace | None = None
) -> Iterator[Block]:
    """Split concatenated sequences into blocks of about equal size."""
    ends = lengths.cumsum()
    n_rows, first, row = int(ends[-1]), 0, 0
    n_blocks = max(1, round(n_rows / BLOCK_ROWS))
    for number in range(1, n_blocks + 1):
        last = int(ends.searchsorted(n_rows * number // n_blocks)) + 1
        if last > first:
            end = int(ends[last - 1])
            yield Block(slice(row, end), lengths[first:last], arrays, workspace)
            first, row = last, end
