"""Fitting the rates that are declared as `fit`: of learning, of forgetting, and filters' spans.

They maximise the posterior of a one-state GLM on all the choice inputs, together with its weights.
Each is fitted as the logit of a share between 0 and 1, which for a span is 2 / (span + 1).
"""

import hashlib
import json
import math

import numpy as np
from scipy.special import expit, logit

from statewise.choice.covariates import trial_by_trial as op
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.rate_gradients import FIXED, log_likelihood
from statewise.choice.covariates.recipe import covariate_of, is_span
from statewise.choice.fitting.quasi_newton import Ascent, maximise
from statewise.choice.inference.likelihood import Evaluation
from statewise.support.arrays import Floats
from statewise.support.parallel import single_threaded_blas
from statewise.validation.intervals import Samples, around, effective_count

WEIGHT_SD = 10.0  # wide, since a pull on a value's weight would pass for faster learning
RATE_MEAN, RATE_SD = -1.0, 2.5  # in logits: 95% of the prior lies between 0.003 and 0.98
_FAST, _SLOW = 1.0, -2.5  # in logits
_SAMPLE = 10_000  # trials, on which the starts compete
_TOLERANCE, _MAX_PASSES = 1e-4, 500
_MANY = 1e6  # samples, for a normal interval
_STEP = 1e-4  # for the curvature, by differences of the exact gradient


def from_shares(names: list[str], shares: Floats) -> Floats:
    """(…, rate): in the units in which they are declared."""
    return np.where([is_span(name) for name in names], 2 / shares - 1, shares)


def to_shares(rates: dict[str, float]) -> Floats:
    return np.array([2 / (value + 1) if is_span(name) else value for name, value in rates.items()])


class RatePosterior:
    """The log posterior of the weights, followed by the rates' logits, as `maximise` takes it."""

    refresh = 2

    def __init__(self, design: Design) -> None:
        recipe, self.design = design.recipe, design
        self.names, self.program = list(recipe.compiled.rates), recipe.program()
        operations, values = self.program.instructions[:, :2].T
        self.rate_of = np.full((len(values), 2), -1)
        for r, places in enumerate(recipe.compiled.rates.values()):
            for value, slot in places:
                self.rate_of[values == value, slot] = r
        self.moving = np.flatnonzero(~np.isin(operations, FIXED))
        self.is_filter = (operations == op.FILTER)[:, None]
        self.columns, self.made = design.source_matrix(), design.responses
        self.shape = len(recipe.choices) - 1, len(recipe.names("X"))
        self.n_weights = math.prod(self.shape)
        is_rate = np.arange(self.n_weights + len(self.names)) >= self.n_weights
        self.mean = np.where(is_rate, RATE_MEAN, 0.0)
        self.precision = np.where(is_rate, RATE_SD, WEIGHT_SD) ** -2.0
        self.metric = np.ones(len(is_rate))  # covariates are scaled to about that

    def by_session(self, flat: Floats, information: bool = False) -> tuple[float, Floats, Floats]:
        """The log-likelihood, its gradient (session, parameter), and its information if asked."""
        design, shares, P = self.design, expit(flat[self.n_weights :]), len(flat)
        constants, own = self.program.constants.copy(), shares[self.rate_of]
        np.copyto(constants[:, :2], np.where(self.is_filter, 1 - own, own), where=self.rate_of >= 0)
        gradients = np.zeros((len(design.session), P))
        upper = np.zeros((P if information else 0, P))
        value = log_likelihood(
            self.program._replace(constants=constants),
            self.rate_of,
            self.moving,
            flat[: self.n_weights].reshape(self.shape),
            self.columns,
            design.data.lengths,
            design.starts,
            self.made,
            design.data.y,
            design.outcome,
            gradients,
            upper,
        )
        slopes = np.append(np.ones(self.n_weights), shares * (1 - shares))
        if information:
            upper = (upper + np.triu(upper, 1).T) * slopes * slopes[:, None]
        return value, gradients * slopes, upper

    def __call__(self, flat: Floats, *, rough: bool = False, information: bool) -> Evaluation:
        value, gradients, matrix = self.by_session(flat, information)
        pull = self.precision * (flat - self.mean)
        return Evaluation(
            value - float(pull @ (flat - self.mean)) / 2,
            gradients.sum(axis=0) - pull,
            matrix + np.diag(self.precision) if information else None,
        )

    def climb(self, start: Floats) -> Ascent:
        return maximise(self, start, _TOLERANCE, _MAX_PASSES, here=self(start, information=True))

    def starts(self) -> list[Floats]:
        """All rates middling; then the covariates by turns fast and slow, either way round.

        A fast value beside a slow habit and the reverse are often two separate optima.
        """
        owners = [covariate_of(name) for name in self.names]
        odd = np.unique(owners, return_inverse=True)[1] % 2
        logits = self.mean[self.n_weights :], *np.array([[_FAST, _SLOW], [_SLOW, _FAST]])[:, odd]
        return [np.append(np.zeros(self.n_weights), one) for one in logits]

    def optimum(self) -> Ascent:
        design, stride = self.design, len(self.design.data.y) // _SAMPLE
        sample = self
        if stride > 1:
            sample = RatePosterior(design.subset(np.arange(0, len(design.session), stride)))
        with single_threaded_blas():
            best = max(map(sample.climb, self.starts()), key=lambda end: end.at_end.value)
            return best if sample is self else self.climb(best.flat)

    def rates(self, flat: Floats) -> dict[str, float]:
        values = from_shares(self.names, expit(flat[self.n_weights :]))
        return dict(zip(self.names, values.tolist(), strict=True))

    def intervals(self, flat: Floats) -> Floats:
        """(estimate, rate) at the optimum `flat`."""
        gradients, gradient = self.by_session(flat)[1], self(flat, information=False).gradient
        nearby = [
            self(flat + step, information=False).gradient for step in _STEP * np.eye(len(flat))
        ]
        curvature = (gradient - np.array(nearby)) / _STEP
        covariance = np.asarray(np.linalg.inv(curvature)[self.n_weights :], float)
        return rate_intervals(self.design, flat[self.n_weights :], covariance, gradients)


