"""The answers about the choice model's states, composed from the summaries' numbers.

They are written here, and not in the summaries, because their words depend on the verdict and on
what the states are called, and neither should make a summary run again.
"""

from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr

from statewise.analyses.choice.verdict.wording import INPUTS_QUESTION
from statewise.analyses.spikes.states.wording import percentage
from statewise.report.summaries import Summaries, choice_states_supported
from statewise.report.wording import counted, listed, readable, signed
from statewise.support.arrays import Floats
from statewise.validation.findings import Answer, answers_in, notes_in

_MOST_STATES, _MOST_WEIGHTS, _MOST_POINTS = 8, 2, 3
_SMALLEST_EFFECT = 0.1  # logits for one standard deviation of a covariate
_LEVEL = 0.05


def _span(estimates: Floats, form: Callable[[float], str]) -> str:
    _, low, high = estimates
    return f" ({form(low)} to {form(high)})" if low < high < np.inf else ""


def _clear_effects(weights: xr.DataArray, spread: xr.DataArray) -> Iterator[xr.DataArray]:
    """Of (estimate, a, b) `weights` whose intervals leave out 0: the largest for each b.

    They come in falling order of the weight times the `spread` (b,) of its regressor.
    """
    value, low, high = weights.values
    sizes = np.where((low <= 0) & (high >= 0), 0, np.abs(value) * spread.values)
    for b in np.argsort(-sizes.max(axis=0), kind="stable"):
        if sizes[:, b].max() >= _SMALLEST_EFFECT:
            # Two states have opposite transition weights, and the positive one reads better.
            yield weights[:, np.lexsort((value[:, b], sizes[:, b].round(9)))[-1], b]


def _time_in(state: xr.Dataset) -> str:
    share = state["profile"].sel(measure="occupancy").values
    if not share[0]:
        return "is never the likeliest state"
    dwell = state["dwell_median"].values
    stay = counted(dwell[0], "trial") + _span(dwell, "{:,.0f}".format)
    if dwell[0] > state["n_trials"].max():
        stay = "longer than a session"
    return (
        f"takes up {percentage(share[0])} of the trials{_span(share, percentage)} and lasts {stay}"
    )


def _choices_in(state: xr.Dataset) -> str:
    shares = state["choice_shares"].fillna(0)
    text = f"It chooses {shares.idxmax().item()} on {percentage(shares.max().item())} of trials"
    if np.isfinite(accuracy := state["profile"].sel(measure="accuracy").values[0]):
        outcome = "correct" if state["profile"].attrs["accuracy_is"] == "Accuracy" else "rewarded"
        text += f", and {percentage(accuracy)} of its responses are {outcome}"
    effects = [
        f"{one['covariate'].item()} (weight {signed(one.values[0])} for {one['against'].item()})"
        for one in _clear_effects(state["weights_interval"], state["covariate_sd"])
    ]
    if not effects:
        return f"{text}. These data show no clear effect of a covariate on it."
    return f"{text}. Bias aside, it relies most on {listed(effects[:_MOST_WEIGHTS])}."


def describe_states(summaries: Summaries) -> Answer:
    behaviour, supported = summaries["behaviour"], choice_states_supported(summaries)
    if (K := behaviour.sizes["state"]) == 1:
        text = _choices_in(behaviour.isel(state=0))
        return Answer("What do the choices depend on?", f"The reported model has one state. {text}")
    question, text = "What is each state like?", f"The reported model has {K} states."
    if not supported:
        why = "this study did not test them" if supported is None else "they are not supported"
        question = "What are the fitted states like?"
        text = f"The reported model has {K} states. They are only a description, since {why}."
    elif (best := summaries["verdict"]["best_n_states"].item()) != K:
        text = f"The study reports {K} states, although {best} is the best number."
    text += f" Ranges are 95% intervals {behaviour.attrs['samples']}."
    if K > _MOST_STATES:
        text += f" These are the first {_MOST_STATES}, and tables/states.csv has them all."
    states = (behaviour.isel(state=k) for k in range(K)[:_MOST_STATES])
    points = [f"{one['state'].item()} {_time_in(one)}. {_choices_in(one)}" for one in states]
    return Answer(question, text, points=points)


