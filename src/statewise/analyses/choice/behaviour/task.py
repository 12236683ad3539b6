"""The trials themselves: who did how many, the blocks, and what was excluded."""

import numpy as np
import pandas as pd
import xarray as xr

from statewise.analyses.choice.runs import favoured, runs
from statewise.analyses.parts import Part, Unavailable, assemble
from statewise.data.trials import Trials
from statewise.support.arrays import first_rows
from statewise.support.tally import tally
from statewise.validation.intervals import ratio


def sessions(trials: Trials) -> Part:
    variables = {
        "session_subject": ("session", trials.sessions["subject"].to_numpy(str)),
        "n_trials": ("session", trials.lengths),
    }
    about = {"n_no_response": int(trials.missed.sum()), "miss": trials.miss or ""}
    if trials.forced is not None:
        about["n_forced"] = int((trials.forced & ~np.isnan(trials.choice)).sum())
        if trials.miss:  # a forced trial is not fitted, even if it is missed
            about["n_no_response"] = int((trials.missed & ~trials.forced).sum())
    return xr.Dataset(variables, {"choice": list(trials.choices)}, about), []


def exclusions(trials: Trials) -> Part:
    """By subject and reason. A session counts if any of its trials was dropped."""
    groups = trials.excluded.groupby(["subject", "reason"], sort=False)["n_trials"]
    table = pd.DataFrame({"sessions": groups.size(), "trials": groups.sum()}).reset_index()
    kinds = {"subject": str, "reason": str, "sessions": np.int64, "trials": np.int64}
    variables = {f"excluded_{c}": ("exclusion", table[c].to_numpy(k)) for c, k in kinds.items()}
    return xr.Dataset(variables), []


def block_structure(trials: Trials) -> Part:
    """The blocks of the median session of those that have any, and what each kind rewards."""
    block, n = favoured(trials.block), len(trials.choices)
    firsts, lengths = first_rows(trials.lengths), trials.lengths
    among = np.flatnonzero(np.maximum.reduceat(block, firsts) >= 0)
    session = among[np.argsort(lengths[among], kind="stable")[len(among) // 2]]
    own = block[firsts[session] :][: lengths[session]]
    summary = xr.Dataset({"example_block": ("step", np.where(own < 0, np.nan, own))})
    if trials.answer is not None and (known := ~np.isnan(trials.answer)).any():
        counts = tally((block[known] + 1, trials.answer[known]), (n + 1, n))
        shares = ratio(counts, counts.sum(axis=1, keepdims=True))
        summary["example_rewarded"] = ("step", "choice"), shares[own + 1]
    return summary, []


def block_lengths(trials: Trials) -> Part:
    """Of the biased blocks that the end of a session does not cut short."""
    block = favoured(trials.block)
    starts, sizes = runs(block, trials.lengths)
    whole = (block[starts] >= 0) & ~np.isin(starts + sizes, trials.lengths.cumsum())
    if not whole.any():
        raise Unavailable("every biased block lasts until its session ends")
    return xr.Dataset({"block_length": ("block", sizes[whole], {"units": "trials"})}), []


def summarise_task(trials: Trials) -> xr.Dataset:
    parts = sessions, exclusions, block_structure, block_lengths
    return assemble(parts, trials, trials.simulated)
