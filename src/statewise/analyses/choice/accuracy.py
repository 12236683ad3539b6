"""Which choices count as correct."""

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.support.arrays import Bools, Floats

ACCURACY, REWARDED = "Accuracy", "Share of choices rewarded"


def responses(design: Design) -> Bools:
    """(trial,): whether the subject responded freely. A miss did not, even as a fitted choice."""
    return design.data.y < len(design.recipe.responses)


def successes(design: Design) -> dict[str, Floats]:
    """(trial,) 0 or 1, and NaN where a trial does not count, under the name of their mean.

    It is empty if the table says neither what was right nor what was rewarded.
    """
    data, responded = design.data, responses(design)
    if (answered := responded & ~np.isnan(design.answer)).any():
        return {ACCURACY: np.where(answered, data.y == design.answer, np.nan)}
    if (judged := responded & ~np.isnan(design.outcome)).any():
        name = ACCURACY if design.recipe.current_stimulus else REWARDED
        return {name: np.where(judged, design.outcome > 0, np.nan)}
    return {}