def _likeliest_switch(behaviour: xr.Dataset) -> str:
    chances, names = behaviour["transition_matrix"].values, behaviour["state"].values
    moves = chances * (1 - np.eye(len(names)))
    origin, destination = np.unravel_index(moves.argmax(), moves.shape)
    return (
        f"The likeliest switch is from {names[origin]} to {names[destination]}, with a probability "
        f"of {readable(moves.max())} on each trial."
    )


def describe_switches(summaries: Summaries) -> Iterator[Answer]:
    """The verdict on the transition inputs, if there is one, and what their weights say."""
    behaviour, verdict = summaries["behaviour"], summaries.get("verdict", xr.Dataset())
    judged = [one.text for one in answers_in(verdict) if one.question == INPUTS_QUESTION]
    if behaviour.sizes["state"] == 1:
        yield from (Answer(INPUTS_QUESTION, text) for text in judged)
        return
    if not behaviour.sizes["input"]:
        text = "The study has no transition inputs, so it does not ask."
        yield Answer("What drives the switches?", f"{text} {_likeliest_switch(behaviour)}")
        return
    points = []
    for one in _clear_effects(behaviour["transition_weights_interval"], behaviour["input_sd"]):
        name, way = one["input"].item(), "more" if one.values[0] > 0 else "less"
        is_sign = behaviour["is_sign"].sel(input=name).item()
        points.append(
            f"When {name} is higher, moving into or staying in {one['state'].item()} is {way} "
            f"likely, with a weight of {signed(one.values[0])}{_span(one.values, signed)}."
            + " The state foretells this input, which may thus be a sign of it."
            * is_sign
        )
    if not points:
        remark = "No single transition weight of the reported model is clearly different from 0."
    elif verdict.get("transition_inputs_supported", False):
        remark = "The inputs predict the switches, which does not show that they cause them."
    else:
        remark = "These weights only describe the fit, and show no cause."
    text = judged[0] if judged else "This study did not test that."
    yield Answer(INPUTS_QUESTION, f"{text} {remark}", points=points[:_MOST_POINTS])


def _group_difference(one: xr.Dataset) -> str:
    """`one` is a summary of the groups at one pair and measure."""
    (kind, _, covariate), state = one["quantity"].item().partition(": "), one["state_name"].item()
    names = [one["first"].item(), one["second"].item()]
    means = one["mean"].sel(group=names).values.tolist()
    texts = list(map(signed, means))
    if kind == "Occupancy":
        what, texts = f"The share of trials in {state}", list(map(percentage, means))
    elif kind.startswith("Dwell"):
        what = "The dwell time " + ("over all states" if state == "All states" else f"in {state}")
        texts = [counted(2**mean, "trial") for mean in means]
    elif kind == "Transition weight":
        what = f"The weight of {covariate} on moving into {state}"
    else:
        what = f"The weight of {covariate}{kind.removeprefix('Weight')} in {state}"
    p = one["p_corrected"].item()
    chance = "< 0.001" if p < 0.001 else f"= {p:.2g}"
    return (
        f"{what} is {texts[0]} in {names[0]} and {texts[1]} in {names[1]} (corrected p {chance})."
    )


def describe_groups(summaries: Summaries) -> Answer:
    groups, question = summaries["groups"], "Do the groups differ?"
    if "p" not in groups:
        return Answer(question, notes_in(groups)[-1])
    sizes = listed(f"{name} (n = {n})" for name, n in groups["n_subjects"].to_series().items())
    p, n_tests = groups["p_corrected"].values, int(groups["p"].count())
    if not n_tests or groups["least_p"] >= _LEVEL:
        text = f"The groups, {sizes}, are too small to tell: no test could reach p < {_LEVEL}."
        return Answer(question, text)
    between = f"of the {n_tests} comparisons between {sizes}"
    if not (n_passed := int((p < _LEVEL).sum())):
        text = f"Not clearly: none {between} passes the correction for their number."
        return Answer(question, f"{text} That does not show that the groups are alike.")
    text = f"Yes, in {n_passed} {between}."
    if not choice_states_supported(summaries) and "Occupancy" in groups["quantity"].values:
        text += " The differences are put in terms of fitted states, which are only a description."
    order = np.lexsort((groups["p"].values.ravel(), p.ravel()))[: min(n_passed, _MOST_POINTS)]
    places = zip(*np.unravel_index(order, p.shape), strict=True)
    points = [_group_difference(groups.isel(pair=a, measure=b)) for a, b in places]
    return Answer(question, text, points=points)
