"""How ragged sequences are laid across the lanes.

A block is written end to end and wrapped like text: lane 0 holds the first
`steps` rows, lane 1 the next, and so on. No lane is left empty, whether the block holds one long
sequence or a thousand short ones. The recursion mends the cuts between lanes.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from statewise.hmm.simd.spaces import Space
from statewise.hmm.simd.workspace import Workspace, aligned_empty
from statewise.support.arrays import Array, Floats, Ints, read_only
from statewise.support.jit import inline, kernel

BLOCK_ROWS = 32_768  # enough to make the cuts cheap, few enough to stay in the processor's cache
_BATCH = 128  # vectors that are transposed together, so that both sides stay in the fastest cache
_GROUP = 4  # lanes that are copied together, as one short vector
_NO_COLUMNS = np.empty((0, 0))

# What each step of a lane is.
PADDING, FIRST, LATER = 0.0, 1.0, 2.0


@inline
def _transpose(flat: Array, vectors: Array, copy: Callable[..., None]) -> None:
    """Call `copy` on each number of `flat`, which fills `vectors` (vector, lane) lane by lane."""
    size, width = vectors.shape
    for first in range(0, size, _BATCH):
        last = min(first + _BATCH, size)
        for group in range(0, width, _GROUP):
            full = max(first, min(last, len(flat) - (group + _GROUP - 1) * size))
            for i in range(first, full):
                for j in range(_GROUP):
                    copy(flat, vectors, i, group + j)
            for lane in range(group, group + _GROUP):
                for i in range(full, min(last, len(flat) - lane * size)):
                    copy(flat, vectors, i, lane)


# Numba need not check that an unsigned index counts from the end.
@inline
def _into_lane(flat: Array, vectors: Array, i: int, lane: int) -> None:
    vectors[np.uint64(i), np.uint64(lane)] = flat[np.uint64(lane * len(vectors) + i)]


@inline
def _out_of_lane(flat: Array, vectors: Array, i: int, lane: int) -> None:
    flat[np.uint64(lane * len(vectors) + i)] = vectors[np.uint64(i), np.uint64(lane)]


@kernel
def _pack(flat: Floats, padding: float, vectors: Array) -> None:
    _transpose(flat, vectors, _into_lane)
    for spare in range(len(flat), vectors.size):
        vectors[spare % len(vectors), spare // len(vectors)] = padding


@kernel
def _unpack(vectors: Floats, flat: Array) -> None:
    _transpose(flat, vectors, _out_of_lane)


def unpack(packed: Floats, rows: Array) -> None:
    """Copy `packed` (step, column, lane) into the C-contiguous `rows` (row, column) or (row,)."""
    _unpack(packed.reshape(-1, packed.shape[2]), rows.ravel())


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

    def _empty(self, name: str, space: Space, n_columns: int) -> Array:
        steps = self.steps(space)
        if not n_columns:
            return np.empty((steps, 0, space.width), space.dtype)
        if self._workspace is None:
            return aligned_empty((steps, n_columns, space.width), space.dtype)
        return self._workspace.get("packed " + name, space, steps, n_columns)

    def packed(self, name: str, space: Space, padding: float = 0.0) -> Array:
        """An array as (step, column, lane)."""
        packed = self._packed.get(key := (name, space.width))
        if packed is None:
            if name == "position":
                _mark_positions(self._lengths, packed := self._empty(name, space, 1))
            else:
                rows = self._arrays.get(name, _NO_COLUMNS)
                packed = self._empty(name, space, rows.shape[1])
                if packed.size:
                    _pack(read_only(rows[self.rows]), padding, packed.reshape(-1, space.width))
            self._packed[key] = packed
        return packed


def count_rows(arrays: Mapping[str, Floats]) -> int:
    return len(next(iter(arrays.values())))


def blocks(
    lengths: Ints, arrays: Mapping[str, Floats], workspace: Workspace | None = None
) -> Iterator[Block]:
    """Split concatenated sequences into blocks of about equal size."""
    n_rows = count_rows(arrays)
    n_blocks = round(n_rows / BLOCK_ROWS)
    if n_blocks <= 1:
        yield Block(slice(0, n_rows), lengths, arrays, workspace)
        return
    ends, first, row = lengths.cumsum(), 0, 0
    for number in range(1, n_blocks + 1):
        last = int(ends.searchsorted(n_rows * number // n_blocks)) + 1
        if last > first:
            end = int(ends[last - 1])
            yield Block(slice(row, end), lengths[first:last], arrays, workspace)
            first, row = last, end
