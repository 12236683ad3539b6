"""The stimulus that psychometric curves are drawn against, and its levels."""

import numpy as np

from statewise.choice.covariates.recipe import Recipe
from statewise.support.arrays import Floats, Ints

_MOST_LEVELS = 15
_BINS = 11


def stimulus_column(recipe: Recipe) -> int:
    """Its column of X; the first, if it has one for each category."""
    return next(iter(recipe.stimulus), 0)


def stimulus_levels(values: Floats) -> tuple[Floats, Ints]:
    """The levels, and each trial's. Many distinct values go in bins of about equal counts."""
    values = values.round(12 - int(np.log10(np.abs(values).max() or 1)))  # undo scaling's rounding
    edges = np.unique(values)[1:]
    if len(edges) >= _MOST_LEVELS:
        edges = np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower")
        edges = np.unique(np.append(edges, np.nextafter(edges[edges == values.min()], np.inf)))
    level = np.searchsorted(edges, values, side="right")
    level = np.cumsum(np.bincount(level) > 0)[level] - 1
    return np.bincount(level, values) / np.bincount(level), level
