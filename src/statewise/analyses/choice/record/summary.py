"""How the fits went: convergence, the optima that the starts found, and poor state matches."""

import json
from collections.abc import Iterable

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import count_sessions
from statewise.choice.cohort.scores import ALL
from statewise.choice.cohort.stored_warnings import each_warning
from statewise.validation.convergence import Stage, columns, stages_in, with_stages


def _model(fits: xr.Dataset) -> str:
    K, tau = fits.sizes["state"], json.loads(fits.attrs["recipe"])["tau"]
    kind = "fixed" if not fits.sizes["input"] else "input-driven" if tau is None else f"τ = {tau:g}"
    return "K = 1" if K == 1 else f"K = {K}, {kind}"


def summarise_fits(
    pooled: list[xr.Dataset], subjects: list[xr.Dataset], others: Iterable[xr.Dataset] = ()
) -> xr.Dataset:
    """Tables along `stage`, `optimum`, `warning` and `mismatch`, of every cross-validated fit.

    The first of `subjects` is the reported model. `others` are summaries that made fits of their
    own, and add their stages.
    """
    stages, optima, warnings, mismatches = [], [], [], []
    for datasets in (pooled, subjects):
        for model, fits in {_model(fits): fits for fits in datasets}.items():
            stages.append(stage := Stage.of(model, fits))
            for place, text in each_warning(fits):
                warnings.append((stage.scope, model, ", ".join(place), text))
            whole = fits.sel(fold=ALL)
            if datasets is pooled:
                ranks, first, counts = np.unique(whole["start_optimum"], True, return_counts=True)
                values, stops = whole["start_log_likelihood"].values, whole["start_stop"].values
                for n, start, count in zip(ranks, first, counts, strict=True):
                    ends = set(stops[whole["start_optimum"].values == n]) - {"joined"}
                    optima.append((model, n + 1, count, values[start], ", ".join(sorted(ends))))
            else:
                for n, k in np.argwhere(~whole["well_matched"].values):
                    poor = whole.isel(subject=n, state=k)
                    labels = (
                        poor[name].item()
                        for name in (
                            "subject",
                            "state_name",
                            "resemblance",
                            "own_gain",
                            "own_occupancy",
                        )
                    )
                    mismatches.append((model, *labels))
    optimum = {"model": str, "rank": int, "starts": int, "log_likelihood": float, "stop": str}
    warning = dict.fromkeys(("scope", "model", "place", "text"), str)
    mismatch = {
        "model": str,
        "subject": str,
        "state": str,
        "resemblance": float,
        "gain": float,
        "occupancy": float,
    }
    record = xr.Dataset(
        columns("optimum", optimum, optima)
        | columns("warning", warning, warnings)
        | columns("mismatch", mismatch, mismatches),
        attrs={"simulated": pooled[0].attrs["simulated"], "reported": _model(subjects[0])},
    )
    if count_sessions(pooled[0]) < pooled[0].sizes["session"]:
        record.attrs["n_blocks"] = pooled[0].sizes["session"]
    return with_stages(record, [*stages, *(stage for one in others for stage in stages_in(one))])
