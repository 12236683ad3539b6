"""Paired tests, and the correction for making several."""

import numpy as np
from scipy import stats

from statewise.support.arrays import Floats


def signed_rank_p(differences: Floats) -> float:
    """Two-sided Wilcoxon signed-rank test of (pair,) `differences`."""
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def holm(p: Floats) -> Floats:
    """p-values corrected for their number by Holm's method. NaN is no test, and stays so."""
    order = np.argsort(p, axis=None)[: np.isfinite(p).sum()]
    corrected = np.full(p.shape, np.nan)
    steps = p.flat[order] * np.arange(len(order), 0, -1)
    corrected.flat[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected
