"""Partial pooling: learning the population that subjects' parameters are drawn from.

    θ_s ~ Normal(μ_g(s), diag(spread²)),  μ_g ~ the model's zero-mean prior

Each subject's log-likelihood is replaced by its quadratic expansion at the subject's current
fit. The means then follow by generalised least squares, and the spread by EM. The subjects are
refitted under that prior, and the expansion is taken again.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from statewise.arrays import Floats
from statewise.choice.data import ChoiceData
from statewise.choice.fitting import Search, fit
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.objective import LogPosterior, mean_squares
from statewise.choice.parameters import Parameters, Prior
from statewise.parallel import single_threaded_blas

_ROUNDS = 3  # of refitting the subjects
_EM_STEPS = 15  # on each round's expansions
_USUAL_SPREAD = 0.4  # in logits: where the spread starts, and what a tiny cohort falls back to
_USUAL_WEIGHT = 2  # in subjects


class Population(NamedTuple):
    """Each subject's prior, and its estimate with the shrinkage undone."""

    priors: dict[str, Prior]
    unshrunk: dict[str, Floats]


def _expansion(data: ChoiceData, at: Parameters, prior: Prior) -> tuple[Floats, Floats]:
    """H and b such that the log-likelihood is near b · θ − θ · H θ / 2, with H not indefinite."""
    flat = at.flat()
    hessian = LogPosterior(data, at, prior).negative_hessian(flat) * prior.sd * prior.sd[:, None]
    values, vectors = np.linalg.eigh(hessian)
    curvature = (vectors * np.maximum(values - 1, 0)) @ vectors.T / prior.sd / prior.sd[:, None]
    # At the MAP estimate the likelihood's gradient balances the prior's.
    return curvature, curvature @ flat - prior.log_density(flat)[1]


def learn_population(
    pooled: ChoiceGLMHMM, subjects: Mapping[str, ChoiceData], groups: Mapping[str, str]
) -> Population:
    """Learn each group's mean and the common spread, from the subjects' training sessions.

    A group's mean is close to the mean of its subjects' `unshrunk` values, which are its
    jackknife pseudo-values. Unlike shrunk fits they vary as much as the mean's error implies,
    so tests across subjects keep their nominal rate.
    """
    like, names = pooled.parameters_, list(subjects)
    members = np.array([groups[name] for name in names])
    usual = _USUAL_SPREAD**2 / np.mean([mean_squares(d, like).flat() for d in subjects.values()], 0)
    variance, means = usual, np.tile(like.flat(), (len(names), 1))
    fits, unshrunk = [like] * len(names), means.copy()
    # The pooled fit anchors what a group's own data leave open.
    anchor, identity = pooled.prior_.sd**-2, np.eye(like.size)
    n_free = len(names) - len(set(members))
    with single_threaded_blas():
        for _ in range(_ROUNDS):
            priors = [Prior(mean, np.sqrt(variance)) for mean in means]
            tasks = list(zip(subjects.values(), fits, priors, strict=True))
            fits = [fit(d, [at], prior, Search(tolerance=0.01)).optima[0] for d, at, prior in tasks]
            expansions = map(_expansion, subjects.values(), fits, priors)
            H, b = map(np.array, zip(*expansions, strict=True))
            precision = np.maximum(anchor, 1 / (_ANCHOR * usual))
            for _ in range(_EM_STEPS):
                covariance = np.linalg.inv(H + identity / variance)
                # What each subject says about its mean: a precision, and a pull.
                weight = identity / variance - covariance / variance / variance[:, None]
                pull = np.einsum("spq,sq->sp", covariance, b) / variance
                for group in set(members):
                    inside = members == group
                    total = weight[inside].sum(axis=0) + np.diag(precision)
                    drawn = pull[inside].sum(axis=0) + precision * like.flat()
                    means[inside] = mean = np.linalg.solve(total, drawn)
                    without = np.linalg.solve(
                        total - weight[inside], (drawn - pull[inside])[..., None]
                    )
                    unshrunk[inside] = mean + (inside.sum() - 1) * (mean - without[..., 0])
                deviations = np.einsum("spq,sq->sp", covariance, b + means / variance) - means
                scatter = (deviations**2).sum(axis=0) + n_free * np.einsum(
                    "spp->p", covariance
                ) / len(names)
                variance = (scatter + _USUAL_WEIGHT * usual) / (n_free + _USUAL_WEIGHT)
    return Population(
        {name: Prior(mean, np.sqrt(variance)) for name, mean in zip(names, means, strict=True)},
        dict(zip(names, unshrunk, strict=True)),
    )


_ANCHOR = 4.0
