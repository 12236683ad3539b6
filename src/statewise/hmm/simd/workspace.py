"""Scratch memory, kept from pass to pass: fresh pages cost more than the arithmetic on them."""

import math

import numpy as np

from statewise.hmm.simd.spaces import Space
from statewise.support.arrays import Array

_KEPT_BYTES = 64 << 20  # a larger workspace is given back to the system after use
_KEPT_VIEWS = 2_000


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """An array that begins on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Workspace:
    """Named arrays, for one thread at a time."""

    def __init__(self) -> None:
        self.n_bytes = 0
        self._memory: dict[str, Array] = {}
        self._views: dict[tuple[object, ...], Array] = {}

    def get(self, name: str, space: Space, *shape: int) -> Array:
        """An array of `shape` plus a last axis of lanes. It replaces the last one of its name."""
        key = (name, space.width, shape)
        view = self._views.get(key)
        if view is None:
            size = math.prod(shape) * space.width * space.dtype.itemsize
            grows = name not in self._memory or len(self._memory[name]) < size
            if grows or len(self._views) > _KEPT_VIEWS:
                self._views.clear()
            if grows:
                self._memory[name] = aligned_empty((size + size // 8,), np.dtype(np.uint8))
                self.n_bytes = sum(map(len, self._memory.values()))
            view = self._memory[name][:size].view(space.dtype).reshape(*shape, space.width)
            self._views[key] = view
        return view

    @staticmethod
    def borrow() -> "Workspace":
        """An idle workspace, which the end of a `with` block gives back."""
        try:
            return _idle.pop()
        except IndexError:
            return Workspace()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        if self.n_bytes <= _KEPT_BYTES:
            _idle.append(self)


_idle: list[Workspace] = []
