"""Corrections for multiple tests."""

import numpy as np

from statewise.support.arrays import Floats


def holm(p: Floats) -> Floats:
    """p-values corrected for their number by Holm's method. NaN is no test, and stays so."""
    order = np.argsort(p, axis=None)[: np.isfinite(p).sum()]
    corrected = np.full(p.shape, np.nan)
    steps = p.flat[order] * np.arange(len(order), 0, -1)
    corrected.flat[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected
