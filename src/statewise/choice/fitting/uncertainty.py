"""How far a fit's parameters would move with other subjects, or other sessions.

The curvature H of the log posterior gives the errors if one set of parameters made all the data.
Subjects differ, and so do days, which makes the true errors several times larger. Leaving out
sample s, whose log-likelihood has the gradient g_s, moves the optimum by about

    δ_s = −H⁻¹ · I (I − I_s)⁻¹ g_s,

and the spread of these moves is the sandwich error. The middle factor, made of the information I
of all samples and I_s of this one, allows for the pull that a sample has on its own fit. Few
samples can agree by chance, so an error is never taken as smaller than the curvature's.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from statewise.choice.fitting.objective import LogPosterior
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Likelihood
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.errors import FitWarning, InputError
from statewise.support.arrays import Floats, Ints
from statewise.support.parallel import single_threaded_blas
from statewise.validation.intervals import Samples, around, effective_count

Statistic = Callable[[Parameters], Floats]

_MANY_SAMPLES = 100  # from here on, no one sample pulls the fit enough to matter
_STEP = 1e-3  # of a direction of error, for a statistic's slope along it


class Uncertainty(NamedTuple):
    """Independent directions of error, each (direction, parameter), around the optimum `at`."""

    at: Parameters
    by_curvature: Floats
    by_sample: Floats
    n_samples: float  # their effective number; infinite if the curvature alone counts

    @classmethod
    def of(cls, at: Parameters, prior: Prior, data: ChoiceData, samples: Samples) -> "Uncertainty":
        """Errors are NaN, with a warning, if `at` is not a maximum of the posterior."""
        if not np.isfinite(at.flat()).all():
            raise InputError("A probability of exactly 0 has no standard error.")
        none = np.empty((0, at.size))
        with single_threaded_blas():
            hessian = LogPosterior(data, at, prior).negative_hessian(at.flat())
            try:
                root = np.linalg.inv(np.linalg.cholesky(hessian))
            except np.linalg.LinAlgError:
                message = "The parameters are not at an optimum of these data: no standard errors."
                warnings.warn(message, FitWarning, stacklevel=3)
                return cls(at, np.full((1, at.size), np.nan), none, np.inf)
            if (n := samples.count) < 3:
                return cls(at, root, none, np.inf)
            moves = _scores(at, prior, data, samples.of_session) @ root.T @ root
            moves = (moves - moves.mean(axis=0)) * np.sqrt((n - 1) / n)
            # The same spread, in no more directions than there are parameters.
            fewer = np.asarray(np.linalg.qr(moves, mode="r"))
        return cls(at, root, fewer, float(effective_count(samples.sums(data.lengths))))

    def error(self, statistic: Statistic) -> Floats:
        """The standard error of any smooth function of the parameters, by the delta method."""
        value, flat = statistic(self.at), self.at.flat()
        if np.isnan(self.by_curvature).any():
            return np.full(np.shape(value), np.nan)
        variances = []
        for directions in (self.by_curvature, self.by_sample):
            slopes = (
                (statistic(self.at.unflatten(flat + _STEP * d)) - value) / _STEP for d in directions
            )
            variances.append(sum((slope**2 for slope in slopes), np.zeros_like(value)))
        return np.asarray(np.sqrt(np.maximum(*variances)))

    def interval(self, statistic: Statistic) -> Floats:
        """(estimate, …): the statistic with its 95% interval."""
        return around(statistic(self.at), self.error(statistic), self.n_samples)


def _scores(at: Parameters, prior: Prior, data: ChoiceData, sample: Ints) -> Floats:
    """(sample, parameter): I (I − I_s)⁻¹ g_s."""
    members = np.split(np.argsort(sample, kind="stable"), np.bincount(sample).cumsum()[:-1])
    few = len(members) < _MANY_SAMPLES
    each = [Likelihood(data.subset(sessions))(at, information=few) for sessions in members]
    if not few:
        return np.array([one.gradient for one in each])
    parts = [one.information for one in each if one.information is not None]
    whole = sum(parts, np.diag(prior.sd**-2))
    pairs = zip(parts, each, strict=True)
    return np.array([whole @ np.linalg.solve(whole - part, one.gradient) for part, one in pairs])
