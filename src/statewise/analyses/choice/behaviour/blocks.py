"""How the states follow the task's blocks."""

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.runs import favoured, runs
from statewise.analyses.parts import Part, Unavailable
from statewise.support.arrays import Bools, Ints
from statewise.support.tally import tally
from statewise.validation.intervals import quantile_interval, ratio, share_interval


def occupancy(cohort: CohortStates) -> Part:
    """The share of trials in each most probable state: of all trials, and in each kind of block."""
    K, choices = cohort.need_states(), cohort.pooled.choices_
    block = np.full(len(cohort.state), np.nan) if cohort.block is None else cohort.block
    shape = cohort.samples.count, len(choices) + 1, K
    counts = tally((cohort.sample, np.nan_to_num(block + 1), cohort.state), shape)
    counts[:, 0] = counts.sum(axis=1)
    seen = np.flatnonzero(counts.sum(axis=(0, 2)))
    counts = counts[:, seen]
    shares = share_interval(counts, counts.sum(axis=2, keepdims=True))
    kinds = np.array(["All trials", *(f"Blocks for {choice}" for choice in choices)])[seen]
    own = ratio(counts, counts.sum(axis=2, keepdims=True))
    about = {"of": "subjects" if cohort.samples.are_subjects else "sessions"}
    variables = {
        "occupancy": (("estimate", "trials", "state"), shares),
        "sample_occupancy": (("sample", "trials", "state"), own, about),
    }
    return xr.Dataset(variables, {"trials": kinds}), []


def first_switches(block: Ints, matched: Bools, lengths: Ints) -> tuple[Ints, Ints]:
    """The first row of each biased block that begins unmatched, and the trials until it is matched.

    The wait is −1 for a block that ends first.
    """
    starts, sizes = runs(block, lengths)
    keep = (block[starts] >= 0) & ~matched[starts]
    starts, sizes = starts[keep], sizes[keep]
    rows = np.append(np.flatnonzero(matched), len(matched))
    waits = rows[np.searchsorted(rows, starts)] - starts
    return starts, np.where(waits < sizes, waits, -1)


def block_matching(cohort: CohortStates) -> Part:
    """A state matches a block if both favour the same choice."""
    cohort.need_states()
    block = favoured(cohort.block)
    if len(set(cohort.side) - {-1}) < 2:
        raise Unavailable("no two states favour different choices")
    matched = (block >= 0) & (cohort.side[cohort.state] == block)
    hits, trials = np.bincount(cohort.sample, matched), np.bincount(cohort.sample, block >= 0)
    starts, waits = first_switches(block, matched, cohort.design.data.lengths)
    reached = waits >= 0
    median = quantile_interval(waits[reached], cohort.sample[starts[reached]])
    about = {"median": median[0], "never": int((~reached).sum()), "blocks": len(waits)}
    counts = np.bincount(waits[reached], minlength=2)
    summary = xr.Dataset(
        {"first_switch": ("wait", counts, about), "side": ("state", cohort.side)},
        {"wait": np.arange(len(counts))},
    )
    share_means = "The share of biased blocks' trials in a state on the block's side"
    median_means = (
        "Trials from a block's start to a state on its side, in blocks that begin in another "
        "and reach one"
    )
    return summary, [
        cohort.finding("matching_occupancy", share_means, share_interval(hits, trials)),
        cohort.finding("first_switch_median", median_means, median),
    ]
