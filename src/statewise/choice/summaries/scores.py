"""Held-out scores with the paper's intervals, which resample the folds."""

from typing import NamedTuple

import xarray as xr

from statewise.choice.summaries.intervals import over_folds
from statewise.choice.summaries.parts import Part, Unavailable, assemble


class Scores(NamedTuple):
    """What `statewise.choice.selection` made; `priors` only if σ was searched."""

    selection: xr.Dataset
    subjects: xr.Dataset
    priors: xr.Dataset | None = None
    seed: int = 0


def state_scores(scores: Scores) -> Part:
    """At the reported τ, with 68% intervals."""
    grid = scores.selection
    by_fold = grid["fold_bits"].isel(tau=grid.indexes["tau"].get_loc(grid.attrs["tau"]), drop=True)
    variables = {"bits": over_folds(by_fold, grid, scores.seed, 0.68)}
    if grid.attrs["has_inputs"]:
        variables["bits_fixed"] = over_folds(grid["fold_bits_fixed"], grid, scores.seed, 0.68)
    return xr.Dataset(variables), []


def tau_scores(scores: Scores) -> Part:
    """With 95% intervals. That of the gain over fixed transitions is paired by fold."""
    grid = scores.selection
    if grid["tau"].isnull().all():
        raise Unavailable("no transition input uses τ")
    if grid.sizes["n_states"] == 1:
        raise Unavailable("only one state was fitted")
    gain = grid["fold_bits"] - grid["fold_bits_fixed"]
    variables = {
        "bits_by_tau": over_folds(grid["fold_bits"], grid, scores.seed, 0.95),
        "gain_by_tau": over_folds(gain, grid, scores.seed, 0.95),
    }
    return xr.Dataset(variables), []


def subject_scores(scores: Scores) -> Part:
    if scores.subjects["bits"].isnull().all():
        raise Unavailable("no subject has a second session to be scored on")
    return xr.Dataset({"subject_bits": scores.subjects["bits"]}), []


def prior_scores(scores: Scores) -> Part:
    """Each σ's score less the best one's, with 95% intervals paired by fold."""
    if (search := scores.priors) is None:
        raise Unavailable("the study sets no `prior_sds`")
    if search["bits"].isnull().all():
        raise Unavailable("no subject has a second session to be scored on")
    best = search["fold_bits"].sel(prior_sd=search["bits"].idxmax(), drop=True)
    loss = over_folds(search["fold_bits"] - best, search, scores.seed, 0.95)
    return xr.Dataset({"prior_bits_less_best": loss}), []


def summarise_scores(scores: Scores) -> xr.Dataset:
    summary = assemble((state_scores, tau_scores, subject_scores, prior_scores), scores)
    return summary.assign_attrs({k: scores.selection.attrs[k] for k in ("simulated", "tau")})
