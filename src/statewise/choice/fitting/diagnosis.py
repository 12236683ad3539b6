"""Reasons to distrust a fit."""

from collections.abc import Iterator, Sequence

import numpy as np

from statewise.choice.fitting.search import Fit
from statewise.choice.inference.arrays import ChoiceData, sampling_step
from statewise.choice.inference.emissions import choice_probabilities
from statewise.estimator import CONVERGED
from statewise.support.arrays import Floats

_FEW_TRIALS = 5


def _redundant(matrix: Floats, names: Sequence[str], beside_constant: bool) -> list[str]:
    """The columns that take part in an exact linear dependence."""
    if not matrix.size:
        return []
    gram = matrix.T @ matrix
    size = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1.0))
    if beside_constant:
        sums = np.ones(len(matrix)) @ matrix
        gram -= np.outer(sums, sums / len(matrix))
    values, vectors = np.linalg.eigh(gram / size / size[:, None])
    involved = (np.abs(vectors[:, values < 1e-11]) > 1e-3).any(axis=1)
    return [name for name, flagged in zip(names, involved, strict=True) if flagged]


def _badly_scaled(matrix: Floats, names: Sequence[str]) -> list[str]:
    columns = np.ascontiguousarray(matrix[:: sampling_step(len(matrix), 2_000)].T)
    if not columns.size:
        return []
    sd, mean, peak = columns.std(axis=1), np.abs(columns.mean(axis=1)), np.abs(columns).max(axis=1)
    flags = (sd > 1e-12 * peak) & ((peak < 0.1) | (mean > 20 * sd))
    return [name for name, flagged in zip(names, flags, strict=True) if flagged]


def _separates(weights: Floats, X: Floats, y: Floats) -> bool:
    """Whether some state's most probable choice is right on all but the trials at its boundary."""

    def accuracy(n_trials: int) -> float:
        likeliest = choice_probabilities(weights, X[:n_trials]).argmax(axis=2)
        return float((likeliest == y[:n_trials, None]).mean(axis=0).max())

    return accuracy(200) >= 0.97 and accuracy(len(y)) >= 0.995  # the first clears most fits


def diagnose(
    fit: Fit,
    data: ChoiceData,
    occupancy: Floats,
    names: tuple[Sequence[str], Sequence[str]],
    glm: Fit | None,
) -> Iterator[str]:
    """`names` are those of the columns of X and U; `glm` is the one-state fit, if there is one."""
    best, K = fit.parameters, len(occupancy)
    if fit.best.stop != CONVERGED:
        yield (
            f"The fit did not converge ({fit.best.stop}; gradient norm "
            f"{fit.best.gradient_norm:.3g} after {fit.best.passes} passes)."
        )
    X, y = data.answered_X, data.y[data.responded]
    U = data.U if K > 1 else data.U[:0]  # one state has no transitions
    if not len(y):
        yield "There are no responses, so the fit is only the prior."
    elif unsuited := _badly_scaled(X, names[0]) + _badly_scaled(U, names[1]):
        yield (
            f"The inputs {', '.join(unsuited)} are tiny or far from 0, so the prior holds their "
            "weights back. Centre and scale them."
        )
    for part, columns in (
        ("choice", _redundant(X, names[0], beside_constant=False)),
        ("transition", _redundant(U, names[1], beside_constant=True)),
    ):
        if columns:
            yield (
                f"The {part} inputs {', '.join(columns)} are constant, duplicated or collinear, "
                "so only the prior identifies their weights."
            )
    if len(y) and _separates(best.weights, X, y):
        yield "The choices are perfectly separable, or nearly, so the prior sets the weights' size."
    if K > 1 and (unused := int((occupancy * len(data.y) < _FEW_TRIALS).sum())):
        yield f"{unused} of the {K} states are unused, so their parameters are not identified."
    if K > 1 and glm is not None:
        # Akaike's criterion, counting only the contrasts of each set of logits.
        logits = best.initial_logits.size + best.baseline.size + best.transition_weights.size
        extra = logits * (K - 1) / K + (best.weights.size + best.timing.size) * (K - 1) / K
        if fit.best.log_likelihood - glm.best.log_likelihood < extra:
            yield f"{K} states explain these data no better than one, so they are not identified."
