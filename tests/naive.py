"""Slow, obvious twins of the fast routines."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp


class Exact(NamedTuple):
    log_likelihood: float
    predicted: np.ndarray
    filtered: np.ndarray
    smoothed: np.ndarray
    moves: np.ndarray
    path: np.ndarray


def log_transitions(baseline, weights, inputs):
    """(trial, origin, destination), for weights (origin or 1, destination, input)."""
    return log_softmax(baseline + np.einsum("ijm,tm->tij", weights, inputs), axis=2)


def log_choices(weights, X, y):
    """(trial, state), for weights (state, choice - 1, covariate)."""
    logits = np.einsum("kcd,td->tkc", weights, X)
    logs = log_softmax(np.concatenate([np.zeros_like(logits[..., :1]), logits], axis=2), axis=2)
    made = logs[np.arange(len(y)), :, np.nan_to_num(y).astype(int)]
    return np.where(np.isnan(y)[:, None], 0.0, made)


def by_enumeration(log_initial, log_moves, logs):
    """One sequence, by summing over every path."""
    T, K = logs.shape
    paths = np.array(list(product(range(K), repeat=T)))
    prior = log_initial[paths[:, 0]] + log_moves[np.arange(1, T), paths[:, :-1], paths[:, 1:]].sum(
        1
    )
    seen = np.column_stack([np.zeros(len(paths)), logs[np.arange(T), paths].cumsum(axis=1)])

    def weights(n_seen):
        return np.exp(log_softmax(prior + seen[:, n_seen]))

    def states(n_seen):
        return np.array([np.bincount(paths[:, t], weights(n_seen(t)), K) for t in range(T)])

    moves = np.zeros((K, K))
    for t in range(1, T):
        np.add.at(moves, (paths[:, t - 1], paths[:, t]), weights(T))
    joint = prior + seen[:, T]
    kinds = states(lambda t: t), states(lambda t: t + 1), states(lambda t: T)
    return Exact(logsumexp(joint), *kinds, moves, paths[joint.argmax()])


def in_log_space(log_initial, log_moves, logs):
    """One sequence, by the textbook recursions."""
    T, K = logs.shape
    add = np.logaddexp.reduce
    predicted, filtered, beta = np.empty((T, K)), np.empty((T, K)), np.zeros((T, K))
    evidence, best, came_from = np.empty(T), log_initial + logs[0], np.zeros((T, K), int)
    for t in range(T):
        predicted[t] = add(filtered[t - 1][:, None] + log_moves[t]) if t else log_initial
        evidence[t] = add(predicted[t] + logs[t])
        filtered[t] = predicted[t] + logs[t] - evidence[t]
        if t:
            scores = best[:, None] + log_moves[t]
            best, came_from[t] = scores.max(axis=0) + logs[t], scores.argmax(axis=0)
    moves, path = np.zeros((K, K)), [best.argmax()]
    for t in range(T - 1, 0, -1):
        ahead = log_moves[t] + logs[t] + beta[t] - evidence[t]
        beta[t - 1] = add(ahead, axis=1)
        moves += np.exp(filtered[t - 1][:, None] + ahead)
        path.append(came_from[t, path[-1]])
    kinds = np.exp([predicted, filtered, filtered + beta])
    return Exact(evidence.sum(), *kinds, moves, np.array(path[::-1]))


def over_sessions(solve, log_initial, log_moves, logs, lengths):
    cuts = np.cumsum(lengths)[:-1]
    pieces = zip(np.split(log_moves, cuts), np.split(logs, cuts), strict=True)
    value, *kinds, moves, paths = zip(*(solve(log_initial, *p) for p in pieces), strict=True)
    return Exact(sum(value), *map(np.concatenate, kinds), sum(moves), np.concatenate(paths))
