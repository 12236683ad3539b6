"""Grouped sums, and the bootstraps that give the figures their intervals."""

import numpy as np
import xarray as xr

from statewise.arrays import Array, Floats, Ints
from statewise.parallel import seeded

N_DRAWS = 5_000
ESTIMATES = ["value", "low", "high"]  # the labels of the dimension `estimate`
OVER_SUBJECTS = "95% bootstrap over subjects"


def tally(labels: tuple[Array, ...], shape: tuple[int, ...], values: Array | None = None) -> Floats:
    """The sum of `values`, or else the count, for each combination of `labels`."""
    cells = np.ravel_multi_index(tuple(label.astype(np.int64) for label in labels), shape)
    return np.bincount(cells, values, np.prod(shape)).reshape(shape).astype(float)


def ratio(top: Array, bottom: Array) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def resamples(n_units: int, seed: int) -> Floats:
    """(1 + draw, unit): how often each unit is drawn. The first row is the data themselves."""
    drawn = seeded(seed, "resample").multinomial(n_units, np.ones(n_units) / n_units, N_DRAWS)
    return np.vstack([np.ones(n_units), drawn])


def estimate(statistic: Floats, level: float = 0.95) -> Floats:
    """(estimate, …) from a statistic of each row of `resamples`: its value, and its percentiles."""
    draws = statistic[1:].reshape(len(statistic) - 1, -1)
    limits = np.full((2, draws.shape[1]), np.nan)
    if (usable := ~np.isnan(draws).all(axis=0)).any():
        limits[:, usable] = np.nanquantile(draws[:, usable], [0.5 - level / 2, 0.5 + level / 2], 0)
    return np.concatenate([statistic[:1], limits.reshape(2, *statistic.shape[1:])])


def _over_units(statistic: Floats, n_units: int, level: float = 0.95) -> Floats:
    """One unit is the same in every draw, which is no evidence of precision."""
    result = estimate(statistic, level)
    if n_units < 2:
        result[1:] = np.nan
    return result


def pooled_mean(sums: Array, counts: Array, seed: int, level: float = 0.95) -> Floats:
    """(estimate, …): Σ sums / Σ counts over the first axis, whose units are resampled."""
    weights = resamples(len(sums), seed)
    top, bottom = (np.tensordot(weights, a, 1) for a in np.broadcast_arrays(sums, counts))
    return _over_units(ratio(top, bottom), len(sums), level)


def pooled_median(values: Array, unit: Ints, seed: int) -> Floats:
    """(estimate,): the median of all `values`, resampling the units that they belong to."""
    if not len(values):
        return np.full(3, np.nan)
    (levels, level), (units, unit) = (np.unique(a, return_inverse=True) for a in (values, unit))
    counts = tally((unit, level), (len(units), len(levels)))
    below = resamples(len(units), seed) @ counts.cumsum(axis=1)
    half = below[:, -1:] / 2
    middles = levels[(below >= half).argmax(axis=1)], levels[(below > half).argmax(axis=1)]
    return _over_units(np.mean(middles, axis=0), len(units))


def quantile_draws(values: Floats, share: float, rng: np.random.Generator) -> Floats:
    """(1 + draw,): a quantile of `values`, and of resamples of them.

    The r-th smallest of n uniform draws is Beta(r, n − r + 1), so no resample need be made.
    """
    n = len(values)
    rank = max(int(np.ceil(share * n)), 1)
    places = np.minimum(rng.beta(rank, n - rank + 1, N_DRAWS) * n, n - 1).astype(int)
    return np.asarray(np.sort(values)[np.append(rank - 1, places)])


def wilson(successes: Floats, counts: Floats) -> Floats:
    """(estimate, …): a share, with Wilson's 95% interval."""
    z2 = 1.959964**2
    share = ratio(successes, counts)
    centre = (successes + z2 / 2) / (counts + z2)
    half = np.sqrt(z2 * (counts * share * (1 - share) + z2 / 4)) / (counts + z2)
    return np.array([share, np.minimum(centre - half, share), np.maximum(centre + half, share)])


def over_folds(
    fold_bits: xr.DataArray, scores: xr.Dataset, seed: int, level: float
) -> xr.DataArray:
    """(estimate, …): the score of all held-out trials, with an interval from resampling folds."""
    by_fold = fold_bits.transpose("fold", ...)
    first = by_fold.isel(fold=0, drop=True)
    known = scores["heldout"].notnull()
    scored = scores["n_responses"] * known.any([dim for dim in known.dims if dim != "session"])
    trials = scored.groupby(scores["session_fold"]).sum().values
    counts = trials.reshape(-1, *[1] * first.ndim) * by_fold.notnull().values
    values = pooled_mean(by_fold.fillna(0).values * counts, counts, seed, level)
    dims, labels = ("estimate", *first.dims), {"estimate": ESTIMATES, **first.coords}
    return xr.DataArray(values, labels, dims, attrs={"units": "bits a trial", "level": level})
