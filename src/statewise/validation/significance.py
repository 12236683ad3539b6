"""Tests between groups of subjects, paired tests, and the corrections for making several."""

import warnings
from itertools import combinations

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit
from scipy.stats import permutation_test, ttest_ind, wilcoxon

from statewise.support.arrays import Array, Floats, Ints
from statewise.validation.intervals import FEWEST_SUBJECTS, ratio, t_interval

LEVEL = 0.05
_MAX_SPLITS = 4_999  # beyond this many ways to split the subjects, as many are drawn at random
_ROTATIONS = 4_999
_TIE = 1 - 1e-9  # statistics that differ only by rounding are equal


def _abs_t(samples: list[Floats]) -> Floats:
    """(pair, …, measure): Welch's |t| from each group's (…, subject, measure), or NaN for no test.

    SciPy's test would also work out a p-value for each of the thousands of splits.
    """
    mean = np.array([one.mean(axis=-2) for one in samples])
    variance = np.array([ratio(one.var(axis=-2), np.array(one.shape[-2] - 1)) for one in samples])
    a, b = np.triu_indices(len(samples), 1)
    total = variance[a] + variance[b]
    total[total < 1e-24] = np.nan  # no subject differs from its group: there is nothing to test
    return np.asarray(np.abs(mean[b] - mean[a]) / np.sqrt(total))


def _welch(first: Floats, second: Floats) -> Floats:
    """(2, measure): the p-value, and the margin of the difference's 95% interval."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of the cases that `_abs_t` makes NaN
        test = ttest_ind(second, first, equal_var=False)
    low, high = test.confidence_interval(1 - LEVEL)
    return np.where(np.isnan(_abs_t([first, second])), np.nan, [test.pvalue, (high - low) / 2])


def _largest_by_chance(values: Floats, members: list[Ints], rng: np.random.Generator) -> Floats:
    """The largest |t| of any pair and measure, for the true split of `members` and for others."""

    def largest(*split: Ints, axis: int) -> Floats:
        t = _abs_t([values[rows] for rows in split])
        return np.asarray(np.nan_to_num(t).max(axis=(0, -1)))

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
    samples = [values[rows] for rows in members]
    mean, _, high = np.stack([t_interval(one) for one in samples], axis=1)
    a, b = np.triu_indices(len(names), 1)
    p, margin = np.empty((2, len(a), values.shape[1]))
    for pair, (first, second) in enumerate(combinations(samples, 2)):
        p[pair], margin[pair] = _welch(first, second)

    tested = [rows for rows in members if len(rows) > 1]
    null = np.sort(_largest_by_chance(values, tested, rng)) if len(tested) > 1 else np.zeros(1)

    def as_large(statistic: Floats) -> Floats:
        return 1 - np.searchsorted(null, _TIE * statistic) / len(null)

    by_group, by_pair = ("group", "measure"), ("pair", "measure")
    return xr.Dataset(
        {
            "n_subjects": ("group", sizes),
            "mean": (by_group, mean),
            "margin": (by_group, high - mean),
            "difference": (by_pair, mean[b] - mean[a]),
            "difference_margin": (by_pair, margin),
            "p": (by_pair, p),
            "p_corrected": (by_pair, np.maximum(as_large(_abs_t(samples)), p)),
            "least_p": as_large(null[-1]),
        },
        {"group": names, "first": ("pair", names[a]), "second": ("pair", names[b])},
    )


def paired_differences(changes: Floats, rng: np.random.Generator) -> xr.Dataset:
    """Test whether each column of `changes` (sample, measure) is 0 on average. NaN is missing.

    Each gets Student's t. The correction asks how large the largest t would be by chance, given
    how the measures go together. Flipping the samples' signs would answer that with only 2ⁿ
    outcomes, so that five samples could never reach p < 0.05. Here the samples are rotated at
    random instead, which is exact for normal changes. It steps down from the largest t, leaving
    out of each maximum the measures that were larger.

    Returns:
        For each measure: `n_samples`, the mean `difference` with the `difference_margin` of its
        95% interval, `p` and `p_corrected`. One with under `FEWEST_SUBJECTS` samples, or the same
        change in all, has no test.
    """
    known = ~np.isnan(changes)
    filled, n = np.where(known, changes, 0), known.sum(axis=0)
    mean = ratio(filled.sum(axis=0), n)
    variance = ratio((known * (filled - mean) ** 2).sum(axis=0), n - 1)
    tested = (n >= FEWEST_SUBJECTS) & (variance > 1e-24)
    error = np.sqrt(ratio(np.where(tested, variance, np.nan), n))
    p = 2 * stdtr(n - 1, -np.abs(mean) / error)

    columns, counts = filled[:, tested], known[:, tested].astype(float)

    def strength(directions: Floats) -> Floats:
        """(direction, measure): t as a squared normal deviate, so that all n compare (Wallace)."""
        lengths = (directions**2 @ counts) * (columns**2).sum(axis=0)
        squared_cosine = np.minimum((directions @ columns) ** 2 / lengths, 1 - 1e-15)
        return np.asarray(-(n[tested] - 1.5) * np.log1p(-squared_cosine))

    found = strength(np.ones((1, len(changes))))[0]  # t is the angle between the data and this
    order = np.argsort(found)
    by_chance = strength(rng.standard_normal((_ROTATIONS, len(changes))))[:, order]
    as_large = (np.maximum.accumulate(by_chance, axis=1) >= found[order]).sum(axis=0)
    corrected = np.full(len(p), np.nan)
    shares = (as_large + 1) / (_ROTATIONS + 1)
    corrected[np.flatnonzero(tested)[order]] = np.maximum.accumulate(shares[::-1])[::-1]
    variables = {
        "n_samples": n,
        "difference": mean,
        "difference_margin": stdtrit(n - 1, 1 - LEVEL / 2) * error,
        "p": p,
        "p_corrected": np.clip(corrected, p, holm(p)),
    }
    return xr.Dataset({name: ("measure", values) for name, values in variables.items()})


def signed_rank_p(differences: Floats) -> float:
    """Two-sided Wilcoxon signed-rank test of (pair,) `differences`."""
    return float(wilcoxon(differences).pvalue) if differences.any() else 1.0


def holm(p: Floats) -> Floats:
    """p-values corrected for their number by Holm's method. NaN is no test, and stays so."""
    order = np.argsort(p, axis=None)[: np.isfinite(p).sum()]
    corrected = np.full(p.shape, np.nan)
    steps = p.flat[order] * np.arange(len(order), 0, -1)
    corrected.flat[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected
