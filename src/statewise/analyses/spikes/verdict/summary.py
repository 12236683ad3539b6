"""Do states predict held-out trials better than continuous latents on the same one-state model?"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.analyses.parts import as_summary
from statewise.analyses.spikes.comparisons import gather_folds
from statewise.analyses.spikes.verdict.wording import verdict_text
from statewise.spikes.contest.contenders import (
    LATENTS,
    ROBUST,
    contenders_in,
    fit_latents,
    is_robust,
    latent_counts,
)
from statewise.spikes.contest.decision import Decision, decide
from statewise.spikes.contest.twins import has_twin
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.spikes.validation import fit_fold
from statewise.validation.findings import Answer, Finding, SignificanceTest
from statewise.validation.intervals import ESTIMATES, mean_interval
from statewise.validation.verdict import Verdict

QUESTION = "Do the neurons switch between states?"
_BLOCKS = "with a 95% interval over blocks of neighbouring trials"
_ROBUST_NOTE = (
    "Both sides of this contest use the default model, with negative binomial counts, saturating "
    "history, drift and the default `state_penalty`, although the study's other results do not. "
    "Without it, a neuron's own bursts and drift would pass for states."
)


def summarise(
    design: SpikeDesign, glm: SpikeGLMHMM, folds: Sequence[xr.Dataset], *, paths: bool = True
) -> xr.Dataset:
    """The verdict, from the parts of `score_folds`. `glm` is the study's one-state fit.

    With `paths`, latents that states do not beat are fitted to all the trials, and kept.
    """
    scores = gather_folds(folds)
    decision, contenders = decide(scores), contenders_in(scores)
    lead, totals = decision.over_rival, scores.sum("fold", skipna=False)
    pair = [contenders.index(lead.best), contenders.index(lead.other)]
    bits, seconds = totals["contender_bits"].values, totals["block_seconds"].values
    hidden = totals["cosmoothing_spikes"].values[:, None]
    shared = mean_interval(totals["cosmoothing_bits"].values, hidden)
    summary = xr.Dataset(
        {
            "bits_per_s": ("contender", bits.sum(axis=0) / seconds.sum()),
            "cosmoothing": (("estimate", "contender"), shared),
            "block_lead": ("block", bits[:, pair] @ [1, -1] / seconds),
            "lead": ("estimate", list(lead.estimates)),
            "finalists": ("side", pair),
        },
        {
            "contender": [contender.description for contender in contenders],
            "kind": ("contender", scores["kind"].values),
            "size": ("contender", scores["size"].values),
            "estimate": ESTIMATES,
        },
        {
            "verdict": str(decision.verdict),
            "folds": scores.sizes["fold"],
            "states_are_shared": int(decision.states_are_shared),
        },
    )
    warnings = []
    if failed := int((~scores["contender_converged"]).sum()):
        size = scores["contender_converged"].size
        warnings.append(f"{failed} of the {size} fits behind the spike verdict did not converge.")
    if twins := np.array(glm.neurons_)[has_twin(design, glm.positions_in(design))].tolist():
        warnings.append(
            f"{len(twins)} units each fire in the same bins as one other unit, as when a cell is "
            f"sorted twice: {', '.join(twins[:20])}. Co-smoothing does not predict them."
        )
    latents_help = lead.other.kind == LATENTS and decision.latents_over_one_state.low > 0
    if paths and latents_help and decision.verdict is not Verdict.SUPPORTED:
        fitted, messages = _paths(design, glm, lead.other.size)
        summary, warnings = summary.merge(fitted), warnings + messages
    measure = "Held-out gain of the best states over the best account without them (bits/s)"
    test = measure, lead.value, lead.p_value, lead.corrected_p_value, lead.low, lead.high
    return as_summary(
        summary,
        design.simulated,
        _findings(decision, shared[:, [*pair, 0]].T.tolist()),
        notes=[] if is_robust(glm) else [_ROBUST_NOTE],
        warnings=warnings,
        answers=[Answer(QUESTION, verdict_text(decision), is_verdict=True)],
        tests=[SignificanceTest("Spike states against their rivals", *test)],
    )


def _findings(decision: Decision, cosmoothing: list[list[float]]) -> list[Finding]:
    """`cosmoothing` has the estimates of the best states, their best rival, and one state."""
    lead = decision.over_rival
    states, rival = lead.best.description, lead.other.description
    findings = [
        Finding(
            "spike_states_supported",
            "1 if states that the neurons share predict held-out trials clearly better than both "
            "continuous latents and one state, and otherwise 0",
            float(decision.verdict is Verdict.SUPPORTED),
        ),
        Finding(
            "spike_gain_over_rival",
            f"Held-out gain in bits/s of {states} over {rival}, the best of each side, {_BLOCKS} "
            "that allows for picking them",
            *lead.estimates,
        ),
    ]
    sides = {"states": states, "rival": rival, "one_state": "the one-state model"}
    for (name, who), estimates in zip(sides.items(), cosmoothing, strict=True):
        meaning = f"Co-smoothing of {who}, in bits a spike over constant rates, {_BLOCKS}"
        findings.append(Finding(f"spike_cosmoothing_{name}", meaning, *estimates))
    latents = decision.latents_over_one_state
    meaning = f"Held-out gain in bits/s of {latents.best.description} over one state, {_BLOCKS}"
    return [*findings, Finding("spike_latents_gain_over_one_state", meaning, *latents.estimates)]


def _paths(design: SpikeDesign, glm: SpikeGLMHMM, n_latents: int) -> tuple[xr.Dataset, list[str]]:
    """The latents in every bin, from a fit to all the trials, and that fit's warnings."""
    if not is_robust(glm):
        glm = fit_fold(design, [], glm.unfitted_copy(**ROBUST))[1]
    model = fit_latents(design, glm, latent_counts(n_latents + 1))[n_latents]
    paths, by_bin = model.paths(design), ("bin", "latent")
    variables = {
        "path": (by_bin, paths.mean.astype(np.float32)),
        "path_sd": (by_bin, paths.sd.astype(np.float32)),
        "effects": (("neuron", "latent"), model.effects_),
        "time_constant": ("mode", model.time_constants_, {"units": "s"}),
        "bin_width": design.bin_width,
    }
    coords = {
        "latent": np.arange(1, n_latents + 1),
        "neuron": list(model.neurons_),
        "time": ("bin", design.times, {"units": "s"}),
        "trial": ("bin", design.trials.index.to_numpy()[design.trial_of_bin]),
    }
    return xr.Dataset(variables, coords), model.warnings_
