"""Held-out scores in bits a trial, and comparisons between them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from statewise.parallel import seeded

ALL = "all"  # the label of the fit to every session; fold "1" leaves out the sessions of fold 1


def bits(gain: xr.DataArray, scores: xr.Dataset, by: str | None = None) -> xr.DataArray:
    """A `gain` in nats for each session as bits a trial, over the sessions that have one.

    `by` names a label of the sessions to group them by, such as "session_fold".
    """
    sums = xr.Dataset({"gain": gain.fillna(0), "n": scores["n_responses"] * gain.notnull()})
    sums = sums.sum("session") if by is None else sums.groupby(scores[by]).sum("session")
    return sums["gain"] / (sums["n"].where(sums["n"] > 0) * math.log(2))


def heldout_bits(scores: xr.Dataset, by: str | None = None) -> xr.DataArray:
    """(LL − LL₀) / (n ln 2), where LL₀ is the coin's."""
    return bits(scores["heldout"] - scores["coin"], scores, by)


def bits_interval(
    gain: xr.DataArray, scores: xr.Dataset, seed: int = 0, n_draws: int = 2_000
) -> tuple[float, float, float]:
    """`bits` of one gain, and its 95% bootstrap interval over sessions.

    The gain of one model over another is paired, as both are scored on the same sessions.
    """
    scored = gain.notnull().values
    nats, counts = gain.values[scored], scores["n_responses"].values[scored] * math.log(2)
    if not counts.sum():
        return math.nan, math.nan, math.nan
    rng = seeded(seed, "bootstrap")
    draws = (rng.integers(len(nats), size=len(nats)) for _ in range(n_draws))
    low, high = np.quantile(
        [nats[d].sum() / max(counts[d].sum(), 1) for d in draws], [0.025, 0.975]
    )
    return float(nats.sum() / counts.sum()), float(low), float(high)


def score_grid(
    fits: Mapping[tuple[Any, ...], xr.Dataset], axes: Mapping[str, Sequence[Any]]
) -> xr.Dataset:
    """The scores of cross-validated fits, keyed by their labels on `axes`, as one dataset."""
    first = next(iter(fits.values()))
    shape = [len(labels) for labels in axes.values()]
    heldout = np.full((*shape, first.sizes["session"]), np.nan)
    trained = np.full(shape, np.nan)
    for key, one in fits.items():
        place = tuple(list(a).index(label) for a, label in zip(axes.values(), key, strict=True))
        heldout[place] = one["heldout"]
        if one["log_likelihood"].dims == ("fold",):
            trained[place] = one["log_likelihood"].sel(fold=ALL)
    shared = first[[name for name in first.data_vars if first[name].dims == ("session",)]]
    return (
        shared.assign_coords({dim: list(labels) for dim, labels in axes.items()})
        .assign(
            heldout=((*axes, "session"), heldout, {"units": "nats"}),
            log_likelihood=(tuple(axes), trained, {"units": "nats"}),
        )
        .drop_attrs(deep=False)
        .assign_attrs(simulated=first.attrs["simulated"])
    )


def preferred_states(heldout: xr.DataArray) -> int:
    """The fewest states that the best model does not beat in a paired t-test at 5%.

    `heldout` is (n_states, session). The highest score alone would often add a state to noise.
    """
    best = heldout.isel(n_states=heldout.sum("session").argmax("n_states"))
    gaps = best - heldout
    error = gaps.std("session", ddof=1) * math.sqrt(heldout.sizes["session"])
    return int(
        heldout["n_states"][
            gaps.sum("session") <= stdtrit(heldout.sizes["session"] - 1, 0.975) * error
        ].min()
    )
