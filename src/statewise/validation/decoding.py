"""Do many features together predict a slow series on held-out trials?

Each fold is one contiguous stretch. The nuisance is regressed out of the training trials, so the
weights learn nothing from it. The held-out features lose only a trend and a few fast regressors,
fitted to them alone. One regression over the whole session would tie them to the training trials,
and slow features would then seem to predict any slow target.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from statewise.support.arrays import Floats, Ints
from statewise.validation.association import (
    AdjustedTargets,
    Evidence,
    orthonormal,
    residuals,
    unit_length,
)

N_FOLDS = 3  # few, since each held-out stretch loses its own trend
MARGIN = 10  # trials on each side of a held-out stretch that are not trained on


def held_out_predictions(
    features: Floats, targets: AdjustedTargets, groups: Sequence[Ints], fast: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """For each fold: its (trial, draw × target) targets, and each group's predictions of them.

    The ridge penalty equals each feature's sum of squares. It is not tuned, so the fit is linear in
    the target, and cheap to repeat for each surrogate.
    """
    values = np.nan_to_num(targets.values)
    for test in np.array_split(np.arange(len(features)), N_FOLDS):
        first, last = targets.trials[test[[0, -1]]]
        training = (targets.trials < first - MARGIN) | (targets.trials > last + MARGIN)
        seen = residuals(features[training], orthonormal(targets.nuisance[training]))
        # Being free of the nuisance, `seen` ignores whatever of it was taken out of the targets.
        products, moments = seen.T @ seen, seen.T @ values[training]
        products += np.diag(np.maximum(products.diagonal(), 1e-3 * len(features)))
        basis = orthonormal(np.column_stack([np.ones(len(test)), test, fast[test]]))
        unseen = residuals(features[test], basis)
        predictions = [
            np.linalg.solve(products[np.ix_(group, group)], unseen[:, group].T).T @ moments[group]
            for group in groups
        ]
        yield residuals(values[test], basis), np.array(predictions)


def decode(
    features: Floats, targets: AdjustedTargets, groups: Sequence[Ints], fast: Floats
) -> Evidence:
    """(group, target): the held-out predictions' correlation with the targets, less chance.

    Slow series can still leak a little across the edges of folds. So chance is what the same
    decoder scores on the surrogates, and at least 0. A group with no features gives NaN.

    Args:
        features: (known trial, feature), standardised.
        groups: The features of each decoder.
        fast: (known trial, regressor), the part of the nuisance that has no slow structure.
    """
    truths, predictions = zip(*held_out_predictions(features, targets, groups, fast), strict=True)
    scale = np.sqrt(len(features))  # at which `unit_length` tells what is empty
    truth = unit_length(scale * np.concatenate(truths))
    correlations = [
        np.einsum("ij,ij->j", unit_length(scale * predicted), truth)
        for predicted in np.concatenate(predictions, axis=1)
    ]
    return targets.evidence(np.array(correlations), less_chance=True)
