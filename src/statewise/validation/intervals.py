"""95% intervals in which subjects are the samples.

The trials of a session are not independent, and nor are the sessions of a subject. So an estimate
is made again without each sample in turn (the jackknife), and its interval is

    estimate ± critical_value(n) · standard error.

An array of estimates has the value, the low end and the high end along its first axis.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from statewise.support.arrays import Array, Floats, Ints

ESTIMATES = ["value", "low", "high"]  # the labels of the dimension `estimate`
FEWEST_SUBJECTS = 3  # two give one degree of freedom, and an interval too wide to say anything

NORMAL_CRITICAL_VALUE = float(special.ndtri(0.975))  # `critical_value` of endless samples
_Z = 1.959964
_SQUARED_SKEWNESS = 2.0
# What that skewness adds to a two-sided critical value, times n (Hall's Edgeworth expansion).
_SKEW_ALLOWANCE = _SQUARED_SKEWNESS * _Z * (_Z**4 + 2 * _Z**2 - 3) / 18


@dataclass(frozen=True)
class Samples:
    """What counts as independent: the subjects or, if they are too few, their sessions."""

    of_session: Ints  # (session,): the sample that each belongs to, from 0
    are_subjects: bool

    @classmethod
    def from_subjects(cls, session_subject: ArrayLike) -> "Samples":
        names, subject = np.unique(np.asarray(session_subject), return_inverse=True)
        if len(names) >= FEWEST_SUBJECTS:
            return cls(subject, True)
        return cls(np.arange(len(subject)), False)

    @property
    def count(self) -> int:
        return int(self.of_session.max(initial=-1)) + 1

    @property
    def description(self) -> str:
        """Completes "95% interval …"."""
        if self.are_subjects:
            return "over subjects"
        return "over sessions, which speaks for these subjects alone"

    def sums(self, by_session: ArrayLike) -> Floats:
        """(sample, …): the sums of (session, …) values."""
        values = np.asarray(by_session, float)
        sums = np.zeros((self.count, *values.shape[1:]))
        np.add.at(sums, self.of_session, values)
        return sums


def ratio(top: Array, bottom: Array) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def effective_count(sizes: Array) -> Floats:
    """How many samples of equal size would be worth as much as these (sample, …) `sizes`."""
    sizes = np.asarray(sizes, float)
    return ratio(sizes.sum(axis=0) ** 2, (sizes**2).sum(axis=0))


def critical_value(n_samples: ArrayLike) -> Floats:
    """Standard errors to each end of a 95% interval; NaN for a single sample.

    Student's t assumes symmetry. Real cohorts have a few extreme animals, which a small sample
    often lacks altogether, so a fixed allowance is added for the skew that it cannot show.
    """
    n = np.asarray(n_samples, float)
    n = np.where(n > 1 + 1e-9, np.maximum(n, 2), np.nan)
    return np.asarray(special.stdtrit(n - 1, 0.975) + _SKEW_ALLOWANCE / n)


def around(value: ArrayLike, error: ArrayLike, n_samples: ArrayLike) -> Floats:
    """(estimate, …) from a value and its standard error."""
    value, half = np.broadcast_arrays(value, critical_value(n_samples) * np.asarray(error, float))
    return np.array([value, value - half, value + half])


def p_value(value: float, high: float, n_samples: ArrayLike) -> float:
    """Against 0, for an interval from `around`. It is under 0.05 just if that leaves out 0."""
    n = np.maximum(n_samples, 2)
    t = ratio(abs(value) * critical_value(n_samples), np.asarray(high - value))
    return float(2 * special.stdtr(n - 1, -np.maximum(t - _SKEW_ALLOWANCE / n, 0)))


def jackknife_interval(statistic: Callable[..., Floats], counts: Array, *sums: Array) -> Floats:
    """(estimate, …) for a `statistic` of the totals of (sample, …) `counts` and `sums`."""
    parts = np.broadcast_arrays(counts, *sums)
    value = statistic(*(part.sum(axis=0) for part in parts))
    shifts = statistic(*(part.sum(axis=0) - part for part in parts)) - value
    n = (parts[0] > 0).sum(axis=0)
    error = np.sqrt((shifts**2).sum(axis=0) * ratio(n - 1, n))
    return around(value, error, effective_count(parts[0]))


def mean_interval(sums: Array, counts: Array) -> Floats:
    """(estimate, …): Σ sums / Σ counts over the first axis, which holds the samples."""
    return jackknife_interval(lambda count, total: ratio(total, count), counts, sums)


def share_interval(hits: Array, counts: Array) -> Floats:
    """`mean_interval` for a share, which stays between 0 and 1."""
    return np.clip(mean_interval(hits, counts), 0, 1)


def t_interval(values: Floats) -> Floats:
    """(estimate, …): the mean of (sample, …) `values` with Student's interval, for no skew."""
    n, mean = len(values), values.mean(axis=0)
    half = np.nan
    if n > 1:
        half = special.stdtrit(n - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(n)
    return np.array([mean, mean - half, mean + half])


def binomial_interval(hits: ArrayLike, count: ArrayLike) -> Floats:
    """(estimate, …): the share of independent samples that are hits (Clopper and Pearson)."""
    hits, count = np.asarray(hits), np.asarray(count)
    low = np.where(hits > 0, special.betaincinv(hits, count - hits + 1, 0.025), 0)
    high = np.where(hits < count, special.betaincinv(hits + 1, count - hits, 0.975), 1)
    return np.where(count > 0, [ratio(hits, count), low, high], np.nan)


def quantile_interval(values: Array, sample: Ints, share: float = 0.5) -> Floats:
    """(estimate,): a quantile of `values`, of which each `sample` has many.

    The interval is Woodruff's: that of the share of values below the quantile, turned back into
    values. Unlike a jackknife of the quantile itself, it holds for whole numbers with many ties.
    """
    if not len(values):
        return np.full(3, np.nan)
    value = np.quantile(values, share)
    below = np.bincount(sample, (values < value) + (values == value) / 2)
    seen, _, high = mean_interval(below, np.bincount(sample))
    if np.isnan(half := high - seen):
        return np.array([value, np.nan, np.nan])
    return np.array([value, *np.quantile(values, np.clip([share - half, share + half], 0, 1))])


def median_interval(values: Floats) -> Floats:
    """(estimate, …): the median of positive (sample, …) `values`, one for each sample.

    Ranks give no 95% interval for under six samples, so the values are taken as log-normal, for
    which the median's error is √(π/2) times the mean's.
    """
    error = np.log(values).std(axis=0, ddof=1) * np.sqrt(np.pi / 2 / len(values))
    return np.exp(around(np.log(np.median(values, axis=0)), error, len(values)))
