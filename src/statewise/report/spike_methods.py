"""The methods of a study of spikes, from its settings and from what its summaries hold."""

from collections.abc import Iterator, Mapping
from typing import Any

from statewise.report.summaries import Summaries
from statewise.report.wording import counted, listed
from statewise.validation.findings import finding_named

Block = Mapping[str, Any]  # the study's `spikes` block, as plain values


def _model(spikes: Block, summaries: Summaries) -> Iterator[str]:
    design, fitting = spikes["design"], spikes["fitting"]
    if across := summaries.get("spike_recordings"):
        recordings = counted(finding_named(across, "n_recordings").value, "recording")
        whose = f"{recordings}, each on its own, taking the neurons"
    else:
        whose = f"the {counted(summaries['spike_states'].sizes['neuron'], 'neuron')}"
    yield (
        f"We analysed {whose} that fired at {fitting['min_rate']:g} Hz or more, in bins of "
        f"{1000 * design['bin_width']:g} ms, with a hidden Markov model whose state is shared by "
        "all neurons and whose transition probabilities are fixed (GLM-HMM; Escola et al., 2011; "
        "Lawrence et al.)."
    )
    named = {
        "kernels for the events": [event["name"] for event in design["events"]],
        "the signals": [signal["name"] for signal in design["signals"]],
        "the trial variables": design["scalars"],
    }
    terms = ["a constant", *(f"{kind} ({', '.join(named[kind])})" for kind in named if named[kind])]
    terms += [f"a {fitting['history']} effect of its own earlier spikes"] * design["history"]
    terms += ["a slow drift"] * fitting["drift"]
    distribution = fitting["distribution"].replace("_", " ").replace("poisson", "Poisson")
    differ = "their weights" if fitting["states_differ_in"] == "weights" else "their rates alone"
    yield (
        f"Each neuron's count was {distribution}, with a log rate made of {listed(terms)}. The "
        f"states differed in {differ}."
    )
    if across and (across["lacks"] != "").any():
        yield "A recording that lacked one of these regressors was fitted without it."


def _fitting(fitting: Block) -> Iterator[str]:
    if (penalty := fitting["penalty"]) == "cv":
        ridge = f"chosen for each neuron by {fitting['penalty_folds']}-fold cross-validation"
    else:
        ridge = f"of {penalty:g}"
    pull = fitting.get("state_penalty") if fitting["states_differ_in"] == "weights" else None
    yield (
        "The model was fitted by expectation-maximisation from "
        f"{counted(fitting['n_starts'], 'initialisation')}, with a ridge penalty {ridge}"
        + (f" and one of {pull:g} on the differences between states." if pull else ".")
    )


def _validation(spikes: Block, summaries: Summaries) -> Iterator[str]:
    yield (
        f"To test for states, they were compared in {spikes['folds']}-fold cross-validation over "
        "whole trials with a one-state model and with continuous autoregressive latents, all with "
        "negative binomial counts and drift. States counted as supported only if the 95% interval "
        "of their gain over every rival lay above 0. Its samples were blocks of neighbouring "
        "trials, and it allowed for picking the best of each side. The states also had to beat "
        "one state in co-smoothing, which predicts some neurons from the others."
    )
    if across := summaries.get("spike_recordings"):
        if finding_named(across, "n_recordings").value > 1:
            yield f"Across recordings, the samples were {across.attrs['samples']}."
        count = "each recording's number of states"
    else:
        count = f"the number of states, {summaries['spike_states'].sizes['state']},"
    how = "the fewest above one that no other number clearly beat on held-out trials"
    if spikes["n_states"] != "auto":
        how = f"set in advance to {spikes['n_states']}" if across else "set in advance"
    yield f"In the reported model, {count} was {how}."
    if spikes.get("held_out"):
        trials = "the chosen trials"
        if not across:
            trials = counted(summaries["spike_validation"].sizes["trial"], "trial")
        yield (
            f"It was also scored by leaving out each of {trials} in turn, and compared by "
            "signed-rank tests with one state and with a fit to shuffled bins."
        )
    else:
        yield "It was also compared with one state by a signed-rank test on held-out trials."
    yield (
        "Rates and occupancies weight each bin by the state's posterior probability, and dwell "
        "time is the bin width over the probability of leaving the state."
    )
    if "significance_measure" in summaries.get("spike_timing", ()):
        yield (
            "The states' spike-history kernels were compared at each lag by rank tests across "
            "neurons, with Holm's correction."
        )
    if ablations := summaries.get("spike_ablations"):
        yield f"We compared {ablations.sizes['variant']} variants of the fitting method."


def spike_methods(spikes: Block, summaries: Summaries) -> str:
    parts = _model(spikes, summaries), _fitting(spikes["fitting"]), _validation(spikes, summaries)
    return " ".join(sentence for part in parts for sentence in part)
