"""The drift's filter and smoother, with whole matrices and numerical derivatives."""

import numpy as np
from scipy.special import softmax


def _probabilities(logits, variances, lapses):
    shrinkage = (1 + np.pi / 8 * variances.sum() * 2 / len(lapses)) ** -0.5
    return lapses + (1 - lapses.sum()) * softmax(shrinkage * logits)


def _decays(model, lengths, subjects):
    """(trial, part): the share of its value that each part keeps on the way into the trial."""
    fast, slow, slow_overnight, daily = np.exp(-1 / model.time_constants_)
    rows = []
    for n, length in enumerate(lengths):
        carries = model.across_sessions and n > 0 and subjects[n] == subjects[n - 1]
        rows += [[0, slow_overnight, daily] if carries else [0, 0, 0]]
        rows += [[fast, slow, 1]] * (length - 1)
    return np.array(rows)


def run_filter(model, X, y, lengths, subjects):
    """Each trial's probabilities, and the last filter's (decay, prediction, update) on each."""
    n_choices, lapses = len(model.lapses_), model.lapses_
    drifting = [1] if n_choices == 2 else range(n_choices)
    stationary = model.spreads_.ravel() ** 2 / (1 if n_choices == 2 else 2)
    beliefs = dict.fromkeys(drifting, (0 * stationary, np.diag(stationary)))
    predictions, history = [], []
    for t, decay in enumerate(_decays(model, lengths, subjects).repeat(X.shape[1], axis=1)):
        x, A = np.tile(X[t], 3), np.diag(decay)
        logits, variances = np.append(0, model.weights_ @ X[t]), np.zeros(n_choices)
        for c, (m, P) in beliefs.items():
            m, P = beliefs[c] = A @ m, A @ P @ A + np.diag((1 - decay**2) * stationary)
            logits[c] += m @ x
            variances[c] = x @ P @ x
        predictions.append(_probabilities(logits, variances, lapses))
        predicted = beliefs[n_choices - 1]
        for c, (m, P) in beliefs.items() if np.isfinite(y[t]) else ():
            low, mid, high = (
                np.log(_probabilities(logits + e * np.eye(n_choices)[c], variances, lapses))[
                    int(y[t])
                ]
                for e in (-1e-3, 0, 1e-3)
            )
            slope, bend = (high - low) / 2e-3, (high - 2 * mid + low) / 1e-6
            bend = max(bend, -0.9 / variances[c])
            beliefs[c] = m + P @ x * slope, P + np.outer(P @ x, P @ x) * bend
        history.append((A, predicted, beliefs[n_choices - 1]))
    return np.array(predictions), history


def smoothed_predictions(model, X, y, lengths, subjects):
    """For two choices, by the Rauch–Tung–Striebel smoother."""
    history = run_filter(model, X, y, lengths, subjects)[1]
    smoothed = [history[-1][2]]
    for t in range(len(y) - 2, -1, -1):
        (m, P), (A, (next_m, next_P), _) = history[t][2], history[t + 1]
        gain, (later_m, later_P) = P @ A @ np.linalg.pinv(next_P), smoothed[0]
        smoothed.insert(0, (m + gain @ (later_m - next_m), P + gain @ (later_P - next_P) @ gain.T))
    rows = []
    for covariates, (m, P) in zip(X, smoothed, strict=True):
        x = np.tile(covariates, 3)
        logit = model.weights_ @ covariates + m @ x
        rows.append(_probabilities(np.array([0, logit]), x @ P @ x, model.lapses_))
    return np.array(rows)
