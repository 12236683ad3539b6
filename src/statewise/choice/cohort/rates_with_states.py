"""Rates that are fitted together with a GLM-HMM, by maximising their profile posterior.

A one-state GLM misreads a subject that follows its values only part of the time. Staying with one
choice then marks the stretches in which it does, and slow learning with fast forgetting picks those
out. Rates of 0.4 and 0.2 can come out as 0.15 and 0.7.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.rates import (
    RATE_MEAN,
    RATE_SD,
    WEIGHT_SD,
    from_shares,
    rate_intervals,
    to_shares,
)
from statewise.choice.fitting.objective import LogPosterior
from statewise.choice.fitting.quasi_newton import maximise
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.support.arrays import Floats

_NUDGE = 1e-3  # in logits, for a slope at fixed parameters
_STEP = 0.1  # in logits, for the curvature, with the parameters fitted again
_TOLERANCE, _MAX_PASSES = 1e-4, 500  # for the parameters
_FLAT = 0.1  # nats a logit: a slope at which the rates have arrived
_MAX_STEPS, _LIMIT = 40, 8.0


class _Point(NamedTuple):
    """The profile at one set of rates."""

    parameters: Parameters  # the best
    value: float
    slope: Floats  # (rate,)
    sessions: Floats  # (session,): log-likelihoods


class RateProfile:
    """The log posterior of the rates' logits, with all other parameters at their best.

    It starts at the rates of `design` and at the parameters of `model`, or else at `start`.
    """

    def __init__(
        self, design: Design, model: ChoiceGLMHMM, start: Parameters | None = None
    ) -> None:
        self.design, self.names = design, list(design.recipe.rates)
        self.parameters = model.parameters_ if start is None else start
        self.prior = model.unfitted_copy(weight_prior_sd=WEIGHT_SD).default_prior(self.parameters)
        self.logits = logit(to_shares(design.recipe.rates))

    def at(self, logits: Floats) -> Design:
        rates = from_shares(self.names, expit(logits)).tolist()
        return self.design.at_rates(dict(zip(self.names, rates, strict=True)))

    def _by_session(self, logits: Floats, parameters: Parameters) -> Floats:
        data = self.at(logits).data
        return data.session_sums(inference(parameters, data).log_evidence())

    def _refit(self, logits: Floats) -> _Point:
        data = self.at(logits).data
        objective = LogPosterior(data, self.parameters, self.prior)
        end = maximise(objective, self.parameters.flat(), _TOLERANCE, _MAX_PASSES)
        best = objective.parameters(end.flat)
        sessions = data.session_sums(inference(best, data).log_evidence())
        # At their best, the parameters' own movement adds nothing to the slope.
        nudged = [self._by_session(one, best) for one in logits + _NUDGE * np.eye(len(logits))]
        pull = (logits - RATE_MEAN) / RATE_SD**2
        slope = (np.array(nudged) - sessions).sum(axis=1) / _NUDGE - pull
        value = end.at_end.value - float(pull @ (logits - RATE_MEAN)) / 2
        return _Point(best, value, slope, sessions)

    def climb(self) -> "RateProfile":
        """Move `logits` and `parameters` to the nearest optimum."""
        highest = -np.inf

        def loss(logits: Floats) -> tuple[float, Floats]:
            nonlocal highest
            parameters, value, slope, _ = self._refit(logits)
            if value > highest:
                highest, self.parameters, self.logits = value, parameters, logits.copy()
            return -value, -slope

        bounds = [(-_LIMIT, _LIMIT)] * len(self.names)
        options = {"gtol": _FLAT, "ftol": 1e-8, "maxfun": _MAX_STEPS}
        minimize(loss, self.logits, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return self

    def intervals(self) -> Floats:
        """(estimate, rate), from the profile's curvature and each session's slope along it."""
        slopes, gradients = [], []
        for step in _STEP * np.eye(len(self.names)):
            up, down = self._refit(self.logits + step), self._refit(self.logits - step)
            slopes.append((up.slope - down.slope) / (2 * _STEP))
            gradients.append((up.sessions - down.sessions) / (2 * _STEP))
        curvatures, axes = np.linalg.eigh(-(np.array(slopes) + np.transpose(slopes)) / 2)
        covariance = axes / np.maximum(curvatures, RATE_SD**-2) @ axes.T
        return rate_intervals(self.design, self.logits, covariance, np.transpose(gradients))
