"""The M-step: a ridge regression of counts for each neuron and state, all solved side by side.

Each minimises −Σ_t γ_t log p(y_t | η_t) + ρ‖w‖², with the intercept left out of the norm.
"""

from collections.abc import Iterable
from itertools import compress

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from statewise.spikes.fitting.kernel import CAPPED_LOSS, GRADIENT, HESSIAN, SKIP, VALUE
from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.spikes.fitting.prior import Prior
from statewise.support.arrays import Bools, Floats, Ints

_MAX_STEPS = 200
_LEAST_RADIUS = 1e-3  # that a problem begins with, so that rounding never strangles it
_TRUSTED = 0.15  # a step is trusted if its gain is within this share of the predicted one


def _cholesky(matrices: Floats, shifts: Floats) -> Floats:
    """Factorise each matrix + diag(shift) in place, adding as little more as makes it definite.

    The factors are the upper triangles, so that their transposes are what LAPACK takes.
    """
    diagonals = np.einsum("pii->pi", matrices)
    wanted, jitters = diagonals + shifts, 1e-13 * diagonals.sum(axis=1) + 1e-12
    diagonals[:] = wanted + jitters[:, None]
    for p, matrix in enumerate(matrices):
        for _ in range(20):
            _, failed = dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
            if not failed:
                break
            jitters[p] *= 100
            untouched = np.tril(matrix, -1)
            matrix[:] = untouched + untouched.T + np.diag(wanted[p] + jitters[p])
    return matrices


def _solve(factors: Iterable[Floats], vectors: Floats) -> Floats:
    """Each matrix's inverse times its vector, given what `_cholesky` made of the matrices."""
    pairs = zip(factors, vectors, strict=True)
    return np.reshape([dpotrs(factor.T, vector, 1)[0] for factor, vector in pairs], vectors.shape)


