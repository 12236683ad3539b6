"""Steps for what a neuron's states share: its dispersion and its drift. Neither raises the loss."""

import numpy as np

from statewise.spikes.fitting.kernel import GRADIENT, HESSIAN, SKIP, VALUE
from statewise.spikes.fitting.neuron_glms import NeuronGLMs, Posterior
from statewise.support.arrays import Bools, Floats

MAX_DISPERSION = 100.0
# For finite differences in each precision, in the log of the shifted dispersion.
_NUDGE = {"float64": 0.01, "float32": 0.05}
_LONGEST_STEP = 1.5  # in the same units
_TOLERANCE = 1e-3  # nats
_HALVINGS = 4


def with_first_dispersions(glms: NeuronGLMs) -> NeuronGLMs:
    """With the dispersions of the counts about their means, which are a little too high."""
    if not glms.distribution.fits_dispersion:
        return glms
    n_bins = glms.design.scored.sum()
    mean, square = np.maximum(glms.totals, 0.5) / n_bins, glms.table.sums_of_squares() / n_bins
    return glms.with_dispersions(np.clip((square - mean) / mean**2 - 1, 0, MAX_DISPERSION))


def refit_dispersions(
    glms: NeuronGLMs, posterior: Posterior, weights: Floats, n_steps: int
) -> NeuronGLMs:
    """With the dispersions α after up to `n_steps` of Newton's method.

    The steps are in log(α + shift), where the loss is nearly a parabola and α can reach 0.
    """
    if not glms.distribution.fits_dispersion:
        return glms
    shift = 0.1 / np.maximum(glms.totals / glms.design.scored.sum(), 0.1)

    def moved(dispersions: Floats, step: Floats | float) -> Floats:
        return np.asarray((dispersions + shift) * np.exp(step) - shift)

    def loss(dispersions: Floats, which: Bools) -> Floats:
        trial = glms.with_dispersions(dispersions)
        orders = np.broadcast_to(np.where(which, VALUE, SKIP)[:, None], weights.shape[:2])
        of_means = trial.loss(posterior, weights, orders).sum(axis=1)
        return np.where(which, of_means - glms.table.by_neuron(trial.distribution), 0)

    best, todo = glms.dispersions.copy(), np.ones(len(weights), bool)
    least, nudge = loss(best, todo), _NUDGE[glms.space.dtype.name]
    for _ in range(n_steps):
        near, far = (loss(moved(best, n * nudge), todo) - least for n in (1, 2))
        slope, bend = (4 * near - far) / (2 * nudge), (far - 2 * near) / nudge**2
        step = -slope / np.maximum(bend, np.abs(slope) / _LONGEST_STEP + 1e-300)
        todo &= (-slope * step / 2 > _TOLERANCE) & ((best > 0) | (step > 0))
        trying = todo.copy()
        for halving in range(_HALVINGS):
            if not trying.any():
                break
            trial = np.clip(moved(best, step / 2**halving), 0, MAX_DISPERSION)
            value = loss(trial, trying)
            better = trying & (value < least)
            best[better], least[better] = trial[better], value[better]
            trying &= ~better
        todo &= ~trying & (-slope * step / 2 > 1)  # Newton's next gain would be negligible
        if not todo.any():
            break
    return glms.with_dispersions(best)


def refit_drift(
    glms: NeuronGLMs, posterior: Posterior, weights: Floats, ridge: Floats, hessians: Floats | None
) -> Floats:
    """`weights` after one Newton step of the drift, the same in every state.

    The M-step's recent `hessians` (neuron, state, regressor, regressor) save computing new ones.
    """
    (N, K, D), drift = weights.shape, glms.drift_columns
    derivatives = np.empty((N, K, 1 + D, D))
    order, hessians = (HESSIAN, derivatives[:, :, 1:]) if hessians is None else (GRADIENT, hessians)
    before = glms.loss(posterior, weights, np.full((N, K), order), derivatives)
    gradient = (derivatives[:, :, 0] + 2 * ridge * weights)[..., drift].sum(axis=1)
    hessian = hessians[..., drift, drift].sum(axis=1)
    hessian += 2 * K * ridge[..., drift] * np.eye(glms.form.n_splines)
    trial = weights.copy()
    trial[..., drift] -= np.linalg.solve(hessian, gradient[..., None]).swapaxes(1, 2)
    after = glms.loss(posterior, trial, np.full((N, K), VALUE))
    gain = (before - after + (ridge * (weights**2 - trial**2)).sum(axis=2)).sum(axis=1)
    return np.where(gain[:, None, None] > 0, trial, weights)
