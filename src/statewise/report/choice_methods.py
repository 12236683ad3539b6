"""The methods of a study of choices, from its settings and from what its summaries hold."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.contest.decision import SMALLEST_GAIN
from statewise.report.summaries import Summaries, choice_states_supported
from statewise.report.wording import counted, listed
from statewise.validation.findings import finding_named
from statewise.validation.intervals import FEWEST_SUBJECTS

Block = Mapping[str, Any]  # the study's `choice` block, as plain values

# For each question: a variable that its summary has only if it could be asked, and its method.
QUESTION_METHODS = {
    "rates": (
        "rates",
        "Learning rates and filter spans were fitted by maximising the likelihood of a one-state "
        "GLM, anew on the training sessions of each fold, and were compared with fixed filters on "
        "held-out sessions. The rates that we report were then fitted jointly with the reported "
        "model.",
    ),
    "detection": (
        "overall",
        "Hit rates, false-alarm rates, d′ and the criterion were computed over all trials and in "
        "each state, with a trial's state predicted from the earlier trials by a fit that had not "
        "seen its session.",
    ),
    "covariate_sets": (
        "gain",
        "Other sets of covariates were fitted to the cohort, and compared with the study's own on "
        "the same held-out trials by paired t tests, corrected for their number.",
    ),
    "checks": (
        "heldout",
        "The model was also compared with the classic lapse model on held-out choices, and checked "
        "by its calibration and by simulating from it.",
    ),
    "conditions": (
        "value",
        "Each level of {condition} was compared with the first within {samples}, with a smooth "
        "trend over time regressed out, by paired t tests. They were corrected for their number "
        "by a step-down procedure on the largest t. If states were tested too, half of the 5% "
        "error rate went to the measures that need no states, a quarter to the states' shares "
        "under the pooled weights, and a quarter to fits in which every parameter could change.",
    ),
    "groups": (
        "mean",
        "Groups were compared by Welch's t tests on lightly shrunk fits to each subject that knew "
        "nothing of the groups, corrected by a permutation test on the largest t.",
    ),
    "across_days": (
        "walk",
        "A model in which each state's weights follow a random walk across sessions (Cuturela et "
        "al., 2024) was compared with static weights on held-out sessions.",
    ),
    "pairwise": (
        "subject_gain",
        "Transition weights for each pair of states were compared with shared ones on held-out "
        "choices.",
    ),
    "response_time": (
        "subject_gain",
        "A model that also gave each state a log-normal response time was compared with the "
        "reported one on held-out choices.",
    ),
    "signals": (
        "p",
        "Signals that were not fitted were tested against the model's hidden variables by partial "
        "correlations within sessions, which accounted for the stimulus, the choice, the outcome, "
        "their history and the time in the session, and were corrected for their number.",
    ),
    "neurons": (
        "p",
        "The choice model's hidden variables were decoded from the neurons' rates on held-out "
        "trials of each session, beyond the task's variables, and single units were tested with "
        "control of the false discovery rate.",
    ),
    "recovery": (
        "weights",
        "To check recovery, each subject was simulated from its own fit and fitted again.",
    ),
}


def _model(choice: Block, behaviour: xr.Dataset, selection: xr.Dataset) -> Iterator[str]:
    sizes = (
        counted(finding_named(selection, f"n_{noun}s").value, noun)
        for noun in ("trial", "session", "subject")
    )
    is_binary = behaviour.sizes["choice"] == 2
    among, kind = ("between", "logistic") if is_binary else ("among", "multinomial logistic")
    yield (
        "We analysed {} from {} of {} with a hidden Markov model whose states are generalised "
        "linear models (GLM-HMM; Ashwood et al., 2022).".format(*sizes)
    )
    yield (
        f"In each state, the choice {among} {listed(behaviour['choice'].values)} was a {kind} "
        f"regression on {listed(behaviour['covariate'].values)}."
    )
    if miss := choice["table"].get("no_response_as"):
        yield f"Trials with no response were fitted as the choice {miss}."
    else:
        yield "Any trials with no response were left out of the likelihood."
    if selection.sizes["n_states"] == 1:
        return
    if not (inputs := choice["transition_inputs"]):
        yield "The transition probabilities were fixed."
        return
    yield (
        "Transitions between states were a multinomial logistic regression on "
        f"{listed(behaviour['input'].values if behaviour.sizes['input'] else inputs)} "
        "(Mohammadi et al., 2025)."
    )
    if np.isfinite(tau := selection.attrs["tau"]) and behaviour.sizes["state"] > 1:
        tried = [f"{one:g}" for one in selection["tau"].values]
        was_chosen = choice["tau"] == "auto" and len(tried) > 1
        how = f", the best of {listed(tried)} in cross-validation" * was_chosen
        yield f"The span τ of their exponential filter was {tau:g} trials{how}."


def _fitting(choice: Block) -> Iterator[str]:
    own = {"weight_prior_sd": "choice weights", "transition_prior_sd": "transition weights"}
    widths = "".join(f"; {choice[key]:g} for {own[key]}" for key in own if choice.get(key))
    method = "expectation-maximisation" if choice["method"] == "em" else "a quasi-Newton method"
    yield (
        "Parameters were maximum a posteriori estimates under a zero-mean Gaussian prior "
        f"(σ = {choice['prior_sd']:g}{widths}), found by {method}. A fit of several states to the "
        f"whole cohort had {counted(choice['pooled_starts'], 'initialisation')}"
        f"{', with retries' * (choice['pooled_starts'] > 1)}."
    )
    prior = "the same prior"
    if choice["pooling"] == "partial":
        centre = "its group" if choice["table"].get("group") else "the population"
        prior = f"a prior centred on {centre}, whose spread was learned from training data"
    yield (
        f"Each subject was then fitted from {counted(choice['subject_starts'], 'initialisation')} "
        f"around the cohort's fit, under {prior}."
    )
    if searched := [f"{width:g}" for width in choice["prior_sds"]]:
        yield f"Prior widths of {listed(searched)} were compared on unpooled fits to each subject."


def _selection(choice: Block, summaries: Summaries) -> Iterator[str]:
    selection, supported = summaries["selection"], choice_states_supported(summaries)
    in_blocks = finding_named(selection, "n_sessions").value < selection.sizes["session"]
    counts, K = selection["n_states"].values, selection.attrs["n_states"]
    yield (
        f"Models with {listed(counts)} state{'s' * (len(counts) > 1)} were scored by "
        f"{choice['folds']}-fold cross-validation over "
        f"{'contiguous blocks of trials' if in_blocks else 'whole sessions'}, in bits a trial "
        "above a biased coin."
    )
    if supported is None:
        yield "The states were not tested against a model whose weights drift."
    else:
        yield (
            "To test for states, a GLM-HMM was compared on held-out choices with a GLM whose "
            "weights drift (after Roy et al., 2021) and with a mixture of GLMs, of which the "
            "better counted. All had the study's covariates, further "
            "regressors for history and trends, and fits to each subject. States counted as "
            "supported only if the 95% interval of their gain lay above 0 and the gain was at "
            f"least {SMALLEST_GAIN} bits a trial, which was {'not ' * (not supported)}the case."
        )
    if choice["n_states"] != "auto":
        why = "as set in advance"
    elif supported and summaries["verdict"]["best_n_states"] == K:
        why = f"the fewest within one standard error, or {SMALLEST_GAIN} bits, of that test's best"
    else:
        why = "the fewest that no other number clearly beat in cross-validation"
    yield f"We report {counted(K, 'state')}, {why}."


def _measures(behaviour: xr.Dataset) -> Iterator[str]:
    if behaviour.sizes["state"] > 1:
        yield (
            "Occupancy is the share of trials on which a state was the likeliest under the "
            "subject's own fit, accuracy weights each trial by the state's posterior probability, "
            "and dwell time is the median over subjects of the trials in a state for each exit, "
            "or the pooled fit's value if the average subject leaves the state under 10 times."
        )
    samples = "subjects" if behaviour.sizes["subject"] >= FEWEST_SUBJECTS else "sessions"
    yield (
        f"Intervals are 95% intervals that treat {samples} as the independent samples, by the "
        "jackknife for scores and shares and by sandwich errors for weights"
        + (
            "."
            if behaviour.sizes["session"] >= FEWEST_SUBJECTS
            else ", except that with so few sessions the weights' errors came from the Hessian."
        )
    )


def choice_methods(choice: Block, summaries: Summaries) -> str:
    behaviour = summaries["behaviour"]
    sentences = [
        *_model(choice, behaviour, summaries["selection"]),
        *_fitting(choice),
        *_selection(choice, summaries),
        *_measures(behaviour),
    ]
    for name, (variable, method) in QUESTION_METHODS.items():
        if variable in summaries.get(name, ()):
            sentences.append(method.format_map(summaries[name].attrs))
    if "crossed_p" in summaries.get("conditions", ()):
        sentences.append(
            "The groups were compared in the condition's effect by a permutation test."
        )
    return " ".join(sentences)