class TrustRegion:
    """Newton's method, with each step held to a radius in which the quadratic model has held.

    A Hessian costs three gradients, so each is kept, also from one M-step to the next, until its
    model predicts a step badly. A step that does not lower the loss, as when a rate overflows, is
    never taken.

    With `hold_drift` the splines' weights stay as they are, since states share them.

    Attributes:
        glms: May be replaced, before a `begin`, by a copy with other dispersions.
        weights: (neuron, state, regressor).
        centre: Like `weights`: where the penalty pulls them; at first, to 0.
        stale: (neuron, state): whose Hessian the next `begin` must compute.
    """

    def __init__(
        self, glms: NeuronGLMs, n_states: int, penalty: Floats, *, hold_drift: bool = False
    ) -> None:
        N, D = len(glms.neurons), glms.n_regressors
        self._glms = self.glms = glms
        self._free = slice(glms.drift_columns.start if hold_drift else D)
        self._derivatives = np.zeros((N, n_states, 1 + D, D))
        self._factors = np.zeros((N, n_states, self._free.stop, self._free.stop))
        self._radius = np.ones((N, n_states))
        self.centre = np.zeros((N, n_states, D))
        self.stale = np.ones((N, n_states), bool)
        self.set_penalty(penalty)

    def set_penalty(self, penalty: Floats) -> None:
        self.set_ridge(self.glms.ridge(penalty))

    def set_ridge(self, ridge: Floats) -> None:
        """Give each (neuron, 1, regressor) its own ρ."""
        self._ridge = ridge
        self._factored = np.zeros_like(self.stale)

    def begin(self, posterior: Floats, weights: Floats, *, rough: bool = False) -> None:
        """Pose the problems for a (bin, state) posterior, at `weights`."""
        self._glms = self.glms.rough if rough else self.glms
        self._resolution = 3e-8 if rough else 1e-13  # of the loss: smaller gains are rounding
        self._posterior, self.weights = self._glms.weigh(posterior), weights.copy()
        self._loss = np.zeros(self.stale.shape)
        self._gradient = np.zeros_like(weights)
        self._current = np.zeros_like(self.stale)  # whose Hessian is that at `weights`
        self._expand(np.ones_like(self.stale))
        if rough and not np.isfinite(np.einsum("nkii->", self._derivatives[:, :, 1:])):
            self.stale[:] = True
            self.begin(posterior, weights)

    def _expand(self, which: Bools) -> None:
        if not which.any():
            return
        orders = np.where(which, np.where(self.stale, HESSIAN, GRADIENT), SKIP)
        loss = self._glms.loss(self._posterior, self.weights, orders, self._derivatives)
        self._loss[which], self._gradient[which] = loss[which], self._derivatives[:, :, 0][which]
        self._factored &= ~(self.stale & which)
        self._current |= self.stale & which
        self.stale &= ~which

    @property
    def gradient(self) -> Floats:
        """Of the penalised loss, at `weights`, in those that are free."""
        return (self._gradient + 2 * self._ridge * (self.weights - self.centre))[..., self._free]

    @property
    def hessians(self) -> Floats:
        """(neuron, state, regressor, regressor): of the loss, as they were last computed."""
        return self._derivatives[:, :, 1:]

    def _factorise(self, n: Ints, k: Ints, shifts: Floats | float = 0.0) -> Floats:
        """Of the penalised Hessians of neurons `n` in states `k`, plus `shifts` · I."""
        free = self._free
        diagonals = 2 * self._ridge[n, 0, free] + np.reshape(shifts, (-1, 1))
        hessians = np.ascontiguousarray(self._derivatives[:, :, 1:][n, k, free, free])
        return _cholesky(hessians, diagonals)

    def _steps(self, which: Bools) -> tuple[Floats, Floats]:
        """Each problem's best step within its radius, and the gain that the model predicts."""
        gradient = self.gradient
        steps, shifts = np.zeros_like(gradient), np.zeros(which.shape)
        n, k = np.nonzero(which & ~self._factored)
        self._factors[n, k], self._factored[n, k] = self._factorise(n, k), True
        n, k = np.nonzero(which)
        factors = [self._factors[problem] for problem in zip(n.tolist(), k.tolist(), strict=True)]
        # Moré and Sorensen: Newton's method finds the u at which ‖(H + uI)⁻¹g‖ is the radius.
        for attempts_left in range(30, -1, -1):
            steps[n, k] = -_solve(factors, gradient[n, k])
            size = np.linalg.norm(steps[n, k], axis=1)
            outside = size > 1.1 * self._radius[n, k]
            if not (outside.any() and attempts_left):
                break
            n, k, size = n[outside], k[outside], size[outside]
            unit = steps[n, k] / size[:, None]
            slope = (unit * _solve(compress(factors, outside), unit)).sum(axis=1)
            shifts[n, k] += (size / self._radius[n, k] - 1) / slope
            factors = list(self._factorise(n, k, shifts[n, k]))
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
            trial = self.weights.copy()
            trial[..., self._free] += steps
            orders = np.where(todo, VALUE if one_step else GRADIENT, SKIP)
            loss = self._glms.loss(self._posterior, trial, orders, self._derivatives)
            eased = (self.weights - self.centre) ** 2 - (trial - self.centre) ** 2
            gain = self._loss - loss + (self._ridge * eased).sum(axis=2)
            ratio = np.divide(gain, predicted, out=np.zeros_like(gain), where=todo)
            taken, trusted = ratio > 1e-4, np.abs(ratio - 1) < _TRUSTED
            self.weights[taken], self._loss[taken] = trial[taken], loss[taken]
            self._gradient[taken] = self._derivatives[:, :, 0][taken]

            size = np.linalg.norm(steps, axis=2)
            held_back = size > 0.99 * self._radius
            self._radius[held_back & (ratio > 0.75)] *= 2
            self._radius = np.where(todo & ~(ratio > 0.25), size / 4, self._radius)
            self._current &= ~taken
            self.stale |= todo & ~trusted & ~self._current
            # The cap makes the loss flat, however short the step.
            todo &= ~((self._loss > CAPPED_LOSS) & (self._radius < _LEAST_RADIUS))
            if one_step:
                todo &= ~taken | (gain > self._glms.totals[:, None])
            self._expand(todo & ((taken & one_step) | self.stale))
        self._radius = np.maximum(self._radius, _LEAST_RADIUS)
        return self.weights


def plain_newton(glms: NeuronGLMs, posterior: Floats, weights: Floats, prior: Prior) -> Floats:
    """Up to 50 full Newton steps with no safeguard. It exists only to be compared with."""
    N, K, D = weights.shape
    weights, ridge, laid_out = weights.copy(), prior.ridge, glms.weigh(posterior)
    derivatives, todo = np.zeros((N, K, 1 + D, D)), np.ones((N, K), bool)
    free, centre = slice(glms.drift_columns.start), prior.centre(weights)
    with np.errstate(all="ignore"):
        for _ in range(50):
            loss = glms.loss(laid_out, weights, np.where(todo, HESSIAN, SKIP), derivatives)
            weights[~(loss < CAPPED_LOSS)] = np.nan
            gradient = (derivatives[:, :, 0] + 2 * ridge * (weights - centre))[..., free]
            todo &= np.linalg.norm(gradient, axis=2) > 1e-6
            if not todo.any():
                break
            for n, k in np.argwhere(todo).tolist():
                constant = ~glms.varies[n]  # has no gradient, and takes no step
                hessian = derivatives[n, k, 1:] + np.diag(2 * ridge[n, 0] + constant)
                try:
                    weights[n, k, free] -= np.linalg.solve(hessian[free, free], gradient[n, k])
                except np.linalg.LinAlgError:
                    weights[n, k] = np.nan
    return weights
