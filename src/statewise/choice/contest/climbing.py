"""How both sides are fitted: first to the cohort, then to each subject around that fit.

    θ_s ~ Normal(θ, diag(spread²))

Each parameter's spread is learned from the training trials, and so is the width of the prior on
each group of suspects, which leaves little cost to those that are not needed. Both sides follow
the same rules.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from statewise.choice.fitting.quasi_newton import Ascent, maximise
from statewise.choice.inference.likelihood import Evaluation
from statewise.choice.inference.parameters import Prior
from statewise.support.arrays import Array, Floats

# Of the flat parameters, and whether the curvature is wanted too.
LogLikelihood = Callable[[Floats, bool], Evaluation]

_TOLERANCE = 0.1  # nats, of which a verdict needs tens
_MOST_PASSES = 120
_MOST_SUBJECT_PASSES = 40
_OWN_CURVATURE = 5_000  # trials: with fewer, the cohort's curvature serves a subject better
_EVIDENCE_STEPS = 10
_KIN = 3  # subjects: how much its group's spread counts in a suspect's own
_USUAL_WIDTH = 0.05  # logits, of a suspect's weight. It counts as much as one suspect does


class Space(NamedTuple):
    """What is known of a model's flat parameters before any choice is seen."""

    prior: Prior
    metric: Floats  # as for `maximise`
    usual_spread: Floats  # between subjects. It counts as much as one subject does
    family: Array  # the name of the group whose width is learned together, or ""
    refresh: int  # steps between estimates of the curvature


class CohortFit(NamedTuple):
    flat: Floats
    information: Floats  # (parameter, parameter), of one response, without the prior


class _Posterior:
    def __init__(self, likelihood: LogLikelihood, space: Space, own_curvature: bool = True) -> None:
        self.likelihood, self.prior, self.own_curvature = likelihood, space.prior, own_curvature
        self.metric, self.refresh = space.metric, space.refresh

    def with_prior(self, flat: Floats, likelihood: Evaluation) -> Evaluation:
        (value, gradient, information), (log_prior, slope) = (
            likelihood,
            self.prior.log_density(flat),
        )
        if information is not None:
            information = information + np.diag(self.prior.sd**-2)
        return Evaluation(value + log_prior, gradient + slope, information)

    def __call__(self, flat: Floats, *, rough: bool, information: bool) -> Evaluation:
        return self.with_prior(flat, self.likelihood(flat, information and self.own_curvature))


def climb(
    likelihood: LogLikelihood, space: Space, start: Floats, passes: int = _MOST_PASSES
) -> Ascent:
    return maximise(_Posterior(likelihood, space), start, _TOLERANCE, passes)


def _families(space: Space) -> list[Array]:
    return [space.family == name for name in set(space.family.tolist()) - {""}]


def _learn_widths(space: Space, flat: Floats, likelihood: Evaluation) -> Prior:
    """MacKay's fixed point for the evidence, with the likelihood taken as Gaussian at `flat`."""
    (mean, sd), (_, gradient, information) = space.prior, likelihood
    assert information is not None
    sd, pull = sd.copy(), information @ (flat - mean) + gradient
    families = _families(space)
    for _ in range(_EVIDENCE_STEPS):
        covariance = np.linalg.inv(information + np.diag(sd**-2))
        squares, settled = (covariance @ pull) ** 2, 1 - np.diag(covariance) / sd**2
        for among in families:
            sd[among] = np.sqrt(
                (squares[among].sum() + _USUAL_WIDTH**2) / (settled[among].sum() + 1)
            )
    return Prior(mean, sd)


def climb_cohort(likelihood: LogLikelihood, space: Space, start: Floats, size: float) -> CohortFit:
    """Fit, learn the widths of the suspects' priors, and fit again. `size` counts the responses."""
    flat = climb(likelihood, space, start).flat
    there = likelihood(flat, True)
    posterior = _Posterior(likelihood, space._replace(prior=_learn_widths(space, flat, there)))
    here = posterior.with_prior(flat, there)
    flat, (_, _, information), *_ = maximise(posterior, flat, _TOLERANCE, _MOST_PASSES, here=here)
    assert information is not None
    return CohortFit(flat, (information - np.diag(posterior.prior.sd**-2)) / max(size, 1))


def _learn_spread(gradients: Floats, sizes: Floats, information: Floats, space: Space) -> Floats:
    """As `_learn_widths`, for each parameter's spread between subjects.

    Args:
        gradients: (subject, parameter), at the cohort's fit.
        sizes: (subject,) responses.
        information: (parameter, parameter), of one response.
    """
    usual, families = space.usual_spread, _families(space)
    spread = 2 * usual
    for _ in range(_EVIDENCE_STEPS):
        # In units of the spread, one set of eigenvectors serves subjects of every size.
        values, vectors = np.linalg.eigh(information * spread * spread[:, None])
        left_open = 1 / (1 + sizes[:, None] * np.maximum(values, 0))
        deviations = ((gradients * spread) @ vectors * left_open) @ vectors.T * spread
        settled = vectors**2 @ (1 - left_open).sum(axis=0)
        squares = (deviations**2).sum(axis=0)
        spread = np.sqrt((squares + usual**2) / (settled + 1))
        for among in families:
            shared = (squares[among].sum() + usual[among][0] ** 2) / (settled[among].sum() + 1)
            spread[among] = np.sqrt((squares + _KIN * shared) / (settled + _KIN))[among]
    return spread


def climb_subjects(
    likelihoods: Sequence[LogLikelihood], sizes: Floats, space: Space, cohort: CohortFit
) -> list[Floats]:
    """Each subject's parameters. `sizes` counts each one's responses."""
    information = cohort.information
    at_cohort = [likelihood(cohort.flat, False) for likelihood in likelihoods]
    gradients = np.array([one.gradient for one in at_cohort])
    spread = _learn_spread(gradients, sizes, information, space)
    around = space._replace(prior=Prior(cohort.flat, np.minimum(spread, space.prior.sd)))

    def climb_one(likelihood: LogLikelihood, first: Evaluation, n: float) -> Floats:
        posterior = _Posterior(likelihood, around, own_curvature=n >= _OWN_CURVATURE)
        here = posterior.with_prior(cohort.flat, first._replace(information=n * information))
        return maximise(posterior, cohort.flat, _TOLERANCE, _MOST_SUBJECT_PASSES, here=here).flat

    return list(map(climb_one, likelihoods, at_cohort, sizes))
