"""The units in which covariates enter the model: see `Covariate.scale`."""

from dataclasses import replace

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import PARTS, Recipe
from statewise.support.arrays import Floats

_SUITABLE_REACH = 0.5, 20.0  # for the prior on a weight
_FAR = 5  # standard deviations from 0


def varies(values: Floats) -> bool:
    """By more than rounding, which a filter adds even to a constant."""
    low, high = values.min(), values.max()
    return bool(high - low > 1e-12 * max(high, -low))


def scaled(design: Design) -> Design:
    """An unscaled `design` with its scaling learned and applied. Its arrays are overwritten."""
    factors = {part: _factor_scaling(design, part) for part in PARTS}
    centres = {
        part: {name: pairs[:, 0].tolist() for name, pairs in own.items() if pairs[:, 0].any()}
        for part, own in factors.items()
    }
    if any(centres.values()):
        design = design.computed_by(design.recipe.replaced(factor_centres=centres))
    scaling: dict[str, list[tuple[float, float]]] = {part: [] for part in PARTS}
    for part in PARTS:
        matrix = getattr(design.data, part)
        columns = np.ascontiguousarray(matrix.T)
        has_constant = _has_constant(matrix)
        for n, (name, covariate, _) in enumerate(design.recipe.compiled.columns[part]):
            centred = part == "U" or (part == "Z" and n > 0)
            centre, scale = _scaling(columns[n], covariate.scale, centred, has_constant)
            if name in factors[part]:
                inherited = float(factors[part][name][:, 1].prod())
                low, high = np.square(_SUITABLE_REACH)
                if low <= np.abs(columns[n] - centre).max() / inherited <= high:
                    scale = inherited
            scaling[part].append((centre, scale))
        centre, scale = np.reshape(scaling[part], (-1, 2)).T
        matrix -= centre
        matrix /= scale
    return replace(design, recipe=design.recipe.replaced(scaling=scaling))


def _has_constant(matrix: Floats) -> bool:
    # The first rows settle it for most columns.
    return any(c[0] and not varies(c[:100]) and not varies(c) for c in matrix.T)


def _scaling(values: Floats, scale: str, centred: bool, has_constant: bool) -> tuple[float, float]:
    """The centre and the scale."""
    if not varies(values):
        return float(values[0]) if centred else 0.0, 1.0
    mean, sd = float(values.mean()), float(values.std())
    far_from_zero = scale != "none" and has_constant and abs(mean) > _FAR * sd
    centre = mean if centred or scale == "standard" or far_from_zero else 0.0
    low, high = _SUITABLE_REACH
    suits = low <= max(values.max() - centre, centre - values.min()) <= high
    return centre, 1.0 if scale == "none" or (scale == "auto" and suits) else sd


def _factor_scaling(design: Design, part: str) -> dict[str, Floats]:
    """For each product among the columns of `part`: (factor, 2), its factors' centres and scales.

    An interaction's weight can be set beside its factors' own only if it is in their units.
    """
    found, names = {}, design.recipe.names(part)
    for name, factors in design.recipe.compiled.factors[part].items():
        if all(covariate.role and covariate.scale == "auto" for _, covariate, _ in factors):
            continue  # ±1, and so in any units
        pairs, series = [], design.evaluate([term for _, _, term in factors]).T
        for (factor, covariate, _), values in zip(factors, series, strict=True):
            is_input = factor in names
            has_constant = is_input and _has_constant(getattr(design.data, part))
            centre, scale = _scaling(
                values, covariate.scale, is_input and part != "X", has_constant
            )
            # Transition inputs are all centred, which says nothing of where a factor's zero is.
            moved = covariate.scale != "none" and abs(centre) > _FAR * values.std() > 0
            pairs.append((centre if moved or covariate.scale == "standard" else 0.0, scale))
        found[name] = np.array(pairs)
    return found


def describe_units(recipe: Recipe, part: str) -> str:
    """A sentence that says what a weight on each column of X, U or Z is for."""
    exceptions = []
    for name, (centre, scale) in zip(recipe.names(part), recipe.scaling[part], strict=True):
        origin = f", counted from {centre:.4g}" if centre and part == "X" else ""
        if name in recipe.factor_centres.get(part, {}):
            origin += ", a product of centred factors"
        if scale != 1 or origin:
            exceptions.append(f"per {scale:.3g} of {name}{origin}")
    if not exceptions:
        return "Weights are in logits per unit of each covariate."
    return f"Weights are in logits {'; '.join(exceptions)}; and per unit of any other covariate."
