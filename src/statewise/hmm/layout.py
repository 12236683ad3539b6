"""How ragged sequences are laid across the lanes.

A block of whole sequences is written end to end and wrapped like text: lane 0 holds the first
`steps` rows, lane 1 the next, and so on. No lane is left empty, whether the block holds one long
sequence or a thousand short ones. The recursion mends the cuts between lanes.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from statewise.arrays import Array, Floats, Ints, first_rows
from statewise.hmm.spaces import Space
from statewise.jit import kernel

BLOCK_ROWS = 32_768  # enough to make the cuts cheap, few enough to stay in the processor's cache

# What each step of a lane is.
PADDING, FIRST, LATER = 0.0, 1.0, 2.0


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """An array that begins on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@kernel
def _pack(rows: Floats, packed: Array) -> None:
    steps, n_columns, width = packed.shape
    for t in range(steps):
        for lane in range(width):
            row = lane * steps + t
            for column in range(n_columns):
                packed[t, column, lane] = rows[row, column] if row < len(rows) else 0.0


@kernel
def unpack(packed: Floats, rows: Floats) -> None:
    """Copy `packed` (step, column, lane) into `rows` (row, column)."""
    steps, n_columns, width = packed.shape
    for t in range(steps):
        for lane in range(width):
            row = lane * steps + t
            if row < len(rows):
                for column in range(n_columns):
                    rows[row, column] = packed[t, column, lane]


class Block:
    """Consecutive whole sequences, with their named (row, column) arrays.

    The array "inputs", if there is one, drives the transitions. "position" is made here.
    """

    def __init__(self, rows: slice, lengths: Ints, arrays: Mapping[str, Floats]) -> None:
        self.rows = rows
        self.n_rows = int(rows.stop - rows.start)
        position = np.full((self.n_rows, 1), LATER)
        position[first_rows(lengths)] = FIRST
        self._arrays = {"inputs": np.empty((self.n_rows, 0)), "position": position}
        self._arrays |= {name: array[rows] for name, array in arrays.items()}
        self._packed: dict[tuple[str, int], Array] = {}

    def steps(self, space: Space) -> int:
        return -(-self.n_rows // space.width)

    def packed(self, name: str, space: Space) -> Array:
        """An array as (step, column, lane), padded with zeros."""
        packed = self._packed.get((name, space.width))
        if packed is None:
            rows = self._arrays[name].view()
            rows.flags.writeable = False  # one compiled version serves read-only arrays too
            packed = aligned_empty((self.steps(space), rows.shape[1], space.width), space.dtype)
            _pack(rows, packed)
            self._packed[name, space.width] = packed
        return packed


def blocks(lengths: Ints, arrays: Mapping[str, Floats]) -> Iterator[Block]:
    """Split concatenated sequences into blocks of about equal size."""
    edges = np.concatenate([[0], np.cumsum(lengths)])
    targets = np.linspace(0, edges[-1], max(1, round(edges[-1] / BLOCK_ROWS)) + 1)
    for first, last in pairwise(sorted(set(np.searchsorted(edges, targets).tolist()))):
        yield Block(slice(edges[first], edges[last]), lengths[first:last], arrays)


class Workspace:
    """Scratch arrays that one thread reuses from block to block and from pass to pass."""

    def __init__(self) -> None:
        self._memory: dict[str, Array] = {}
        self._views: dict[tuple[object, ...], Array] = {}

    def get(self, name: str, space: Space, *shape: int) -> Array:
        """An array of `shape` plus a last axis of lanes. It replaces the last one of its name."""
        key = (name, space.width, shape)
        view = self._views.get(key)
        if view is None:
            size = math.prod(shape) * space.width * space.dtype.itemsize
            if name not in self._memory or len(self._memory[name]) < size:
                self._memory[name] = aligned_empty((size + size // 8,), np.dtype(np.uint8))
                self._views.clear()
            view = self._memory[name][:size].view(space.dtype).reshape(*shape, space.width)
            self._views[key] = view
        return view
