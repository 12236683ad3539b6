"""Fitting the drifting GLM: the one-step predictive likelihood, under weak priors."""

import numpy as np

from statewise.choice.covariates.recipe import Recipe
from statewise.choice.drift.inference import Filter, Sessions
from statewise.choice.drift.parameters import PARTS, USUAL_TIME_CONSTANTS, DriftParameters
from statewise.choice.fitting.quasi_newton import Ascent, maximise
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Evaluation
from statewise.choice.inference.parameters import Prior
from statewise.support.arrays import Floats, Ints

_FEW_COVARIATES = 8
_SAMPLE = 10_000  # trials, for the start
_MOST_TOGETHER = 16  # blocks
# A search from long time constants can miss a brief drift; one from short ones finds a long drift.
FIRST_TIME_CONSTANTS = (5.0, 100.0, 3.0, 20.0)
# The medians of log-normal priors, which keep what the trials do not settle at a sensible value.
_USUAL_LAPSE = 0.02  # of all choices together
_USUAL_DRIFT = 0.2  # what one part of one weight adds to the logit, in root mean square
_LOG_SD = 1.5  # so 95% lies within a factor of 20 of the median


def default_columns(X: Floats, recipe: Recipe | None) -> Ints:
    """The covariates that drift: all of a few, and of many the stimulus and the bias.

    In plain arrays the stimulus is the first column that varies.
    """
    if X.shape[1] <= _FEW_COVARIATES:
        return np.arange(X.shape[1])
    constant = (X[0] == X).all(axis=0)
    stimulus = recipe.stimulus if recipe else np.flatnonzero(~constant)[:1]
    bias = np.flatnonzero(constant & (X[0] != 0))[:1]
    return np.union1d(stimulus[:_FEW_COVARIATES], bias).astype(np.int64)


def usual(
    data: ChoiceData, n_choices: int, columns: Ints, across_sessions: bool
) -> DriftParameters:
    """The prior's centre."""
    return DriftParameters(
        np.zeros((n_choices - 1, data.X.shape[1])),
        np.full(n_choices, _USUAL_LAPSE / n_choices),
        np.tile(_USUAL_DRIFT / np.sqrt(data.mean_squares[0][columns]), (len(PARTS), 1)),
        np.array(USUAL_TIME_CONSTANTS),
        columns,
        across_sessions,
    )


def prior_around(centre: DriftParameters, weight_sd: float) -> Prior:
    mean = centre.flat()
    return Prior(mean, np.where(np.arange(len(mean)) < centre.weights.size, weight_sd, _LOG_SD))


class LogPosterior:
    """Σ log Z plus the log prior, as a function of the flat parameters."""

    refresh = 1  # the curvature costs little beside a pass

    def __init__(self, sessions: Sessions, like: DriftParameters, prior: Prior) -> None:
        self.filter, self.like, self.prior = Filter(sessions, like), like, prior
        self.metric = np.ones(len(prior.mean))
        self.metric[: like.weights.size] = np.tile(sessions.data.mean_squares[0], len(like.weights))

    def __call__(
        self, flat: Floats, *, rough: bool = False, information: bool = False
    ) -> Evaluation:
        """There is only one precision, so `rough` changes nothing."""
        self.filter.forward(self.like.unflatten(flat))
        scores, (log_prior, slope) = self.filter.scores(), self.prior.log_density(flat)
        return Evaluation(
            self.filter.log_likelihoods().sum() + log_prior,
            scores.sum(axis=0) + slope,
            score_covariance(scores) + np.diag(self.prior.sd**-2) if information else None,
        )


def score_covariance(scores: Floats, samples_a_parameter: int = 1) -> Floats:
    """Of the gradient. Neighbouring blocks share their drift, so they are summed first."""
    together = np.clip(len(scores) // (samples_a_parameter * scores.shape[1]), 1, _MOST_TOGETHER)
    stretches = np.add.reduceat(scores, np.arange(0, len(scores), together))
    stretches -= stretches.mean(axis=0)
    return stretches.T @ stretches


def climb(
    sessions: Sessions, start: DriftParameters, prior: Prior, tolerance: float, max_passes: int
) -> Ascent:
    objective, flat = LogPosterior(sessions, start, prior), start.flat()
    return maximise(objective, flat, tolerance, max_passes, here=objective(flat, information=True))


def fresh_start(data: ChoiceData, centre: DriftParameters, prior_sd: float) -> DriftParameters:
    """It has a rough GLM's weights: if they were 0, a slow drift would stand in for them."""
    rows = np.flatnonzero(data.responded)
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    sample = Sessions(ChoiceData.checked(data.X[rows], data.y[rows]), np.zeros(1))
    still = centre._replace(spreads=centre.spreads[:, :0], columns=centre.columns[:0])
    ascent = climb(sample, still, prior_around(still, prior_sd), tolerance=3.0, max_passes=30)
    return centre._replace(
        weights=still.unflatten(ascent.flat).weights, time_constants=np.array(FIRST_TIME_CONSTANTS)
    )
