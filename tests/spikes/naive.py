"""The spike model written the obvious way, with dense matrices."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp


def standardised(design, neuron):
    X = design.matrix(neuron)
    mean, sd = X[design.scored].mean(axis=0), X[design.scored].std(axis=0, ddof=1)
    for kernel in range(len(design.kernels)):
        bumps = sd[design.columns(kernel)]
        bumps[bumps > 1e-12] = np.maximum(bumps, bumps.max() / 4)[bumps > 1e-12]
    Z = (X - mean) / np.where(sd > 1e-12, sd, np.inf)
    Z[:, 0] = 1
    return Z


def log_emissions(design, weights):
    counts, total = design.counts.toarray(), 0
    for neuron, own in enumerate(weights):
        eta = standardised(design, neuron) @ own.T * design.scored[:, None]
        total = total + counts[:, [neuron]] * eta - np.exp(eta)
    return total * design.scored[:, None]


def log_likelihood(design, weights, transitions, initial):
    total = 0.0
    for logs in np.split(log_emissions(design, weights), np.cumsum(design.lengths)[:-1]):
        alpha = np.log(initial) + logs[0]
        for row in logs[1:]:
            alpha = logsumexp(alpha[:, None] + np.log(transitions), axis=0) + row
        total += logsumexp(alpha)
    return total


def ridge_regression(Z, y, posterior, penalty, start=None):
    ridge = penalty * (np.arange(Z.shape[1]) > 0)

    def loss(w):
        rate = np.exp(Z @ w)
        value = posterior @ (rate - y * (Z @ w)) + ridge @ w**2
        return value, Z.T @ (posterior * (rate - y)) + 2 * ridge * w

    def hessian(w):
        return Z.T @ (Z * (posterior * np.exp(Z @ w))[:, None]) + 2 * np.diag(ridge)

    start = np.zeros(Z.shape[1]) if start is None else start
    return minimize(loss, start, jac=True, hess=hessian, method="trust-exact").x
