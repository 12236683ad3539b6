"""The side whose behaviour glides: `DriftingGLM`'s model, on the contest's terms."""

import numpy as np

from statewise.choice.contest.climbing import LogLikelihood, Space
from statewise.choice.contest.terms import Terms, families, prior_sds
from statewise.choice.drift.fitting import (
    FIRST_TIME_CONSTANTS,
    prior_around,
    score_covariance,
    usual,
)
from statewise.choice.drift.inference import Filter, Sessions
from statewise.choice.drift.parameters import DriftParameters
from statewise.choice.inference.likelihood import Evaluation
from statewise.support.arrays import Floats

_WEIGHT_SPREAD, _LOG_SPREAD = 0.05, 0.4  # between subjects, before their trials say otherwise
_SAMPLES_A_PARAMETER = 4  # for the curvature


class Rival:
    """Lapses, and weights with a fast, a slow and a daily drift."""

    def __init__(self, terms: Terms, training: Sessions) -> None:
        self.terms = terms
        self._like = like = usual(training.data, len(terms.start) + 1, terms.changing, True)
        prior, n_weights = prior_around(like, 1.0), like.weights.size
        prior.sd[:n_weights] = np.tile(prior_sds(terms.group), len(like.weights))
        is_weight = np.arange(len(prior.sd)) < n_weights
        spread = np.where(is_weight, _WEIGHT_SPREAD, _LOG_SPREAD)
        family = np.full(len(spread), "", object)
        family[:n_weights] = np.tile(families(terms.group), len(like.weights))
        self.space = Space(prior, np.ones(len(spread)), spread, family, refresh=2)
        times = np.array(FIRST_TIME_CONSTANTS)
        self.start = like._replace(weights=terms.start, time_constants=times).flat()

    def parameters(self, flat: Floats) -> DriftParameters:
        return self._like.unflatten(flat)

    def filtered(self, sessions: Sessions, flat: Floats) -> Filter:
        return Filter(sessions, self._like).forward(self.parameters(flat))

    def likelihood(self, sessions: Sessions) -> LogLikelihood:
        trials = Filter(sessions, self._like)

        def evaluate(flat: Floats, information: bool) -> Evaluation:
            value = trials.forward(self.parameters(flat)).log_likelihoods().sum()
            scores = trials.scores()
            curvature = score_covariance(scores, _SAMPLES_A_PARAMETER) if information else None
            return Evaluation(value, scores.sum(axis=0), curvature)

        return evaluate

    def paths(self, sessions: Sessions, flat: Floats) -> Floats:
        """(causal or smoothed, trial, choice − 1, changing column): the weights."""
        filtered, mean = self.filtered(sessions, flat), self.parameters(flat).weights
        causal = mean[:, self.terms.changing] + filtered.predicted_drift().sum(axis=2)
        return np.array([causal, filtered.paths(fast=True)[0]], np.float32)

    def slow_drift(self, filtered: Filter) -> Floats:
        """(trial, 2 × (choice − 1)): what the slow and the daily drift add to each logit.

        It rests on earlier trials only, so the side with states can take it as a covariate.
        """
        X = filtered.sessions.data.X[:, self.terms.changing]
        logits = np.einsum("tcpj,tj->tpc", filtered.predicted_drift()[:, :, 1:], X)
        return np.asarray(logits.reshape(len(X), -1))
