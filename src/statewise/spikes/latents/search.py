"""Maximising the filter's penalised likelihood by L-BFGS, in all the parameters at once.

The kernels are fitted again with the latents: without latents, a neuron's history stands in for
whatever is slow in the population. Each parameter is measured in rough standard errors.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import Bounds, minimize

from statewise.estimator import CONVERGED
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import FAILED_STEP, OUT_OF_ITERATIONS
from statewise.spikes.fitting.kernel import HESSIAN
from statewise.spikes.fitting.shared import MAX_DISPERSION
from statewise.spikes.latents.filtering import Filter, Parameters
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats, Ints

LEAST_DISPERSION = 1e-4  # as good as Poisson
# The precisions of Gaussian priors about 0, which steady the neurons with few spikes.
_LOADING_PRIOR, _BEND_PRIOR, _INITIAL_PRIOR = 1.0, 10.0, 0.1
_MEAN_OF_SKEW, _SLOPE_OF_TAILS = 0.63, 1.5  # of those terms, over a standard normal latent
_OVERFLOW = 100.0  # the loss, in nats a spike, of a wild trial step, from which the search retreats
_WINDOW = 5  # iterations over which the stopping rule averages the gain


class Curvature(NamedTuple):
    """Of the one-state model's penalised loss."""

    ridge: Floats  # (neuron, regressor): each weight's ρ
    whitening: Floats  # (neuron, regressor, regressor): W, where W Wᵀ inverts the Hessian
    log_mean: Floats  # (neuron,): in a shift of the log mean
    dispersion: Floats  # (neuron,)

    @classmethod
    def of(cls, glm: SpikeGLMHMM, design: SpikeDesign, neurons: Ints) -> "Curvature":
        """For the model's `neurons`, in that order."""
        glms, weights = glm.population(design), glm.parameters_.weights
        (N, _, D), n_bins = weights.shape, design.scored.sum()
        everywhere, derivatives = (
            glms.weigh(np.ones((design.n_bins, 1))),
            np.zeros((N, 1, 1 + D, D)),
        )
        glms.loss(everywhere, weights, np.full((N, 1), HESSIAN), derivatives)
        hessians, ridge = derivatives[neurons, 0, 1:], glms.ridge(glm.penalty_)[neurons, 0]
        factors = np.linalg.cholesky(hessians + (2 * ridge[:, None] + 1) * np.eye(D))
        information = hessians[:, 0, 0]
        in_dispersion = information**2 / (2 * n_bins * (1 + glm.dispersion_[neurons]))
        return cls(ridge, np.linalg.inv(factors).swapaxes(1, 2), information, in_dispersion)


class End(NamedTuple):
    parameters: Parameters
    stop_reason: str
    gradient_norm: float  # in the search's units
    iterations: int


def _stable(free: Floats) -> tuple[Floats, Floats]:
    """A = L⁻¹ B and L, where B = sinh(free) and L Lᵀ = I + B Bᵀ. So I − A Aᵀ is a covariance."""
    B = np.sinh(free)
    L = np.linalg.cholesky(np.eye(len(B)) + B @ B.T)
    return solve_triangular(L, B, lower=True), L


def _free(dynamics: Floats) -> Floats:
    """The inverse of `_stable`."""
    L = np.linalg.cholesky(np.linalg.inv(np.eye(len(dynamics)) - dynamics @ dynamics.T))
    return np.asarray(np.arcsinh(L @ dynamics))


def _through_stable(free: Floats, by_dynamics: Floats) -> Floats:
    """The derivatives in `free`, from those in A."""
    A, L = _stable(free)
    lower = np.tril(by_dynamics @ A.T)
    symmetric = lower + np.tril(lower, -1).T
    by_b = solve_triangular(L, by_dynamics - symmetric @ A, lower=True, trans="T")
    return np.asarray(by_b * np.cosh(free))


