"""One EM iteration of the spike model in plain NumPy and SciPy, to be compared with."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize

from statewise.spikes.fitting.em import Parameters
from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.support.arrays import Floats, Ints


def _forward_backward(
    logs: Floats, lengths: Ints, A: Floats, initial: Floats
) -> tuple[Floats, Floats]:
    """The (state, bin) posterior and the expected moves."""
    moves, posterior = 0, []
    for p in np.split(np.exp(logs - logs.max(axis=1, keepdims=True)), np.cumsum(lengths)[:-1]):
        alpha, beta, evidence = np.empty_like(p), np.ones_like(p), np.empty(len(p))
        for t in range(len(p)):
            joint = (alpha[t - 1] @ A if t else initial) * p[t]
            evidence[t] = joint.sum()
            alpha[t] = joint / evidence[t]
        for t in range(len(p) - 1, 0, -1):
            beta[t - 1] = A @ (p[t] * beta[t]) / evidence[t]
        moves = moves + A * (alpha[:-1].T @ (p * beta / evidence[:, None])[1:])
        posterior.append(alpha * beta)
    return np.ascontiguousarray(np.vstack(posterior).T), moves


def _loss(w: Floats, X: Floats, y: Floats, share: Floats, ridge: Floats) -> tuple[float, Floats]:
    eta = X @ w
    rate = np.exp(eta)
    return share @ (rate - y * eta) + ridge @ w**2, X.T @ (share * (rate - y)) + 2 * ridge * w


def _hessian(w: Floats, X: Floats, _: Floats, share: Floats, ridge: Floats) -> Floats:
    return X.T @ (X * (share * np.exp(X @ w))[:, None]) + 2 * np.diag(ridge)


def numpy_iteration(
    population: NeuronGLMs, start: Parameters, penalty: Floats
) -> tuple[float, Parameters]:
    """The seconds that it took, less those for building dense matrices, and the new parameters."""
    design, scaling, (weights, A, initial) = population.design, population.scaling, start
    counts, ridge, building = design.counts, population.ridge(penalty), []

    def each_neuron() -> Iterator[tuple[int, Floats, Floats]]:
        for n, neuron in enumerate(population.neurons):
            began = time.perf_counter()
            X = (design.matrix(neuron) - scaling.mean[n]) * scaling.scale[n]
            y = counts[:, [neuron]].toarray()[:, 0]
            building.append(time.perf_counter() - began)
            yield n, X, y

    began, logs, new = time.perf_counter(), 0, np.empty_like(weights)
    for n, X, y in each_neuron():
        eta = X @ weights[n].T
        logs = logs + y[:, None] * eta - np.exp(eta)
    posterior, moves = _forward_backward(logs, design.lengths, A, initial)
    for n, X, y in each_neuron():
        for k, share in enumerate(posterior):
            data = X, y, share, ridge[n, 0]
            new[n, k] = minimize(_loss, weights[n, k], data, "trust-exact", True, _hessian).x
    seconds = time.perf_counter() - began - sum(building)
    return seconds, Parameters.from_rows(new, np.vstack([moves, initial]))
