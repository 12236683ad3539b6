"""Partial correlations between slow series, within a session, and tests of them over sessions.

Neighbouring trials are not independent, so no test here counts trials. Subjects are the samples,
or else sessions, which keeps whatever slow structure the series have. With too few of either, the
null is made of surrogates: series with the target's spectrum and random phases. Neither way guards
against a trend that both series share, so that must be among the nuisance regressors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from statewise.support.arrays import Array, Bools, Floats
from statewise.validation.intervals import FEWEST_SUBJECTS, Samples, ratio

FEWEST_SESSIONS = 5  # as samples. Fewer are tested against surrogates
N_SURROGATES = 200
SPARE_TRIALS = 20  # that a session needs beyond one for each nuisance regressor
_LEAST_LEFT = 0.2  # of a frequency, for the surrogates
_NOTHING_LEFT = 1e-10  # of a variance


def standardised(values: Floats) -> Floats:
    """Each column in standard deviations, with its outer 1% at each end pulled in; 0 if flat."""
    values = np.clip(values, *np.quantile(values, [0.01, 0.99], axis=0))
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
    return np.asarray((values - values.mean(axis=0)) / spread)


def orthonormal(regressors: Floats) -> Floats:
    """(trial, rank): a basis for the columns, which may repeat each other or be 0."""
    scaled = regressors / np.maximum(np.linalg.norm(regressors, axis=0), 1e-100)
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    kept = variances > _NOTHING_LEFT
    return np.asarray(scaled @ (axes[:, kept] / np.sqrt(variances[kept])))


def residuals(values: Floats, basis: Floats) -> Floats:
    return values - basis @ (basis.T @ values)


def unit_length(values: Floats) -> Floats:
    """Each column over its norm, or NaN where nothing is left of it."""
    squares = np.einsum("ij,ij->j", values, values)
    return values / np.sqrt(np.where(squares > _NOTHING_LEFT * len(values), squares, np.nan))


def surrogates(left: Floats, basis: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(trial, count × target): series like those whose residuals are `left` (trial, target).

    Regressing on the `basis` takes a share of each frequency out of a series, and most from the
    slowest. That is put back, or the null would be too narrow for a signal that is slow itself.
    """
    taken = (np.abs(fft.rfft(basis, axis=0)) ** 2).sum(axis=1, keepdims=True) / len(basis)
    spectrum = fft.rfft(left, axis=0) / np.maximum(1 - taken, _LEAST_LEFT)
    phases = np.exp(2j * np.pi * rng.random((len(spectrum), count, 1)))
    return np.asarray(fft.irfft(spectrum[:, None] * phases, len(left), axis=0)).reshape(
        len(left), -1
    )


class Evidence(NamedTuple):
    """What one session says. Arrays are (…, target), with NaN where it says nothing."""

    correlation: Floats
    error: Floats  # its standard deviation among the surrogates, if there are any
    weight: Floats  # how much the session counts beside its subject's others


class AdjustedTargets:
    """A session's targets and their surrogates, on the `known` trials, less the nuisance.

    Args:
        targets: (trial, target).
        nuisance: (trial, regressor).
        rng: Draws the surrogates. With None there are none.
    """

    def __init__(
        self, targets: Floats, nuisance: Floats, known: Bools, rng: np.random.Generator | None
    ) -> None:
        self.trials, self.nuisance = np.flatnonzero(known), nuisance[known]
        self.basis = orthonormal(self.nuisance)
        left = residuals(targets[known], self.basis)
        self.weight = np.sqrt(len(left) * (left**2).sum(axis=0))
        if rng is not None:
            drawn = surrogates(left, self.basis, N_SURROGATES, rng)
            left = np.hstack([left, residuals(drawn, self.basis)])
        self.values = unit_length(left)  # (trial, draw × target), of which draw 0 is the real one

    @property
    def has_enough_trials(self) -> bool:
        return bool(len(self.basis) >= self.basis.shape[1] + SPARE_TRIALS)

    def evidence(self, correlations: Floats, *, less_chance: bool = False) -> Evidence:
        """From (row, draw × target) correlations.

        `less_chance` takes off the surrogates' mean, if it is above 0. They are slower than the
        target, so a mean below 0 can be lower than the target's own by chance.
        """
        draws = np.moveaxis(correlations.reshape(len(correlations), -1, len(self.weight)), 1, 0)
        found, chance = draws[0], draws[1:]
        error = chance.std(axis=0, ddof=1) if len(chance) else np.full(found.shape, np.nan)
        value = found - np.maximum(chance.mean(axis=0), 0) if less_chance else found
        return Evidence(value, error, np.broadcast_to(self.weight, found.shape))

    def correlate(self, features: Floats) -> Evidence:
        """(feature, target): partial correlations with standardised (known trial, feature)."""
        return self.evidence(unit_length(residuals(features, self.basis)).T @ self.values)


