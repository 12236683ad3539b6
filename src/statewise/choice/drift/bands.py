"""The weights' paths, with bands that allow for the error of the fitted parameters.

A few thousand trials leave the spreads and time constants loose, and bands that take them as known
are too narrow. So the paths' squared error is averaged over plausible values of them.
"""

from collections.abc import Iterator

import numpy as np

from statewise.choice.drift.inference import Filter, Sessions
from statewise.choice.drift.parameters import DriftParameters
from statewise.choice.inference.parameters import Prior
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded

_PAIRS = 8  # of opposite draws


def _plausible(sessions: Sessions, at: DriftParameters, prior: Prior) -> Iterator[DriftParameters]:
    """Draws of the lapses, spreads and time constants, from about their posterior.

    They are Gaussian at first. But the likelihood of a log spread is flat below and steep above, so
    a draw is pulled in if the posterior falls further there than the Gaussian does.
    """
    trials, flat, n_weights = Filter(sessions, at), at.flat(), at.weights.size

    def log_posterior(point: Floats) -> float:
        log_likelihood = trials.forward(at.unflatten(point)).log_likelihoods().sum()
        return float(log_likelihood) + prior.log_density(point)[0]

    top, scores = log_posterior(flat), trials.scores()
    covariance = np.linalg.inv(scores.T @ scores + np.diag(prior.sd**-2))
    root = np.linalg.cholesky(covariance[n_weights:, n_weights:])
    normals = seeded(0, "bands").standard_normal((_PAIRS, len(root)))
    for z in (*normals, *-normals):
        move, expected_fall = np.append(np.zeros(n_weights), root @ z), z @ z / 2
        fall = max(top - log_posterior(flat + move), expected_fall)
        yield at.unflatten(flat + move * np.sqrt(expected_fall / fall))


def smoothed_paths(
    sessions: Sessions, at: DriftParameters, prior: Prior | None, fast: bool
) -> tuple[Floats, Floats]:
    """The drifting weights and their standard errors, each (trial, choice − 1, covariate).

    `prior` is that of the fit, or None if the parameters were given and so have no error.
    Without `fast`, the fast part of the drift is left out.
    """
    trials = Filter(sessions, at, uncertain_mean=prior is not None)
    mean, variance = trials.forward(at).paths(fast)
    if prior is not None:
        variance[:] = 0
        for draw in _plausible(sessions, at, prior):
            path, own_variance = trials.forward(draw).paths(fast)
            variance += (own_variance + (path - mean) ** 2) / (2 * _PAIRS)
    return mean, np.sqrt(variance)
