"""How both sides are fitted: first to the cohort, then to each subject around that fit.

    θ_s ~ Normal(θ, diag(spread²))

Each parameter's spread is learned from the training trials, by the same rule on both sides.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from statewise.choice.fitting.quasi_newton import Ascent, maximise
from statewise.choice.inference.likelihood import Evaluation
from statewise.choice.inference.parameters import Prior
from statewise.support.arrays import Floats

# Of the flat parameters, and whether the curvature is wanted too.
LogLikelihood = Callable[[Floats, bool], Evaluation]

_TOLERANCE = 0.1  # nats, of which a verdict needs tens
_MOST_PASSES = 120
_MOST_SUBJECT_PASSES = 40
_OWN_CURVATURE = 5_000  # trials: with fewer, the cohort's curvature serves a subject better
_SPREAD_STEPS = 8


class Space(NamedTuple):
    """What is known of a model's flat parameters before any choice is seen."""

    prior: Prior
    metric: Floats  # as for `maximise`
    usual_spread: Floats  # between subjects. It counts as much as one subject does
    refresh: int  # steps between estimates of the curvature


class _Posterior:
    def __init__(self, likelihood: LogLikelihood, space: Space, own_curvature: bool = True) -> None:
        self.likelihood, self.prior, self.own_curvature = likelihood, space.prior, own_curvature
        self.metric, self.refresh = space.metric, space.refresh

    def with_prior(self, flat: Floats, likelihood: Evaluation) -> Evaluation:
        (value, gradient, information), (log_prior, slope) = likelihood, self.prior.log_density(flat)
        if information is not None:
            information = information + np.diag(self.prior.sd**-2)
        return Evaluation(value + log_prior, gradient + slope, information)

    def __call__(self, flat: Floats, *, rough: bool, information: bool) -> Evaluation:
        return self.with_prior(flat, self.likelihood(flat, information and self.own_curvature))


def climb(
    likelihood: LogLikelihood, space: Space, start: Floats, passes: int = _MOST_PASSES
) -> Ascent:
    return maximise(_Posterior(likelihood, space), start, _TOLERANCE, passes)


def _learn_spread(gradients: Floats, sizes: Floats, information: Floats, usual: Floats) -> Floats:
    """MacKay's fixed point for the evidence, with each subject's likelihood taken as Gaussian.

    Args:
        gradients: (subject, parameter), at the cohort's fit.
        sizes: (subject,) responses.
        information: (parameter, parameter), of one response.
    """
    spread = 3 * usual
    for _ in range(_SPREAD_STEPS):
        # In units of the spread, one set of eigenvectors serves subjects of every size.
        values, vectors = np.linalg.eigh(information * spread * spread[:, None])
        left_open = 1 / (1 + sizes[:, None] * np.maximum(values, 0))
        deviations = ((gradients * spread) @ vectors * left_open) @ vectors.T * spread
        settled = vectors**2 @ (1 - left_open).sum(axis=0)
        spread = np.sqrt(((deviations**2).sum(axis=0) + usual**2) / (settled + 1))
    return spread


def climb_subjects(
    likelihoods: Sequence[LogLikelihood], sizes: Floats, space: Space, cohort: Ascent, size: float
) -> list[Floats]:
    """Each subject's parameters. `sizes` and `size` count their responses and the `cohort` fit's."""
    if len(likelihoods) == 1:  # the cohort's fit may have been to a sample of it
        return [climb(likelihoods[0], space, cohort.flat).flat]
    assert cohort.at_end.information is not None
    information = (cohort.at_end.information - np.diag(space.prior.sd**-2)) / max(size, 1)
    at_cohort = [likelihood(cohort.flat, False) for likelihood in likelihoods]
    gradients = np.array([one.gradient for one in at_cohort])
    spread = _learn_spread(gradients, sizes, information, space.usual_spread)
    around = space._replace(prior=Prior(cohort.flat, np.minimum(spread, space.prior.sd)))

    def climb_one(likelihood: LogLikelihood, first: Evaluation, n: float) -> Floats:
        posterior = _Posterior(likelihood, around, own_curvature=n >= _OWN_CURVATURE)
        here = posterior.with_prior(cohort.flat, first._replace(information=n * information))
        return maximise(posterior, cohort.flat, _TOLERANCE, _MOST_SUBJECT_PASSES, here=here).flat

    return list(map(climb_one, likelihoods, at_cohort, sizes))
