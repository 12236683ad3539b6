"""The log posterior of the parameters: the objective of every fit."""

from functools import cached_property

import numpy as np

from statewise.choice.fitting.state_order import Aligner
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Evaluation, Likelihood
from statewise.choice.inference.parameters import Constraint, Parameters, Prior
from statewise.support.arrays import Floats

_MOVE_WEIGHT = 4.0  # transitions are rare events, so their logits get shorter steps


def mean_squares(data: ChoiceData, like: Parameters) -> Parameters:
    """For each parameter, the mean square of the covariate that it multiplies."""
    result = like.filled(1.0)
    result.weights[:], result.transition_weights[:], result.timing[..., :-1] = data.mean_squares
    return result


class LogPosterior:
    """Log-likelihood plus log prior, as a function of the flat (or the free) parameters."""

    def __init__(
        self, data: ChoiceData, like: Parameters, prior: Prior, constraint: Constraint | None = None
    ) -> None:
        self.likelihood = Likelihood(data)
        self.like, self.prior, self.constraint = like, prior, constraint
        self._precision = prior.sd**-2
        K, n_trials = like.n_states, len(data.y)
        metric = mean_squares(data, like)
        metric.initial_logits[:] *= _MOVE_WEIGHT * len(data.lengths) / n_trials
        metric.baseline[:] *= _MOVE_WEIGHT / K
        metric.transition_weights[:] *= _MOVE_WEIGHT / len(like.transition_weights)
        self.metric = metric.flat() / K
        if constraint is not None:
            self.metric = self.metric @ constraint.basis**2
        # With many parameters for the trials, the curvature costs more than a pass.
        samples = min(10 * like.size, n_trials / 4)
        self.refresh = min(1 + int(like.size * samples / (24 * n_trials)), 20)

    @cached_property
    def aligner(self) -> Aligner | None:
        """None where a constraint or the prior tells the states apart."""
        alike = self.constraint is None and not self.prior.mean.any()
        return Aligner(self.like, self.metric) if alike else None

    def parameters(self, flat: Floats) -> Parameters:
        if self.constraint is not None:
            flat = self.constraint.offset + self.constraint.basis @ flat
        return self.like.unflatten(flat)

    def flatten(self, parameters: Parameters) -> Floats:
        if self.constraint is None:
            return parameters.flat()
        offset, basis = self.constraint
        return np.linalg.lstsq(basis, parameters.flat() - offset)[0].astype(float)

    def with_prior(self, flat: Floats, likelihood: Evaluation) -> Evaluation:
        value, gradient, information = likelihood
        if self.constraint is not None:
            basis = self.constraint.basis
            gradient = gradient @ basis
            information = None if information is None else basis.T @ information @ basis
        if information is not None:
            np.einsum("ii->i", information)[:] += self._precision
        log_prior, slope = self.prior.log_density(flat)
        return Evaluation(value + log_prior, gradient + slope, information)

    def __call__(self, flat: Floats, *, rough: bool, information: bool) -> Evaluation:
        at = self.parameters(flat)
        return self.with_prior(flat, self.likelihood(at, rough=rough, information=information))

    def negative_hessian(self, flat: Floats) -> Floats:
        """By forward differences of the exact gradient: one pass a parameter."""
        gradient = self(flat, rough=False, information=False).gradient
        sizes = 1e-6 / np.sqrt(np.maximum(self.metric, 1e-2))
        rows = [
            (gradient - self(flat + move, rough=False, information=False).gradient) / size
            for size, move in zip(sizes, np.diag(sizes), strict=True)
        ]
        return (np.array(rows) + np.array(rows).T) / 2  # type: ignore[no-any-return]