class Objective:
    """Minus the penalised log-likelihood, as a function of a step away from `start`."""

    def __init__(self, bins: Filter, start: Parameters, curvature: Curvature) -> None:
        self.bins, self.curvature = bins, curvature
        self.origin = start._replace(dynamics=_free(start.dynamics))
        information = curvature.log_mean[:, None]
        reach = (start.loadings**2).sum(axis=1, keepdims=True) / start.spread
        bend_spread = (0.3 + 0.7 * reach) ** [2, 3] * [0.5, 0.4]
        # How much of each latent the spikes reveal, from 0 to 1.
        signal = (information * start.loadings**2).sum(axis=0) / (1 - np.diag(start.dynamics) ** 2)
        n_bins = float(bins.packing.scored.sum())
        seen = 0.01 + signal / (signal + 2 * n_bins)
        curvatures = Parameters(
            np.ones_like(start.weights),
            information * seen + _LOADING_PRIOR,
            information * bend_spread * seen.max() + _BEND_PRIOR,
            curvature.dispersion + 1,
            0.3 * n_bins * np.outer(seen, seen) + 1,
            float(bins.packing.opens.sum()) * seen + _INITIAL_PRIOR,
        )
        # A bend also shifts the mean or the slope, which its step undoes, or else the search would
        # have to creep along a narrow valley.
        self._shift = _MEAN_OF_SKEW * reach[:, 0]
        self._tilt = _SLOPE_OF_TAILS * reach * start.loadings / np.sqrt(start.spread)
        self._units = _flat(curvatures) ** -0.5
        self._ends = np.cumsum([part.size for part in start])[:-1]

    def bounds(self) -> Floats:
        """(parameter, 2) of the step. Those of the dynamics keep A's largest gain under 1."""
        limits = []
        for sign, dispersion in ((-1, LEAST_DISPERSION), (1, MAX_DISPERSION)):
            limit = Parameters(*(np.full(part.shape, sign * np.inf) for part in self.origin))
            limit.dispersions[:], limit.dynamics[:] = dispersion, sign * 6.0
            limits.append((_flat(limit) - _flat(self.origin)) / self._units)
        return np.column_stack(limits)

    def _moved(self, step: Floats) -> Parameters:
        parts = zip(np.split(step * self._units, self._ends), self.origin, strict=True)
        moves = [part.reshape(like.shape) for part, like in parts]
        moves[0] = np.einsum("nij,nj->ni", self.curvature.whitening, moves[0])
        moves[0][:, 0] -= self._shift * moves[2][:, 0]
        moves[1] -= self._tilt * moves[2][:, 1:]
        return Parameters(*map(np.add, self.origin, moves))

    def parameters(self, step: Floats) -> Parameters:
        moved = self._moved(step)
        return moved._replace(dynamics=_stable(moved.dynamics)[0])

    def __call__(self, step: Floats) -> tuple[float, Floats]:
        moved = self._moved(step)
        value, slopes = self.bins.gradient(moved._replace(dynamics=_stable(moved.dynamics)[0]))
        if not np.isfinite(value):
            return _OVERFLOW * self.bins.n_spikes, np.zeros_like(step)
        priors: Any = 2 * self.curvature.ridge, _LOADING_PRIOR, _BEND_PRIOR, 0, 0, _INITIAL_PRIOR
        pulls = Parameters(*map(np.multiply, priors, moved))
        slopes = slopes._replace(dynamics=_through_stable(moved.dynamics, slopes.dynamics))
        slopes = Parameters(*map(np.subtract, pulls, slopes))
        slopes.bends[:, 0] -= self._shift * slopes.weights[:, 0]
        slopes.bends[:, 1] -= (self._tilt * slopes.loadings).sum(axis=1)
        whitened = np.einsum("nij,ni->nj", self.curvature.whitening, slopes.weights)
        loss = 0.5 * float(_flat(pulls) @ _flat(moved)) - value
        return loss, _flat(slopes._replace(weights=whitened)) * self._units


def _flat(parameters: Parameters) -> Floats:
    return np.concatenate([part.ravel() for part in parameters])


def maximise(
    bins: Filter, start: Parameters, curvature: Curvature, tolerance: float, max_iterations: int
) -> End:
    """Stop once an iteration adds less than `tolerance`, in nats a spike."""
    objective, least_gain = Objective(bins, start, curvature), tolerance * bins.n_spikes
    losses: list[float] = []

    def is_level() -> bool:
        return len(losses) > _WINDOW and losses[-1 - _WINDOW] - losses[-1] < _WINDOW * least_gain

    def stop_if_level(intermediate_result: Any) -> None:
        losses.append(intermediate_result.fun)
        if is_level():
            raise StopIteration

    bounds = objective.bounds()
    found = minimize(
        objective,
        np.clip(0, *bounds.T),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(*bounds.T),
        callback=stop_if_level,
        options={"maxiter": max_iterations, "ftol": 0, "gtol": 0, "maxls": 10},
    )
    held = np.where(found.jac > 0, found.x <= bounds[:, 0], found.x >= bounds[:, 1])
    norm = float(np.linalg.norm(found.jac[~held]))
    # Rounding ends a line search that is within a fraction of a standard error of the optimum.
    if is_level() or norm < 1:
        reason = CONVERGED
    else:
        reason = OUT_OF_ITERATIONS if found.nit >= max_iterations else FAILED_STEP
    return End(objective.parameters(found.x), reason, norm, found.nit)
