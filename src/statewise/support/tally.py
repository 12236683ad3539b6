"""Grouped sums."""

import numpy as np

from statewise.support.arrays import Array, Floats


def tally(labels: tuple[Array, ...], shape: tuple[int, ...], values: Array | None = None) -> Floats:
    """The sum of `values`, or else the count, for each combination of `labels`."""
    cells = np.ravel_multi_index(tuple(label.astype(np.int64) for label in labels), shape)
    return np.bincount(cells, values, np.prod(shape)).reshape(shape).astype(float)
