"""What does each part of the fitting method do for the fit?"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import NON_FINITE
from statewise.validation.findings import Finding

IMPLAUSIBLE_WEIGHT = 10.0  # for each SD of a regressor: the paper's line


def summarise(design: SpikeDesign, ablations: Sequence[xr.Dataset]) -> xr.Dataset:
    """Each variant of `run_ablations`: its trace, and the distribution of its weights' sizes."""
    runs = xr.concat(ablations, "variant", join="outer").drop_attrs()
    sizes = np.abs(runs["weights"].values)
    edges = np.linspace(-8, 4, 97)
    logs = np.clip(np.log10(sizes + 1e-8), edges[0], edges[-1])
    counts = [np.histogram(row[np.isfinite(row)], edges)[0] for row in logs]
    last = runs["trace"].sel(quantity="nonfinite_share", drop=True).count("iteration") - 1
    final = runs["trace"].isel(iteration=last).drop_vars("iteration")
    density = np.array(counts) / max(sizes.shape[1], 1) / (edges[1] - edges[0])
    summary = runs.drop_vars("weights").assign(
        density=(("variant", "log_weight"), density),
        largest_weight=("variant", np.where(np.isfinite(sizes), sizes, 0).max(axis=1, initial=0)),
        n_implausible=("variant", (sizes > IMPLAUSIBLE_WEIGHT).sum(axis=1)),
        iterations=last,
        final=final,
    )
    summary = summary.assign_coords(log_weight=(edges[1:] + edges[:-1]) / 2)
    failed = int((summary["stop_reason"] == NON_FINITE).sum())
    meaning = "Variants of the fitting method that ended with non-finite weights"
    return as_summary(summary, design.simulated, [Finding("failed_ablations", meaning, failed)])
