"""Does the reported model converge, and does it predict trials that it has not seen?"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.comparisons import (
    between_states,
    gather_scores,
    unconverged,
    weight_correlation,
)
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import TRACES
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats
from statewise.validation.findings import Finding
from statewise.validation.intervals import t_interval
from statewise.validation.significance import signed_rank_p

_HELD_OUT = {
    "real": ("heldout", "the model"),
    "shuffled": ("shuffled", "the model trained on bins shuffled within trials"),
    "one_state": ("one_state", "a one-state GLM with the same regressors"),
}


def _mean(name: str, meaning: str, values: Floats) -> Finding:
    meaning += " (mean over held-out trials, with a 95% t interval)"
    return Finding(name, meaning, *t_interval(values).tolist())


def summarise(
    design: SpikeDesign, model: SpikeGLMHMM, held_out: Sequence[xr.Dataset]
) -> xr.Dataset:
    """The reported model's convergence, its states' likeness, and the `leave_one_out` scores."""
    scores = gather_scores(held_out, "trial").sel(model=list(_HELD_OUT))
    correlation = weight_correlation(model.weights_)
    without_intercept = weight_correlation(model.weights_[..., 1:])
    rate, findings = scores["bits_per_s"].transpose("model", ...).values, []
    for (prefix, who), values in zip(_HELD_OUT.values(), rate, strict=True):
        findings.append(_mean(f"{prefix}_bits_per_s", f"Gain of {who} over constant rates", values))
    per_spike = scores["bits_per_spike"].sel(model="real").dropna("trial").values
    findings.append(_mean("heldout_bits_per_spike", "The model's gain for each spike", per_spike))
    rivals = {"shuffle": "its shuffle", "one_state": "the one-state GLM"}
    for (name, other), lead in zip(rivals.items(), rate[0] - rate[1:], strict=True):
        test = f"Two-sided signed-rank test of the model against {other}"
        findings.append(_mean(f"{name}_margin_bits_per_s", f"The model's lead over {other}", lead))
        findings.append(Finding(f"{name}_p", test, signed_rank_p(lead)))
    largest = np.abs(model.weights_[..., 1:]).max(initial=0)
    nonfinite = float(np.mean(~np.isfinite(model.weights_)))
    alike, kernels_alike = between_states(correlation), between_states(without_intercept)
    meaning = "Mean correlation between two states' weights for a neuron, intercept included"
    findings += [
        Finding("largest_abs_weight", "The largest standardised weight, intercepts aside", largest),
        Finding("nonfinite_weight_share", "The share of weights that are not finite", nonfinite),
        Finding("state_weight_correlation", meaning, alike),
        Finding("state_kernel_correlation", "The same without the intercept", kernels_alike),
    ]
    summary = scores.assign(
        trace=(("iteration", "quantity"), model.trace_),
        correlation=(("state", "other_state"), correlation),
        kernel_correlation=(("state", "other_state"), without_intercept),
        penalty=("neuron", model.penalty_),
    ).assign_coords(quantity=list(TRACES), neuron=list(model.neurons_))
    kept = (
        f"{len(model.neurons_)} of {len(design.neurons)} neurons reach "
        f"{model.min_rate:g} Hz. {len(design.lengths)} trials give {design.n_bins:,} bins "
        f"of {1000 * design.bin_width:g} ms, "
        f"and each neuron has {len(design.regressors)} regressors."
    )
    n_scored = scores.sizes["trial"]
    scored = (
        f"The held-out scores are of {n_scored} of the {len(design.lengths)} trials, each "
        f"under a fit to the other {n_scored - 1}; `held_out` sets which."
    )
    warnings = unconverged(scores, "that leave a trial out")
    return as_summary(summary, design.simulated, findings, [kept, scored, *design.notes], warnings)
