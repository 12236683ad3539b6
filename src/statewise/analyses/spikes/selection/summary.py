"""How many states do the spikes support?"""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.comparisons import (
    between_states,
    gather_folds,
    unconverged,
    weight_correlation,
)
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.validation.findings import Finding


def summarise(
    design: SpikeDesign, models: Sequence[SpikeGLMHMM], folds: Sequence[xr.Dataset]
) -> xr.Dataset:
    """State counts by held-out score, AIC and BIC. `models` are in rising order."""
    scores = gather_folds(folds).drop_dims(["block", "contender"])
    fit = np.array([model.trace_[-1, 0] for model in models])
    size = np.array([model.n_parameters_ for model in models])
    traces = list(zip_longest(*(model.trace_[:, 0] for model in models), fillvalue=np.nan))
    alike = [between_states(weight_correlation(model.weights_[..., 1:])) for model in models]
    summary = scores.assign(
        pooled_bits_per_s=scores["bits"].sum("fold") / scores["seconds"].sum("fold"),
        log_likelihood=("n_states", fit),
        aic=("n_states", 2 * size - 2 * fit),
        bic=("n_states", size * np.log(design.scored.sum()) - 2 * fit),
        trace=(("n_states", "iteration"), np.transpose(traces)),
        kernel_correlation=("n_states", alike),
    )
    warnings = [message for model in models for message in model.warnings_]
    warnings += unconverged(scores, "that compare state counts")
    choices = {
        "heldout": ("the best held-out score", summary["pooled_bits_per_s"].idxmax()),
        "aic": ("the lowest AIC", summary["aic"].idxmin()),
        "bic": ("the lowest BIC", summary["bic"].idxmin()),
    }
    findings = [
        Finding(f"spike_states_by_{name}", f"Of the state counts tried, that with {rule}", float(K))
        for name, (rule, K) in choices.items()
    ]
    return as_summary(summary, design.simulated, findings, warnings=warnings)
