"""Does the reported model converge, and does it predict trials that it has not seen?"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.comparisons import (
    between_states,
    gather_folds,
    gather_scores,
    unconverged,
    weight_correlation,
)
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import TRACES
from statewise.spikes.model import SpikeGLMHMM
from statewise.validation.findings import Finding, SignificanceTest
from statewise.validation.intervals import mean_interval, t_interval
from statewise.validation.significance import signed_rank_p

_HELD_OUT = {
    "real": ("heldout", "the model"),
    "shuffled": ("shuffled", "the model trained on bins shuffled within trials"),
    "one_state": ("one_state", "a one-state GLM with the same regressors"),
}
_RIVALS = {"shuffled": ("shuffle", "its shuffle"), "one_state": ("one_state", "the one-state GLM")}


def _by_block(folds: Sequence[xr.Dataset], n_states: int) -> xr.Dataset:
    """The folds' scores by (block, model), as `leave_one_out` gives its own by trial."""
    scores = gather_folds(folds).sel(n_states=[n_states, 1]).rename(n_states="model")
    sums = {name: scores[f"block_{name}"].sum("fold") for name in ("bits", "seconds", "spikes")}
    blocks = xr.Dataset(sums | {"converged": scores["converged"]})
    labels = {"model": ["real", "one_state"], "block": np.arange(1, blocks.sizes["block"] + 1)}
    return gather_scores([blocks.assign_coords(labels)], "block")


def _held_out_findings(scores: xr.Dataset) -> tuple[list[Finding], list[SignificanceTest]]:
    def estimate(name: str, meaning: str, bits: xr.DataArray, unit: str = "seconds") -> Finding:
        sizes = scores[unit].broadcast_like(scores["bits"]).sel(model="real").values
        if "block" in scores.dims:
            meaning += " (all trials held out, with a 95% interval over blocks of them)"
            return Finding(name, meaning, *mean_interval(bits.values, sizes).tolist())
        meaning += " (mean over held-out trials, with a 95% t interval)"
        return Finding(
            name, meaning, *t_interval(bits.values[sizes > 0] / sizes[sizes > 0]).tolist()
        )

    bits = {name: scores["bits"].sel(model=name) for name in scores["model"].values.tolist()}
    findings, tests = [], []
    for name, values in bits.items():
        prefix, who = _HELD_OUT[name]
        findings.append(
            estimate(f"{prefix}_bits_per_s", f"Gain of {who} over constant rates", values)
        )
    meaning = "The model's gain for each spike"
    findings.append(estimate("heldout_bits_per_spike", meaning, bits["real"], "spikes"))
    for name in list(bits)[1:]:
        (prefix, other), rates = _RIVALS[name], scores["bits_per_s"]
        meaning = f"The model's lead over {other}, which is no evidence for states"
        lead = estimate(f"{prefix}_margin_bits_per_s", meaning, bits["real"] - bits[name])
        p = signed_rank_p((rates.sel(model="real") - rates.sel(model=name)).values)
        test = f"Two-sided signed-rank test of the model against {other}"
        findings += [lead, Finding(f"{prefix}_p", test, p)]
        tests.append(SignificanceTest(test, "Held-out lead (bits/s)", lead.value, p, p, *lead[3:]))
    return findings, tests


def summarise(
    design: SpikeDesign,
    model: SpikeGLMHMM,
    folds: Sequence[xr.Dataset],
    held_out: Sequence[xr.Dataset] = (),
) -> xr.Dataset:
    """The reported model's convergence, its states' likeness, and its held-out scores.

    The scores are those of `leave_one_out` if `held_out` has any, and else of `score_folds`.
    """
    n_states, n_trials = len(model.initial_), len(design.lengths)
    if held_out:
        scores = gather_scores(held_out, "trial").sel(model=list(_HELD_OUT))
        scored = (
            f"The held-out scores are of {scores.sizes['trial']} of the {n_trials} trials, each "
            f"under a fit to the other {scores.sizes['trial'] - 1}; `held_out` sets which."
        )
        warnings = unconverged(scores, "that leave a trial out")
    else:
        scores, warnings = _by_block(folds, n_states), []  # the verdict counts these fits
        scored = f"All {n_trials} trials are held out in turn, in {scores.sizes['fold']} folds."
    findings, tests = _held_out_findings(scores)
    findings.insert(0, Finding("spike_n_states", "The number of spike states reported", n_states))
    correlation = weight_correlation(model.weights_)
    without_intercept = weight_correlation(model.weights_[..., 1:])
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
    notes = [kept, scored, *design.notes]
    return as_summary(summary, design.simulated, findings, notes, warnings, tests=tests)
