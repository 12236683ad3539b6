"""How the fits went: convergence, the optima that the starts found, and poor state matches."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import count_sessions
from statewise.choice.storage import each_warning
from statewise.validation.convergence import Stage, stages_in, with_stages
from statewise.validation.findings import table_variables
from statewise.validation.folds import ALL

_OPTIMUM = {"model": str, "rank": int, "starts": int, "log_likelihood": float, "stop": str}
_WARNING = dict.fromkeys(("scope", "model", "place", "text"), str)
_MISMATCH = dict.fromkeys(("model", "subject", "state"), str)
_MISMATCH_SCORES = dict.fromkeys(("resemblance", "gain", "occupancy"), float)


def _model(fits: xr.Dataset) -> str:
    K, tau = fits.sizes["state"], json.loads(fits.attrs["recipe"])["tau"]
    if K == 1:
        return "K = 1"
    driven = "input-driven" if tau is None else f"τ = {tau:g}"
    return f"K = {K}, {driven if fits.sizes['input'] else 'fixed'}"


def _optima(model: str, fit: xr.Dataset) -> Iterator[tuple[Any, ...]]:
    """A row for each optimum that the starts of one pooled fit reached, from the best."""
    ranks, values = fit["start_optimum"].values, fit["start_log_likelihood"].values
    for place, rank in enumerate(np.unique(ranks), 1):  # ranks skip optima that only retries found
        starts = np.flatnonzero(ranks == rank)
        stops = set(fit["start_stop"].values[starts]) - {"joined"}
        yield model, place, len(starts), values[starts[0]], ", ".join(sorted(stops)) or "joined"


def _mismatches(model: str, fits: xr.Dataset) -> Iterator[tuple[Any, ...]]:
    """A row for each subject's state that is not well matched to the cohort's."""
    names = "subject", "state_name", "resemblance", "own_gain", "own_occupancy"
    for subject, state in np.argwhere(~fits["well_matched"].values):
        poor = fits.isel(subject=subject, state=state)
        yield model, *(poor[name].item() for name in names)


def summarise_fits(
    pooled: list[xr.Dataset], subjects: list[xr.Dataset], others: Iterable[xr.Dataset] = ()
) -> xr.Dataset:
    """Tables along `stage`, `optimum`, `warning` and `mismatch`, of every cross-validated fit.

    The first of `subjects` is the reported model, whose states are judged. `others` are summaries
    that made fits of their own, and add their stages.
    """
    stages, warnings = [], []
    optima: list[tuple[Any, ...]] = []
    mismatches = list(_mismatches(_model(subjects[0]), subjects[0].sel(fold=ALL)))
    for datasets in (pooled, subjects):
        for model, fits in {_model(fits): fits for fits in datasets}.items():
            stage = Stage.of(model, fits)
            stages.append(stage)
            for place, text in each_warning(fits):
                warnings.append((stage.scope, model, ", ".join(place), text))
            if datasets is pooled:
                optima += _optima(model, fits.sel(fold=ALL))
    record = xr.Dataset(
        table_variables("optimum", _OPTIMUM, optima)
        | table_variables("warning", _WARNING, warnings)
        | table_variables("mismatch", _MISMATCH | _MISMATCH_SCORES, mismatches),
        attrs={"simulated": pooled[0].attrs["simulated"], "reported": _model(subjects[0])},
    )
    if count_sessions(pooled[0]) < pooled[0].sizes["session"]:
        record.attrs["n_blocks"] = pooled[0].sizes["session"]
    return with_stages(record, [*stages, *(stage for one in others for stage in stages_in(one))])
