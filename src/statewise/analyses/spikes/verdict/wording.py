"""The verdict on the spikes' states, in plain sentences."""

from math import isfinite

from statewise.spikes.contest.contenders import LATENTS
from statewise.spikes.contest.decision import Decision
from statewise.validation.verdict import Verdict


def amount(value: float, low: float, high: float) -> str:
    interval = f" (95% interval {low:.2f} to {high:.2f})" if isfinite(low) else ""
    return f"{value:.2f} bits/s{interval}".replace("-", "−")


def verdict_text(decision: Decision) -> str:
    lead = decision.over_rival
    states, rival = lead.best.description, lead.other.description
    if decision.verdict is Verdict.SUPPORTED:
        return (
            f"Yes. A model of {states} predicts held-out trials better than the best account "
            f"without states, {rival}, by {amount(*lead.estimates)}."
        )
    if not (decision.states_over_one_state.low > 0 or decision.latents_over_one_state.low > 0):
        return (
            "There is no evidence of them. Neither states nor continuous latents predict held-out "
            "trials clearly better than a one-state model, in which the neurons share nothing but "
            f"the regressors. The best states gain {amount(*lead.estimates)} over {rival}."
        )
    if lead.low > 0 or not (decision.states_are_shared or decision.latents_are_shared):
        return (
            "There is no evidence of states that the neurons share. The best states gain "
            f"{amount(*lead.estimates)} over {rival}, but they do not clearly help to predict a "
            "neuron from the others. They may follow single neurons' own bursts, or a cell that "
            "was sorted twice."
        )
    if decision.verdict is Verdict.RIVAL_WINS and lead.other.kind == LATENTS:
        return (
            "No. What the neurons share is better described as gliding than as jumping between "
            f"states. A model of {rival} predicts held-out trials better than the best with "
            f"states, {states}, by {amount(-lead.value, -lead.high, -lead.low)}."
        )
    return (
        "The data cannot tell. The neurons' rates do change together, but states predict held-out "
        "trials about as well as an account without them. The best states, "
        f"{states}, gain {amount(*lead.estimates)} over {rival}."
    )
