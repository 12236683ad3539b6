"""Held-out scores in bits a trial, and comparisons between them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from statewise.validation.findings import Finding, SignificanceTest
from statewise.validation.folds import ALL
from statewise.validation.intervals import (
    ESTIMATES,
    Samples,
    effective_count,
    mean_interval,
    p_value,
)
from statewise.validation.selection import fewest_states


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


def bits_interval(gain: xr.DataArray, scores: xr.Dataset) -> xr.DataArray:
    """(estimate, …): `bits` of a (session, …) `gain`, with its 95% interval.

    The gain of one model over another is paired, as both are scored on the same sessions.
    """
    gain, samples = gain.transpose("session", ...), Samples.from_subjects(scores["session_subject"])
    counts = gain.notnull() * scores["n_responses"] * math.log(2)
    values = mean_interval(samples.sums(gain.fillna(0)), samples.sums(counts))
    first = gain.isel(session=0, drop=True)
    about = {"units": "bits a trial", "samples": samples.description}
    labels = {"estimate": ESTIMATES, **first.coords}
    return xr.DataArray(values, labels, ("estimate", *first.dims), attrs=about)


def gain_finding(name: str, meaning: str, gain: xr.DataArray, scores: xr.Dataset) -> Finding:
    """The finding for a held-out `gain` (session,) in nats."""
    interval = bits_interval(gain, scores)
    meaning += f", in bits a trial, with a 95% interval {interval.attrs['samples']}"
    return Finding(name, meaning, *interval.values.tolist())


def gain_test(family: str, gain: Finding, scores: xr.Dataset) -> SignificanceTest:
    """The test that agrees with the interval of a `gain_finding`. It is alone in its `family`."""
    sizes = Samples.from_subjects(scores["session_subject"]).sums(scores["n_responses"])
    p = p_value(gain.value, gain.high, effective_count(sizes))
    measure = "Held-out gain (bits/trial)"
    return SignificanceTest(family, measure, gain.value, p, p, gain.low, gain.high)


def score_grid(
    fits: Mapping[tuple[Any, ...], xr.Dataset], axes: Mapping[str, Sequence[Any]]
) -> xr.Dataset:
    """The scores of cross-validated fits, keyed by their labels on `axes`, as one dataset."""
    first = next(iter(fits.values()))
    shape = [len(labels) for labels in axes.values()]
    heldout, predicted = np.full((2, *shape, first.sizes["session"]), np.nan)
    trained = np.full(shape, np.nan)
    for key, one in fits.items():
        place = tuple(list(a).index(label) for a, label in zip(axes.values(), key, strict=True))
        heldout[place], predicted[place] = one["heldout"], one.get("n_predicted", np.nan)
        if one["log_likelihood"].dims == ("fold",):
            trained[place] = one["log_likelihood"].sel(fold=ALL)
    shared = first[[name for name in first.data_vars if first[name].dims == ("session",)]]
    return (
        shared.assign_coords({dim: list(labels) for dim, labels in axes.items()})
        .assign(
            heldout=((*axes, "session"), heldout, {"units": "nats"}),
            n_predicted=((*axes, "session"), predicted),
            log_likelihood=(tuple(axes), trained, {"units": "nats"}),
        )
        .drop_attrs(deep=False)
        .assign_attrs(simulated=first.attrs["simulated"])
    )


def preferred_states(heldout: xr.DataArray, scores: xr.Dataset) -> int:
    """`fewest_states` for `heldout` (n_states, session), with the subjects as the samples."""
    samples = Samples.from_subjects(scores["session_subject"])
    sums = samples.sums(heldout.transpose("session", "n_states"))
    return fewest_states(heldout["n_states"].values, sums, samples.sums(scores["n_responses"]))
