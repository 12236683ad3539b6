"""The side whose behaviour glides: `DriftingGLM`'s model, on the contest's terms."""

import numpy as np

from statewise.choice.contest.climbing import LogLikelihood, Space
from statewise.choice.contest.suspects import TRENDS, Regressors
from statewise.choice.contest.terms import Terms, families, prior_sds
from statewise.choice.drift.fitting import FIRST_TIME_CONSTANTS, prior_around, usual
from statewise.choice.drift.inference import Filter, Sessions
from statewise.choice.drift.parameters import DriftParameters
from statewise.choice.inference.likelihood import Evaluation
from statewise.support.arrays import Floats, Ints

_WEIGHT_SPREAD, _LOG_SPREAD = 0.05, 0.4  # between subjects, before their trials say otherwise
_SAMPLES_A_PARAMETER, _MOST_TOGETHER = 4, 16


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
            return Evaluation(
                value, scores.sum(axis=0), _curvature(scores) if information else None
            )

        return evaluate

    def slow_drift(self, filtered: Filter) -> Floats:
        """(trial, 2 × (choice − 1)): what the slow and the daily drift add to each logit.

        It rests on earlier trials only, so the side with states can take it as a covariate.
        """
        X = filtered.sessions.data.X[:, self.terms.changing]
        logits = np.einsum("tcpj,tj->tpc", filtered.predicted_drift()[:, :, 1:], X)
        return np.asarray(logits.reshape(len(X), -1))


def _curvature(scores: Floats) -> Floats:
    """The gradient's covariance. Neighbouring blocks share their drift, so they are summed."""
    together = np.clip(len(scores) // (_SAMPLES_A_PARAMETER * scores.shape[1]), 1, _MOST_TOGETHER)
    stretches = np.add.reduceat(scores, np.arange(0, len(scores), together))
    stretches -= stretches.mean(axis=0)
    return stretches.T @ stretches


class Paths:
    """Turns the rival's many weights into a bias and a stimulus gain, with their trends.

    The gain is the size of the stimulus's effect along the cohort's curve: the standard deviation,
    in logits, that the stimulus would give the logit if the gain stayed as it is on this trial.
    """

    def __init__(self, terms: Terms, regressors: Regressors) -> None:
        self.terms, self.modulators = terms, regressors.modulators
        X, n_fixed = terms.data.X, len(regressors.group)
        self.trends = np.flatnonzero(regressors.group == TRENDS)
        stimulus = np.append(np.flatnonzero(regressors.stimulus), terms.curves)
        # (curve, column): how much of each curve a unit of weight on a column amounts to
        self.along = np.zeros((len(terms.curves), X.shape[1]))
        self.along[:, stimulus] = X[:, terms.curves].T @ X[:, stimulus] / len(X)
        # (column,): what a unit of weight on a stimulus column adds to the bias
        self.level = np.zeros(X.shape[1])
        self.level[:n_fixed] = regressors.stimulus * X[:, :n_fixed].mean(axis=0)
        self.level[terms.bias] = 1

    def of(self, filtered: Filter, at: DriftParameters, rows: Ints) -> Floats:
        """(causal or smoothed, bias or gain, trial, choice − 1), for the `rows` of `filtered`."""
        terms, W = self.terms, at.weights
        smoothed = filtered.paths(fast=True)[0] - W[:, terms.changing]
        drift = np.array([filtered.predicted_drift().sum(axis=2), smoothed])
        trend = filtered.sessions.data.X[:, self.trends] @ W[:, self.trends].T
        bias = W @ self.level + trend + drift @ self.level[terms.changing]
        gain = np.full_like(bias, np.nan)
        for c, along in enumerate(self.along):
            followed = self.modulators[rows] @ W[c, terms.gains[c]]
            gain[..., c] = W[c] @ along + followed + drift[:, :, c] @ along[terms.changing]
        return np.stack([bias, gain], axis=1)
