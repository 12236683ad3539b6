"""Summaries of how well the spike model fits: validation, state counts and ablations."""

import json
from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy import stats

from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import NON_FINITE, TRACES
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Floats
from statewise.validation.findings import Finding, with_findings

_HELD_OUT = {
    "real": ("heldout", "the model"),
    "shuffled": ("shuffled", "the model trained on bins shuffled within trials"),
    "one_state": ("one_state", "a one-state GLM with the same regressors"),
}
IMPLAUSIBLE_WEIGHT = 10.0  # for each SD of a regressor: the paper's line


def signed_rank_p(differences: Floats) -> float:
    """Two-sided Wilcoxon signed-rank test."""
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def weight_correlation(weights: Floats) -> Floats:
    """(state, state): Pearson's r between the states' weight vectors, averaged over neurons."""
    n_states = weights.shape[1]
    if weights.shape[2] < 2:
        return np.full((n_states, n_states), np.nan)
    centred = weights - weights.mean(axis=2, keepdims=True)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=2, keepdims=True), 1e-300)
    return np.asarray(np.einsum("nid,njd->ij", unit, unit) / len(weights))


def _between_states(matrix: Floats) -> float:
    return float(matrix[np.triu_indices(len(matrix), 1)].mean()) if len(matrix) > 1 else np.nan


def _mean(name: str, meaning: str, values: Floats) -> Finding:
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    meaning += " (mean over held-out trials, with a 95% t interval)"
    return Finding(name, meaning, values.mean(), values.mean() - half, values.mean() + half)


def _gather(parts: Sequence[xr.Dataset], dim: str) -> xr.Dataset:
    """The scores of all the jobs, of which some may have had nothing to do."""
    scores = xr.concat([part for part in parts if dim in part.dims], dim).sortby(dim).drop_attrs()
    return scores.assign(
        bits_per_s=scores["bits"] / scores["seconds"],
        bits_per_spike=scores["bits"] / scores["spikes"].where(scores["spikes"] > 0),
    )


def _unconverged(scores: xr.Dataset, what: str) -> list[str]:
    count = int((~scores["converged"]).sum())
    return [f"{count} of the {scores['converged'].size} fits {what} did not converge."] * (
        count > 0
    )


