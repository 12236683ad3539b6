"""Tests between groups on many measures at once, with the subjects as the samples."""

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit
from scipy.stats import permutation_test

from statewise.support.arrays import Array, Floats, Ints

LEVEL = 0.05
_MAX_SPLITS = 4_999  # beyond this many ways to split the subjects, as many are drawn at random
_TIE = 1 - 1e-9  # statistics that differ only by rounding are equal


def _welch(samples: list[Floats]) -> tuple[Floats, Floats, Floats, Floats]:
    """From each group's (…, subject, measure), which must have a subject.

    Returns:
        (group, …, measure): the mean, and its variance, which is NaN for a lone subject.
        (pair, …, measure): the second mean less the first, and its standard error.
    """
    mean = np.array([one.mean(axis=-2) for one in samples])
    variance = np.array([one.var(axis=-2) / (one.shape[-2] - 1 or np.nan) for one in samples])
    a, b = np.triu_indices(len(samples), 1)
    total = variance[a] + variance[b]
    total[total < 1e-24] = np.nan  # no subject differs from its group: there is nothing to test
    return mean, variance, mean[b] - mean[a], np.sqrt(total)


def _largest_by_chance(values: Floats, members: list[Ints], rng: np.random.Generator) -> Floats:
    """The largest |t| of any pair and measure, for the true split of `members` and for others."""

    def largest(*split: Ints, axis: int) -> Floats:
        *_, difference, error = _welch([values[rows] for rows in split])
        return np.asarray(np.nan_to_num(np.abs(difference) / error).max(axis=(0, -1)))

    found = permutation_test(
        members, largest, vectorized=True, n_resamples=_MAX_SPLITS, batch=250, rng=rng
    )
    null: Floats = found.null_distribution
    return null if len(null) < _MAX_SPLITS else np.append(null, found.statistic)


def differences(values: Floats, groups: Array, rng: np.random.Generator) -> xr.Dataset:
    """Compare every two groups on each column of `values` (subject, measure).

    Returns:
        Each group's `mean` with the `margin` of its 95% t interval. For each pair, the
        `difference` (second less first), with Welch's `difference_margin` and `p`; and
        `p_corrected`, the share of the splits of the subjects in which any pair and measure has
        as large a t. No split could reach less than `least_p`. A group of one subject has no
        interval and no test.
    """
    names, sizes = np.unique(groups, return_counts=True)
    members = [np.flatnonzero(groups == name) for name in names]
    mean, variance, difference, error = _welch([values[rows] for rows in members])
    a, b = np.triu_indices(len(names), 1)
    freedom = np.where(sizes > 1, sizes - 1, np.nan)[:, None]
    shares = variance**2 / freedom
    pair_freedom, t = error**4 / (shares[a] + shares[b]), np.abs(difference) / error
    p = 2 * stdtr(pair_freedom, -t)

    tested = [rows for rows in members if len(rows) > 1]
    null = np.sort(_largest_by_chance(values, tested, rng)) if len(tested) > 1 else np.zeros(1)

    def as_large(statistic: Floats) -> Floats:
        return 1 - np.searchsorted(null, _TIE * statistic) / len(null)

    by_group, by_pair, quantile = ("group", "measure"), ("pair", "measure"), 1 - LEVEL / 2
    return xr.Dataset(
        {
            "n_subjects": ("group", sizes),
            "mean": (by_group, mean),
            "margin": (by_group, stdtrit(freedom, quantile) * np.sqrt(variance)),
            "difference": (by_pair, difference),
            "difference_margin": (by_pair, stdtrit(pair_freedom, quantile) * error),
            "p": (by_pair, p),
            "p_corrected": (by_pair, np.maximum(as_large(t), p)),
            "least_p": as_large(null[-1]),
        },
        {"group": names, "first": ("pair", names[a]), "second": ("pair", names[b])},
    )
