"""Partial pooling: learning, from training sessions, a prior for each subject.

    θ_s ~ Normal(μ_g(s), diag(spread²))

1. Each subject's log-likelihood is expanded to second order around a first fit. EM on these
   expansions gives every parameter's spread.
2. That spread is too wide to predict with: a subject also varies from day to day, and the
   likelihood takes this for evidence about the subject. So one factor narrows it, chosen by
   cross-validation within the training sessions.
3. The subjects are fitted and expanded again, and each group's mean μ follows by generalised
   least squares.
"""

from collections.abc import Sequence

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.choice.fitting.objective import mean_squares
from statewise.choice.fitting.search import SEARCH_TOLERANCE, Search, fit
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Likelihood, inference
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.support.arrays import Array, Floats
from statewise.support.parallel import single_threaded_blas

_USUAL_SPREAD = 0.4  # in logits: where the spread starts, and what a tiny cohort falls back to
_USUAL_SHARE = 0.3  # of a choice weight, which adds to that: large weights vary more
_USUAL_WEIGHT = 2  # in subjects
_GROUP_SPREAD = 3.0  # in subjects' spreads: a weak pull of each group's mean to the pooled fit
_EM_STEPS = 12
_FACTORS = (0.125, 0.18, 0.25, 0.35, 0.5, 0.7, 1.0)
_INNER_FOLDS = 3


def usual_spread(pooled: Parameters, data: Sequence[ChoiceData]) -> Parameters:
    """How far subjects commonly lie from the `pooled` fit, in the units of their `data`."""
    usual = _USUAL_SPREAD / np.sqrt(np.mean([mean_squares(d, pooled).flat() for d in data], axis=0))
    large = pooled.filled(0)._replace(weights=_USUAL_SHARE * pooled.weights)
    return pooled.unflatten(np.hypot(usual, large.flat()))


def _map_estimate(data: ChoiceData, start: Parameters, prior: Prior) -> Parameters:
    return fit(data, [start], prior, Search(tolerance=SEARCH_TOLERANCE)).parameters


class _Expansions:
    """Each subject's log-likelihood as b · θ − θ · H θ / 2, where H is the score's covariance."""

    def __init__(
        self, subjects: Sequence[ChoiceData], pooled: Parameters, means: Floats, spread: Floats
    ) -> None:
        self.pooled = pooled.flat()
        self.H, self.b = np.empty((*means.shape, pooled.size)), np.empty_like(means)
        for s, (data, mean) in enumerate(zip(subjects, means, strict=True)):
            at = _map_estimate(data, pooled.unflatten(mean), Prior(mean, spread))
            _, gradient, self.H[s] = Likelihood(data)(at, rough=True, information=True)
            self.b[s] = self.H[s] @ at.flat() + gradient

    def covariances(self, spread: Floats) -> Floats:
        """(subject, parameter, parameter), of each subject's posterior."""
        return np.linalg.inv(self.H + np.diag(spread**-2))  # type: ignore[return-value]

    def group_means(
        self, groups: Array, spread: Floats, covariances: Floats, anchor: Floats, usual: Floats
    ) -> Floats:
        """(subject, parameter): the mean of each one's group."""
        # What each subject says about its group's mean: a precision, and a pull.
        weights = np.diag(spread**-2) - covariances / spread**2 / spread[:, None] ** 2
        pulls = np.einsum("spq,sq->sp", covariances, self.b) / spread**2
        means = np.empty(pulls.shape)
        for group in np.unique(groups):
            inside = groups == group
            weight = weights[inside].sum(axis=0) + np.diag(anchor**-2)
            pull = pulls[inside].sum(axis=0) + self.pooled / anchor**2
            means[inside] = np.linalg.solve(weight, pull)
        # The pooled fit predicts better than this expansion's overall mean, so it is the centre.
        centred, reach = means + self.pooled - means.mean(axis=0), _GROUP_SPREAD * usual
        # The expansion of a subject that never makes some choice would pull without limit.
        return np.asarray(np.clip(centred, self.pooled - reach, self.pooled + reach))

    def learn_spread(self, groups: Array, usual: Floats) -> tuple[Floats, Floats]:
        """The groups' means and the spread, by EM."""
        spread, n_free = usual, len(groups) - len(np.unique(groups))
        for _ in range(_EM_STEPS):
            covariances = self.covariances(spread)
            means = self.group_means(groups, spread, covariances, _GROUP_SPREAD * usual, usual)
            deviations = np.einsum("spq,sq->sp", covariances, self.b + means / spread**2) - means
            uncertainty = np.einsum("spp->p", covariances) * n_free / len(groups)
            scatter = (deviations**2).sum(axis=0) + uncertainty + _USUAL_WEIGHT * usual**2
            spread = np.sqrt(scatter / (n_free + _USUAL_WEIGHT))
        return means, spread


def _predictive_factor(
    subjects: Sequence[ChoiceData], like: Parameters, means: Floats, spread: Floats
) -> float:
    """The factor on `spread` that best predicts some of a subject's sessions from its others."""
    scores = np.zeros(len(_FACTORS))
    for data, mean in zip(subjects, means, strict=True):
        if len(data.lengths) < 2:
            continue
        folds = np.arange(len(data.lengths)) % _INNER_FOLDS
        for fold in np.unique(folds):
            train, test = (data.subset(np.flatnonzero(m)) for m in (folds != fold, folds == fold))
            at = like.unflatten(mean)
            for n, factor in enumerate(_FACTORS):
                at = _map_estimate(train, at, Prior(mean, factor * spread))
                scores[n] += inference(at, test).log_likelihood()
    return _FACTORS[np.argmax(scores) if scores.any() else len(_FACTORS) // 2]


def learn_subject_priors(pooled: Parameters, design: Design) -> dict[str, Prior] | None:
    """Each subject's prior, from the `pooled` fit to `design`. A lone subject has none."""
    subjects = {name: design.sessions_of(name) for name in design.subjects}
    if len(subjects) < 2:
        return None
    data = [design.data.subset(sessions) for sessions in subjects.values()]
    groups = np.array([design.group[sessions[0]] for sessions in subjects.values()])
    usual = usual_spread(pooled, data).flat()
    with single_threaded_blas():
        first = _Expansions(data, pooled, np.tile(pooled.flat(), (len(data), 1)), usual)
        means, wide = first.learn_spread(groups, usual)
        spread = wide * _predictive_factor(data, pooled, means, wide)
        second, anchor = _Expansions(data, pooled, means, spread), _GROUP_SPREAD * wide
        means = second.group_means(groups, spread, second.covariances(spread), anchor, usual)
    return {name: Prior(mean, spread) for name, mean in zip(subjects, means, strict=True)}
