"""The columns that both sides are given in one fold, and which of their weights may change."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.choice.contest.suspects import (
    BIAS,
    CHOICES,
    INPUTS,
    MANY_CHOICES,
    REWARDS,
    STUDY,
    Regressors,
    beside,
    root_mean_square,
)
from statewise.choice.inference.arrays import ChoiceData
from statewise.support.arrays import Array, Floats, Ints

_MAIN_SD = 3.0  # logits: the prior on the weight of a column whose root mean square is 1
_SUSPECT_SD = 0.5
# The drift's filter costs the same for up to 5 weights, and again for up to 10.
_FEW_CHANGING, _MOST_CHANGING = 5, 10
_MOST_MODULATED = 3  # of the study's own covariates


def families(group: Array) -> Array:
    """Each suspect's group, and "" for the columns that are not suspects."""
    return np.where(np.isin(group, (STUDY, BIAS)), "", group)


def prior_sds(group: Array) -> Floats:
    return np.where(families(group) == "", _MAIN_SD, _SUSPECT_SD)


class Terms(NamedTuple):
    """The regressors, then sums of them that a GLM weighted, then products of those.

    The *curve* is the stimulus's whole effect on a logit, and the *habit* is the history's. A
    weight on one of them is a gain, which changes the effect's size and keeps its shape.
    """

    data: ChoiceData
    group: Array  # (column,), and "" for a curve or a habit
    changing: Ints  # whose weights glide on one side and jump on the other: bias, curves, more
    curves: Ints  # (choice − 1,), or none without a stimulus
    start: Floats  # (choice − 1, column): the GLM's weights


def make_terms(regressors: Regressors, data: ChoiceData, glm: Floats, training: Ints) -> Terms:
    """`glm` (choice − 1, regressor) was fitted to the rows `training`, which also set scales."""
    X, stimulus, history = regressors.X, regressors.stimulus, regressors.history

    def summed(columns: Array) -> list[Floats]:
        if not columns.any():
            return []
        sums = X @ (glm * columns).T
        sums -= sums[training].mean(axis=0)
        return list((sums / root_mean_square(sums[training])).T)

    curves, habits = summed(stimulus), summed(history & (len(glm) + 1 < MANY_CHOICES))
    first = X.shape[1]
    sums = first + np.arange(len(curves) + len(habits))
    own = np.setdiff1d(np.flatnonzero(regressors.group == STUDY), [regressors.bias])
    effects = np.abs(glm[:, own]).max(axis=0) * X[np.ix_(training, own)].std(axis=0)
    own = own[np.argsort(-effects)]
    changing = [regressors.bias, *sums[: len(curves)], *own]
    room = _FEW_CHANGING if len(changing) <= _FEW_CHANGING else _MOST_CHANGING
    changing = [*changing, *sums[len(curves) :]][:room]

    # Whatever states could make follow time, reward or an input, the rival can too.
    modulators = list(zip(regressors.modulator_group, regressors.modulators.T, strict=True))
    added = [("", column) for column in curves + habits]
    added += [(group, one * values) for one in curves + habits for group, values in modulators]
    leading = modulators[:1] + [pair for pair in modulators if pair[0] == INPUTS][:1]
    added += [(group, X[:, n] * values) for n in own[:_MOST_MODULATED] for group, values in leading]
    # History may count for more, or less, when the stimulus is weak.
    added += [
        (CHOICES, habit * np.abs(curve)) for habit, curve in zip(habits, curves, strict=False)
    ]
    added += [(REWARDS, np.tanh(2 * habit)) for habit in habits if not curves]

    group = np.append(regressors.group, [name for name, _ in added])
    return Terms(
        replace(data, X=beside(X, [column for _, column in added]), U=regressors.U),
        group,
        np.array(changing, np.int64),
        sums[: len(curves)],
        np.pad(glm, ((0, 0), (0, len(added)))),
    )
