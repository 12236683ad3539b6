"""Where a new latent begins: at what the neurons still have in common, at its clearest pace."""

import numpy as np
from scipy.linalg import block_diag, eigh

from statewise.spikes.latents.filtering import Filter, Parameters
from statewise.support.arrays import Floats

_WINDOWS = (1, 4, 16, 64)  # bins, over which residuals are summed
_TURN = 0.15  # radians a bin, at most: latents that do not turn at all could never learn to


def with_more_latents(
    bins: Filter, fitted: Parameters, n_latents: int, information: Floats
) -> Parameters:
    """`fitted`, with new latents from the principal components of its residuals.

    `information` (neuron,) is the variance of the sum of a neuron's residuals, were they noise.
    """
    (N, d), n_bins = fitted.loadings.shape, float(bins.packing.scored.sum())
    bins.gradient(fitted)
    noise, candidates = np.sqrt(information + 1e-9), []
    for window in _WINDOWS:
        if (n_windows := bins.packing.n_steps // window) < 1:
            break
        whole = bins.residuals[:, : n_windows * window].reshape(N, n_windows, window, -1)
        sums = whole.sum(axis=2).reshape(N, -1)
        correlation = (sums @ sums.T) / np.outer(noise, noise)
        if N > 1:
            np.fill_diagonal(correlation, 0)  # a neuron's own excess is its dispersion's business
        values, vectors = eigh(correlation)
        places = np.arange(-1, d - n_latents - 1, -1) % N
        values = np.maximum(values[places], 1e-3)
        loadings = vectors[:, places] * np.sqrt(values * n_bins / window) / noise[:, None]
        evidence = (values - np.log1p(values)).sum() / window
        candidates.append((evidence, np.exp(-1 / window), np.clip(loadings, -1, 1)))
    _, memory, loadings = max(candidates, key=lambda candidate: candidate[0])
    dynamics = block_diag(fitted.dynamics, memory * np.eye(n_latents - d))
    for new in range(max(d, 1), n_latents):
        angle, pair = _TURN * np.sqrt(1 - dynamics[new - 1, new - 1] ** 2), [new - 1, new]
        turn = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        dynamics[pair] = turn @ dynamics[pair]
    weights = fitted.weights.copy()
    weights[:, 0] -= (loadings**2).sum(axis=1) / 2  # which keeps each neuron's mean
    return fitted._replace(
        weights=weights,
        loadings=np.column_stack([fitted.loadings, loadings]),
        dynamics=dynamics,
        initial=np.r_[fitted.initial, np.zeros(n_latents - d)],
    )
