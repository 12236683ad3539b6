"""How the fits went: convergence, the optima that the starts found, and poor state matches."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.scores import ALL


def _columns(dim: str, kinds: Mapping[str, type], rows: list[tuple[Any, ...]]) -> dict[str, Any]:
    return {
        f"{dim}_{name}": (dim, np.array([row[n] for row in rows], kind))
        for n, (name, kind) in enumerate(kinds.items())
    }


def _model(fits: xr.Dataset) -> str:
    K, tau = fits.sizes["state"], json.loads(fits.attrs["recipe"])["tau"]
    kind = "fixed" if not fits.sizes["input"] else "input-driven" if tau is None else f"τ = {tau:g}"
    return "K = 1" if K == 1 else f"K = {K}, {kind}"


def summarise_fits(pooled: list[xr.Dataset], subjects: list[xr.Dataset]) -> xr.Dataset:
    """Tables along `stage`, `optimum`, `warning` and `mismatch`, of every cross-validated fit.

    A stage is one model, fitted to the cohort or to each subject, on every fold.
    The first of `subjects` is the reported model.
    """
    stages, optima, warnings, mismatches = [], [], [], []
    for scope, datasets in (("pooled", pooled), ("subjects", subjects)):
        for model, fits in {_model(fits): fits for fits in datasets}.items():
            stop, rank = fits["stop"].values, fits["start_optimum"].values
            made = stop != ""
            at_best = (rank[made] == 0).sum(axis=-1)
            stages.append(
                (
                    *(scope, model, made.sum(), (stop[made] != "converged").sum()),
                    fits["gradient_norm"].values[made].max(),
                    *(rank.shape[-1], np.median(at_best), (at_best == 1).sum()),
                )
            )
            texts = fits["warnings"]
            for index in np.argwhere(texts.values != ""):
                one = texts[tuple(index)]
                place = ", ".join(f"{dim} {one[dim].item()}" for dim in texts.dims)
                warnings += [(scope, model, place, text) for text in one.item().splitlines()]
            whole = fits.sel(fold=ALL)
            if scope == "pooled":
                ranks, first, counts = np.unique(whole["start_optimum"], True, return_counts=True)
                values, stops = whole["start_log_likelihood"].values, whole["start_stop"].values
                for n, start, count in zip(ranks, first, counts, strict=True):
                    ends = set(stops[whole["start_optimum"].values == n]) - {"joined"}
                    optima.append((model, n + 1, count, values[start], ", ".join(sorted(ends))))
            else:
                for n, k in np.argwhere(~whole["well_matched"].values):
                    poor = whole.isel(subject=n, state=k)
                    labels = (
                        poor[name].item() for name in ("subject", "state_name", "resemblance")
                    )
                    mismatches.append((model, *labels))
    stage = {"scope": str, "model": str, "fits": int, "unconverged": int, "gradient_norm": float}
    stage |= {"starts": int, "median_at_best": float, "found_once": int}
    optimum = {"model": str, "rank": int, "starts": int, "log_likelihood": float, "stop": str}
    warning = dict.fromkeys(("scope", "model", "place", "text"), str)
    mismatch = {"model": str, "subject": str, "state": str, "resemblance": float}
    return xr.Dataset(
        _columns("stage", stage, stages)
        | _columns("optimum", optimum, optima)
        | _columns("warning", warning, warnings)
        | _columns("mismatch", mismatch, mismatches),
        attrs={"simulated": pooled[0].attrs["simulated"], "reported": _model(subjects[0])},
    )