def validation(design: SpikeDesign, model: SpikeGLMHMM, parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """The reported model's convergence, its states' likeness, and the `leave_one_out` scores."""
    scores = _gather(parts, "trial").sel(model=list(_HELD_OUT))
    correlation = weight_correlation(model.weights_)
    without_intercept = weight_correlation(model.weights_[..., 1:])
    rate, findings = scores["bits_per_s"].transpose("model", ...).values, []
    for (prefix, who), values in zip(_HELD_OUT.values(), rate, strict=True):
        findings.append(_mean(f"{prefix}_bits_per_s", f"Gain of {who} over constant rates", values))
    per_spike = scores["bits_per_spike"].sel(model="real").dropna("trial").values
    findings.append(_mean("heldout_bits_per_spike", "The model's gain for each spike", per_spike))
    for name, other, values in zip(
        ("shuffle", "one_state"), ("its shuffle", "the one-state GLM"), rate[1:], strict=True
    ):
        findings += [
            _mean(f"{name}_margin_bits_per_s", f"The model's lead over {other}", rate[0] - values),
            Finding(
                f"{name}_p",
                f"Two-sided signed-rank test of the model against {other}",
                signed_rank_p(rate[0] - values),
            ),
        ]
    findings += [
        Finding(
            "largest_abs_weight",
            "The largest standardised weight, intercepts aside",
            np.abs(model.weights_[..., 1:]).max(initial=0),
        ),
        Finding(
            "nonfinite_weight_share",
            "The share of weights that are not finite",
            float(np.mean(~np.isfinite(model.weights_))),
        ),
        Finding(
            "state_weight_correlation",
            "Mean correlation between two states' weights for a neuron, intercept included",
            _between_states(correlation),
        ),
        Finding(
            "state_kernel_correlation",
            "The same without the intercept",
            _between_states(without_intercept),
        ),
    ]
    summary = scores.assign(
        trace=(("iteration", "quantity"), model.trace_),
        correlation=(("state", "other_state"), correlation),
        kernel_correlation=(("state", "other_state"), without_intercept),
        penalty=("neuron", model.penalty_),
    ).assign_coords(quantity=list(TRACES), neuron=list(model.neurons_))
    kept = (
        f"{len(model.neurons_)} of {len(design.neurons)} neurons reach "
        f"{model.fitting.min_rate:g} Hz. {len(design.lengths)} trials give {design.n_bins:,} bins "
        f"of {1000 * design.bin_width:g} ms, "
        f"and each neuron has {len(design.regressors)} regressors."
    )
    n_scored = scores.sizes["trial"]
    scored = (
        f"The held-out scores are of {n_scored} of the {len(design.lengths)} trials, each "
        f"under a fit to the other {n_scored - 1}; `held_out` sets which."
    )
    summary.attrs = {
        "notes": json.dumps([kept, scored, *design.notes]),
        "warnings": json.dumps(_unconverged(scores, "that leave a trial out")),
    }
    return with_findings(summary, findings)


def _padded(traces: Sequence[Floats]) -> Floats:
    longest = max(map(len, traces))
    return np.array([np.r_[trace, np.full(longest - len(trace), np.nan)] for trace in traces])


def selection(
    design: SpikeDesign, models: Sequence[SpikeGLMHMM], parts: Sequence[xr.Dataset]
) -> xr.Dataset:
    """State counts by `cross_validate`'s score, AIC and BIC. `models` are in rising order."""
    scores = _gather(parts, "fold")
    fit = np.array([model.trace_[-1, 0] for model in models])
    size = np.array([model.n_parameters_ for model in models])
    summary = scores.assign(
        pooled_bits_per_s=scores["bits"].sum("fold") / scores["seconds"].sum("fold"),
        log_likelihood=("n_states", fit),
        aic=("n_states", 2 * size - 2 * fit),
        bic=("n_states", size * np.log(design.scored.sum()) - 2 * fit),
        trace=(("n_states", "iteration"), _padded([model.trace_[:, 0] for model in models])),
        kernel_correlation=(
            "n_states",
            [_between_states(weight_correlation(m.weights_[..., 1:])) for m in models],
        ),
    )
    warnings = [message for model in models for message in model.warnings_]
    summary.attrs = {
        "warnings": json.dumps(warnings + _unconverged(scores, "that compare state counts"))
    }
    choices = {
        "heldout": ("the best held-out score", summary["pooled_bits_per_s"].idxmax()),
        "aic": ("the lowest AIC", summary["aic"].idxmin()),
        "bic": ("the lowest BIC", summary["bic"].idxmin()),
    }
    findings = (
        Finding(
            f"spike_states_by_{name}", f"Of the state counts tried, that with {rule}", float(count)
        )
        for name, (rule, count) in choices.items()
    )
    return with_findings(summary, findings)


def ablations(parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """Each variant of `run_ablations`: its trace, and the distribution of its weights' sizes."""
    runs = xr.concat(parts, "variant", join="outer").drop_attrs()
    sizes = np.abs(runs["weights"].values)
    edges = np.linspace(-8, 4, 97)
    logs = np.clip(np.log10(sizes + 1e-8), edges[0], edges[-1])
    density = [np.histogram(row[np.isfinite(row)], edges)[0] for row in logs]
    last = runs["trace"].sel(quantity="nonfinite_share", drop=True).count("iteration") - 1
    final = runs["trace"].isel(iteration=last).drop_vars("iteration")
    summary = runs.drop_vars("weights").assign(
        density=(
            ("variant", "log_weight"),
            np.array(density) / max(sizes.shape[1], 1) / (edges[1] - edges[0]),
        ),
        largest_weight=("variant", np.where(np.isfinite(sizes), sizes, 0).max(axis=1, initial=0)),
        n_implausible=("variant", (sizes > IMPLAUSIBLE_WEIGHT).sum(axis=1)),
        iterations=last,
        final=final,
    )
    summary = summary.assign_coords(log_weight=(edges[1:] + edges[:-1]) / 2)
    failed = int((summary["stop_reason"] == NON_FINITE).sum())
    finding = Finding(
        "failed_ablations",
        "Variants of the fitting method that ended with non-finite weights",
        failed,
    )
    return with_findings(summary, [finding])