def shape_features(signal: Floats) -> Floats:
    """(trial, 3): the signal, and its middle third against its lowest and against its highest.

    A U-shape needs both of those contrasts. A squared term would also take a curve that only rises
    for one. A contrast is 0 if ties leave one of its thirds empty.
    """
    ordered = np.sort(signal)
    rank = (np.searchsorted(ordered, signal) + np.searchsorted(ordered, signal, "right")) / 2
    thirds = (3 * rank / len(signal)).astype(int)[:, None] == np.arange(3)
    low, middle, high = ratio(thirds, thirds.mean(axis=0)).T
    return np.nan_to_num(np.column_stack([standardised(signal), middle - low, middle - high]))


def needs_surrogates(session_subject: Array) -> bool:
    few_sessions = len(session_subject) < FEWEST_SESSIONS
    return few_sessions and len(set(session_subject.tolist())) < FEWEST_SUBJECTS


def describe_samples(session_subject: Array) -> str:
    """What the tests of these sessions rest on, as a sentence."""
    samples, n_sessions = Samples.from_subjects(session_subject), len(session_subject)
    if samples.are_subjects:
        return f"The samples are the {samples.count:,} subjects."
    if not needs_surrogates(session_subject):
        return f"The samples are the {n_sessions:,} sessions, so this is of these subjects alone."
    these = "this session" if n_sessions == 1 else f"these {n_sessions} sessions"
    return f"The null is made of surrogate series, so this is of {these} alone."


class Estimate(NamedTuple):
    """Correlations with their standard errors and degrees of freedom."""

    value: Floats
    error: Floats
    freedom: Floats

    @classmethod
    def of_one_session(cls, evidence: Evidence) -> "Estimate":
        value = evidence.correlation
        return cls(value, evidence.error, np.full(value.shape, N_SURROGATES - 1.0))

    @classmethod
    def pooled(cls, sessions: Sequence[Evidence], session_subject: Array) -> "Estimate":
        """The mean over the samples, each of which is the weighted mean of its sessions."""
        correlation, error, weight = np.moveaxis(np.array(sessions), 1, 0)
        weight = np.where(np.isnan(correlation), 0, weight)
        weighted = weight * np.nan_to_num(correlation)
        if needs_surrogates(session_subject):
            total, spread = weight.sum(axis=0), np.sqrt(np.nansum((weight * error) ** 2, axis=0))
            mean = ratio(weighted.sum(axis=0), total)
            return cls.of_one_session(Evidence(mean, ratio(spread, total), total))
        samples = Samples.from_subjects(session_subject)
        values = ratio(samples.sums(weighted), samples.sums(weight))
        n = np.isfinite(values).sum(axis=0)
        mean = ratio(np.nansum(values, axis=0), n)
        freedom = np.where(n >= FEWEST_SUBJECTS, n - 1.0, np.nan)
        return cls(mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / (freedom * n)), freedom)

    def interval(self) -> Floats:
        """(estimate, …), with Student's 95% interval."""
        half = special.stdtrit(self.freedom, 0.975) * self.error
        return np.array([self.value, self.value - half, self.value + half])

    def p_above(self) -> Floats:
        """One-sided, for a correlation above 0."""
        return np.asarray(special.stdtr(self.freedom, -ratio(self.value, self.error)))

    def p(self) -> Floats:
        above = self.p_above()
        return 2 * np.minimum(above, 1 - above)


def shape_tests(estimate: Estimate) -> tuple[Floats, Floats]:
    """From the (3, target) correlations with `shape_features`, the tests of a slope and a peak.

    A peak, or a trough, needs both contrasts to pass one-sided tests in the same direction (an
    intersection-union test). Its estimate is the weaker contrast's, and is negative for a trough.

    Returns:
        The intervals (estimate, slope or peak, target), and p (slope or peak, target).
    """
    above, intervals = estimate.p_above()[1:], estimate.interval()
    p_peak = np.minimum(above.max(axis=0), (1 - above).max(axis=0))
    is_low = np.abs(above[0] - 0.5) < np.abs(above[1] - 0.5)
    weaker = np.where(is_low, intervals[:, 1], intervals[:, 2])
    peak = np.where(np.isnan(p_peak), np.nan, weaker)
    return np.stack([intervals[:, 0], peak], axis=1), np.array([estimate.p()[0], p_peak])
