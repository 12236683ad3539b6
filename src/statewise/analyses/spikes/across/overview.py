"""The little of each recording that the summary across them needs."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.io.recordings.reading import Reading
from statewise.spikes.contest.contenders import STATES
from statewise.support.arrays import Bools, Floats
from statewise.validation.findings import findings_in, warnings_in


def _picked_elsewhere(bits: Floats) -> float:
    """The total of (block, contender) `bits`, if each block takes the best on the other blocks."""
    best = (bits.sum(axis=0) - bits).argmax(axis=1)
    return float(bits[np.arange(len(bits)), best].sum())


def gain_bounds(bits: Floats, has_states: Bools, seconds: float) -> tuple[float, float]:
    """The states' gain over their rival in bits/s, without their luck and without the rival's.

    Each side's best is picked by its (block, contender) `bits`, which flatters it a little. Over
    many recordings that bias would add up while the noise averages out. A side whose best is
    picked on other blocks than it is scored on is not flattered.
    """
    states, rivals = bits[:, has_states], bits[:, ~has_states]
    least = _picked_elsewhere(states) - rivals.sum(axis=0).max()
    most = states.sum(axis=0).max() - _picked_elsewhere(rivals)
    return least / seconds, most / seconds


def overview(
    reading: Reading, scores: xr.Dataset, summaries: Mapping[str, xr.Dataset], warnings: list[str]
) -> xr.Dataset:
    """All of a recording's findings and warnings, from its `score_folds` and its summaries."""
    verdict, states = summaries["spike_verdict"], summaries["spike_states"]
    bits = scores["contender_bits"].sum("fold").transpose("block", "contender").values
    has_states = scores["kind"].isin(STATES).values
    least, most = gain_bounds(bits, has_states, float(scores["block_seconds"].sum()))
    if not verdict.attrs["states_are_shared"]:  # their lead is then no evidence
        least = min(least, 0)
    best, rival = verdict["contender"].values[verdict["finalists"].values]
    described = {"verdict": verdict.attrs["verdict"], "best": str(best), "rival": str(rival)}
    variables = {"gain_bounds": ("end", [least, most]), "n_units": states.sizes["neuron"]}
    summary = as_summary(
        xr.Dataset(variables, attrs=described),
        verdict.attrs["simulated"],
        [finding for one in summaries.values() for finding in findings_in(one)],
        warnings=[text for one in summaries.values() for text in warnings_in(one)] + warnings,
    )
    return reading.attached_to(summary)
