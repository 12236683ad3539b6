"""Held-out scores with their 95% intervals."""

from typing import NamedTuple

import xarray as xr

from statewise.analyses.parts import Part, Unavailable, assemble
from statewise.choice.cohort.scores import bits_interval


class Scores(NamedTuple):
    """What `statewise.analyses.choice.selection.summary` made; `priors` only if σ was searched."""

    selection: xr.Dataset
    subjects: xr.Dataset
    priors: xr.Dataset | None = None


def state_scores(scores: Scores) -> Part:
    """At the reported τ."""
    grid = scores.selection
    heldout = grid["heldout"].isel(tau=grid.indexes["tau"].get_loc(grid.attrs["tau"]), drop=True)
    variables = {"bits": bits_interval(heldout - grid["coin"], grid)}
    if grid.attrs["has_inputs"]:
        variables["bits_fixed"] = bits_interval(grid["heldout_fixed"] - grid["coin"], grid)
    return xr.Dataset(variables), []


def tau_scores(scores: Scores) -> Part:
    """For each τ: the score, and its paired gain over fixed transitions."""
    grid = scores.selection
    if grid["tau"].isnull().all():
        raise Unavailable("no transition input uses τ")
    if grid.sizes["n_states"] == 1:
        raise Unavailable("only one state was fitted")
    variables = {
        "bits_by_tau": bits_interval(grid["heldout"] - grid["coin"], grid),
        "gain_by_tau": bits_interval(grid["heldout"] - grid["heldout_fixed"], grid),
    }
    return xr.Dataset(variables), []


def subject_scores(scores: Scores) -> Part:
    if scores.subjects["bits"].isnull().all():
        raise Unavailable("no subject has a second session to be scored on")
    return xr.Dataset({"subject_bits": scores.subjects["bits"]}), []


def prior_scores(scores: Scores) -> Part:
    """Each σ's score less the best one's."""
    if (search := scores.priors) is None:
        raise Unavailable("the study sets no `prior_sds`")
    if search["bits"].isnull().all():
        raise Unavailable("no subject has a second session to be scored on")
    best = search["heldout"].sel(prior_sd=search["bits"].idxmax(), drop=True)
    loss = bits_interval(search["heldout"] - best, search)
    return xr.Dataset({"prior_bits_less_best": loss}), []


def summarise_scores(scores: Scores) -> xr.Dataset:
    parts, chosen = (state_scores, tau_scores, subject_scores, prior_scores), scores.selection.attrs
    return assemble(parts, scores, chosen["simulated"]).assign_attrs(tau=chosen["tau"])
