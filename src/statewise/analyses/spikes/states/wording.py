"""The states' numbers as text."""

import numpy as np
import xarray as xr

from statewise.validation.findings import Answer

_MOST_DESCRIBED = 8


def probability(value: float) -> str:
    """With three or four decimals, and never rounded to 0 or 1."""
    distance = min(value, 1 - value)
    if 0 < distance < 1e-4:
        return "<0.0001" if value < 0.5 else ">0.9999"
    return f"{value:.{4 if 0 < distance < 1e-3 else 3}f}"


def percentage(share: float) -> str:
    """Never rounded to 0% or 100%."""
    distance = min(share, 1 - share)
    if 0 < distance < 1e-3:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.{1 if 0 < distance < 0.01 else 0}%}"


def _describe(state: xr.Dataset) -> str:
    name, change = f"state {state['state'].item()}", state["relative_rate"].item() - 1
    if np.isnan(change):
        return f"{name} is not used"
    rate = (
        f"{abs(change):.0%} {'above' if change > 0 else 'below'}" if abs(change) >= 0.01 else "at"
    )
    stay = f"{state['dwell'].item():.3g} s on average"
    if state["outlasts_trials"]:
        stay = "longer than a trial"
    share = percentage(state["occupancy"].item())
    return f"{name} fires {rate} the mean, takes up {share} of the time and lasts {stay}"


def describe_states(summary: xr.Dataset) -> Answer:
    """What each state is like. Whether the states are real is another question."""
    question, n_states = "What is each fitted neural state like?", summary.sizes["state"]
    mean = f"The neurons' mean rate is {summary['neuron_mean_rate'].mean().item():.3g} Hz"
    if n_states == 1:
        return Answer(question, f"The reported model has only one state. {mean}.")
    described = [_describe(summary.isel(state=k)) for k in range(n_states)[:_MOST_DESCRIBED]]
    if n_states > _MOST_DESCRIBED:
        described.append("the table of the states has the rest")
    # States can have equal mean rates, and yet differ greatly in which neurons fire.
    rates = summary["neuron_rate"]
    drop = 1 - (rates.min("state") / rates.max("state")).median().item()
    return Answer(
        question,
        f"{mean}, and the median neuron fires {percentage(drop)} less in its quietest state than "
        f"in its most active. In the {n_states}-state model, {'; '.join(described)}. "
        "These numbers describe the fit, and do not show that the states are real.",
    )
