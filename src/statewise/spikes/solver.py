"""The M-step: a ridge Poisson regression for each neuron and state, all solved side by side.

Each minimises Σ_t γ_t (e^η − yη) + ρ‖w‖², with the intercept left out of the norm.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from statewise.arrays import Bools, Floats
from statewise.spikes.poisson import GRADIENT, HESSIAN, VALUE
from statewise.spikes.population import Population

_MAX_STEPS = 200
_TRUSTED = 0.15  # a step is trusted if its gain is within this share of the predicted one


def ridge_terms(penalty: Floats, n_regressors: int) -> Floats:
    """(neuron, 1, regressor): each weight's ρ, from each neuron's."""
    return penalty[:, None, None] * (np.arange(n_regressors) > 0)


def _cholesky(hessian: Floats, diagonal: Floats) -> Floats:
    """The factor of hessian + diag(diagonal), with as little more as makes it definite."""
    jitter = 1e-13 * hessian.trace() + 1e-12
    for _ in range(20):
        matrix = hessian.copy()
        matrix.flat[:: len(matrix) + 1] += diagonal + jitter
        factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            break
        jitter *= 100
    return np.asarray(factor)


class TrustRegion:
    """Newton's method, with each step held to a radius in which the quadratic model has held.

    A Hessian costs three gradients, so each is kept, also from one M-step to the next, until its
    model predicts a step badly. A step that does not lower the loss, as when a rate overflows, is
    never taken.

    Attributes:
        weights: (neuron, state, regressor).
        stale: (neuron, state): whose Hessian the next `begin` must compute.
    """

    def __init__(self, population: Population, n_states: int, penalty: Floats) -> None:
        N, D = len(population.neurons), population.n_regressors
        self._population = self._exact = population
        self._derivatives = np.zeros((N, n_states, 1 + D, D))
        self._radius = np.ones((N, n_states))
        self.stale = np.ones((N, n_states), bool)
        self.set_penalty(penalty)

    def set_penalty(self, penalty: Floats) -> None:
        self._ridge = ridge_terms(penalty, self._population.n_regressors)
        self._factors: dict[tuple[int, int], Floats] = {}

    def begin(self, posterior: Floats, weights: Floats, *, rough: bool = False) -> None:
        """Pose the problems for a (bin, state) posterior, at `weights`."""
        self._population = self._exact.rough if rough else self._exact
        self._resolution = 3e-8 if rough else 1e-13  # of the loss: smaller gains are rounding
        self._posterior, self.weights = self._population.weigh(posterior), weights.copy()
        self._loss = np.zeros(self.stale.shape)
        self._gradient = np.zeros_like(weights)
        self._expand(np.ones_like(self.stale))
        if rough and not np.isfinite(np.einsum("nkii->", self._derivatives[:, :, 1:])):
            self.stale[:] = True
            self.begin(posterior, weights)

    def _expand(self, which: Bools) -> None:
        orders = np.where(self.stale, HESSIAN, GRADIENT) * which
        loss = self._population.loss(self._posterior, self.weights, orders, self._derivatives)
        self._loss[which], self._gradient[which] = loss[which], self._derivatives[:, :, 0][which]
        for n, k in np.argwhere(self.stale & which).tolist():
            self._factors.pop((n, k), None)
        self.stale &= ~which

    @property
    def gradient(self) -> Floats:
        """Of the penalised loss, at `weights`."""
        return self._gradient + 2 * self._ridge * self.weights

    def _factor(self, n: int, k: int) -> Floats:
        if (n, k) not in self._factors:
            self._factors[n, k] = _cholesky(self._derivatives[n, k, 1:], 2 * self._ridge[n, 0])
        return self._factors[n, k]

    def _steps(self, which: Bools) -> tuple[Floats, Floats]:
        """Each problem's best step within its radius, and the gain that the model predicts."""
        gradient = self.gradient
        steps, shifts = np.zeros_like(gradient), np.zeros(which.shape)
        for n, k in np.argwhere(which).tolist():
            steps[n, k] = dpotrs(self._factor(n, k), -gradient[n, k], 1)[0]
        for n, k in np.argwhere(np.linalg.norm(steps, axis=2) > 1.1 * self._radius).tolist():
            # Moré and Sorensen: Newton's method finds the u at which ‖(H + uI)⁻¹g‖ is the radius.
            factor, step, radius = self._factor(n, k), steps[n, k], self._radius[n, k]
            for _ in range(30):
                if not (size := np.linalg.norm(step)) > 1.1 * radius:
                    break
                unit = step / size
                shifts[n, k] += (size / radius - 1) / (unit @ dpotrs(factor, unit, 1)[0])
                diagonal = 2 * self._ridge[n, 0] + shifts[n, k]
                factor = _cholesky(self._derivatives[n, k, 1:], diagonal)
                step[:] = -dpotrs(factor, gradient[n, k], 1)[0]
        return steps, (shifts * (steps**2).sum(axis=2) - (gradient * steps).sum(axis=2)) / 2

    def minimise(
        self, tolerance: float, which: Bools | None = None, *, one_step: bool = False
    ) -> Floats:
        """Step until the predicted gain is under `tolerance` nats, and return the weights.

        With `one_step`, which is enough for EM, a problem also ends with the first step that it
        takes, unless that gained over a nat a spike and so its rates were absurd. `begin` must
        then come before any further call.
        """
        todo = np.ones_like(self.stale) if which is None else which.copy()
        for _ in range(_MAX_STEPS):
            steps, predicted = self._steps(todo)
            todo &= predicted > np.maximum(tolerance, self._resolution * np.abs(self._loss))
            if not todo.any():
                break
            trial, order = self.weights + steps, VALUE if one_step else GRADIENT
            loss = self._population.loss(self._posterior, trial, order * todo, self._derivatives)
            gain = self._loss - loss + (self._ridge * (self.weights**2 - trial**2)).sum(axis=2)
            ratio = np.divide(gain, predicted, out=np.zeros_like(gain), where=todo)
            taken, trusted = ratio > 1e-4, np.abs(ratio - 1) < _TRUSTED
            self.weights[taken], self._loss[taken] = trial[taken], loss[taken]
            self._gradient[taken] = self._derivatives[:, :, 0][taken]

            size = np.linalg.norm(steps, axis=2)
            held_back = size > 0.99 * self._radius
            self._radius[held_back & (ratio > 0.75)] *= 2
            self._radius = np.where(todo & ~(ratio > 0.25), size / 4, self._radius)
            self.stale |= todo & ~trusted
            if one_step:
                todo &= ~taken | (gain > self._population.totals[:, None])
            self._expand(todo if one_step else todo & self.stale)
        self._radius = np.maximum(self._radius, 1e-3)  # so that rounding never strangles a problem
        return self.weights


def plain_newton(
    population: Population, posterior: Floats, weights: Floats, penalty: Floats
) -> Floats:
    """Up to 50 full Newton steps with no safeguard. It exists only to be compared with."""
    N, K, D = weights.shape
    weights, ridge, laid_out = weights.copy(), ridge_terms(penalty, D), population.weigh(posterior)
    derivatives, todo = np.zeros((N, K, 1 + D, D)), np.ones((N, K), bool)
    with np.errstate(all="ignore"):
        for _ in range(50):
            loss = population.loss(laid_out, weights, HESSIAN * todo, derivatives)
            weights[~(loss < 1e250)] = np.nan  # the kernel caps a rate that would overflow
            gradient = derivatives[:, :, 0] + 2 * ridge * weights
            todo &= np.linalg.norm(gradient, axis=2) > 1e-6
            if not todo.any():
                break
            for n, k in np.argwhere(todo).tolist():
                constant = population.scaling.sd[n] == 0  # has no gradient, and takes no step
                hessian = derivatives[n, k, 1:] + np.diag(2 * ridge[n, 0] + constant)
                try:
                    weights[n, k] -= np.linalg.solve(hessian, gradient[n, k])
                except np.linalg.LinAlgError:
                    weights[n, k] = np.nan
    return weights
