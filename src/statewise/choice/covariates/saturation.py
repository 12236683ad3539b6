"""The shape of `transform: saturation`, learned from the values of the series that it reshapes.

    saturation(x) = tanh((x − centre) / width) − (intercept + slope · (x − centre))

The line is the tanh's least-squares fit. Taking it away leaves the overall slope to the weight on x
itself, which so keeps its meaning. The choices play no part.
"""

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import Saturation
from statewise.choice.covariates.scaling import varies
from statewise.support.arrays import Floats

_LEAST_BEND = 1e-3  # of the tanh's variance, left by the line


def with_saturations(design: Design) -> Design:
    """An unscaled `design`, with the shape of each saturation learned and applied."""
    operands = design.recipe.compiled.saturated
    if not operands:
        return design
    series = design.evaluate(list(operands.values())).T
    shapes = {name: _shape(values) for name, values in zip(operands, series, strict=True)}
    return design.computed_by(design.recipe.replaced(saturations=shapes))


def _shape(values: Floats) -> Saturation | None:
    """None where a line fits any such curve, as it does through two levels."""
    if not varies(values):
        return None
    centre = 0.0 if values.min() < 0 < values.max() else float(values.mean())
    x = values - centre
    width = float(np.median(np.abs(x[x != 0])))
    curve = np.tanh(x / width)
    slope = float(np.cov(x, curve, ddof=0)[0, 1] / x.var())
    bend = curve - slope * x
    if bend.var() < _LEAST_BEND * curve.var():
        return None
    return Saturation(centre, width, float(bend.mean()), slope)