def rate_intervals(design: Design, logits: Floats, covariance: Floats, gradients: Floats) -> Floats:
    """(estimate, rate): a jackknife over the samples of `design`, by a Newton step for each.

    Where the choices say little about a rate, no sample moves it. So its error is at least that
    which the curvature gives, and a lone sample has that error alone.

    Args:
        covariance: (rate, parameter), where the rates' `logits` are the last parameters.
        gradients: (session, parameter), of the log-likelihood.
    """
    samples = Samples.from_subjects(design.subject)
    counts = samples.sums(design.data.session_sums(design.data.responded))
    shares = (counts / max(counts.sum(), 1))[:, None]
    own = samples.sums(gradients) - shares * gradients.sum(axis=0)
    shifts = own @ covariance.T / np.maximum(1 - shares, 1e-9)
    jackknife = (shifts**2).sum(axis=0) * (1 - 1 / len(counts))
    error = np.sqrt(np.maximum(jackknife, np.diag(covariance[:, -len(logits) :])))
    n_samples = effective_count(counts) if np.count_nonzero(counts) > 1 else _MANY
    bounds = np.clip(around(logits, error, n_samples), logit(1e-9), None)
    value, *ends = from_shares(list(design.recipe.rates), expit(bounds))
    return np.array([value, *np.sort(ends, axis=0)])


def fitted_rates(design: Design) -> dict[str, float]:
    """The rates that best explain the choices of `design`, whatever rates it was built with.

    They are kept in `design.known_rates`, since every model asks for those of each fold.
    """
    columns = design.recipe.compiled.columns["X"]
    names = [name for name, covariate, _ in columns if covariate.constant is None]
    digest = hashlib.sha256(json.dumps(names).encode())
    for series in (design.data.lengths, design.data.y, design.outcome):
        digest.update(np.nan_to_num(series, nan=-2).astype(np.float32).tobytes())
    if (key := digest.hexdigest()) not in design.known_rates:
        posterior = RatePosterior(design)
        design.known_rates[key] = posterior.rates(posterior.optimum().flat)
    return design.known_rates[key]
