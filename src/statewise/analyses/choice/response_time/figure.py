"""The model with response times: its gain on choices, and each state's times."""

from functools import partial

import xarray as xr
from matplotlib.axes import Axes

from statewise.plots.choice_panels import gains_by_subject
from statewise.plots.colours import state_colour
from statewise.plots.section import table
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.plots.style import log_scale

_TITLE = "Response times as a second output"


def _times(axes: Axes, summary: xr.Dataset) -> str:
    seconds = summary["seconds"]
    for k, state in enumerate(summary["state"].values):
        # These are not the study's states, so they take the colours that follow its own.
        one, colour = summary.isel(state=k), state_colour(summary.sizes["state"] + k)
        axes.fill_between(seconds, one["observed_density"], step="mid", fc=colour, alpha=0.3)
        axes.plot(seconds, one["model_density"], color=colour, label=state)
    log_scale(axes, "x")
    axes.set(xlabel="Response time (s)", ylabel="Density per decade", ylim=(0, None))
    axes.legend()
    return "The times, shared among the states by their posterior, and each state's log-normal."


def sheet(summary: xr.Dataset) -> Sheet:
    if "subject_gain" not in summary:
        return Sheet(_TITLE, summary)
    on_time = [
        (f"Time: {name}", summary["response_time_weights"].sel(time_covariate=name), ".2f")
        for name in summary["time_covariate"].values
    ]
    on_choice = [
        (f"{choice}: {name}", summary["weights"].sel(choice=choice, covariate=name), ".2f")
        for choice in summary["choice"].values
        for name in summary["covariate"].values
    ]
    fit = table(
        "The fit with response times: weights on ln(seconds), then on the choice",
        ("State", summary["state"], ""),
        ("Occupancy", summary["occupancy"], ".2f"),
        *on_time,
        ("Time: SD", summary["response_time_spread"], ".2f"),
        *on_choice,
    )
    over = "the model of choices alone"
    gains = Panel(partial(gains_by_subject, finding="response_time_gain", over=over))
    footnote = (
        "No choice is predicted from its own time. The times help to define these states, which "
        "therefore need not be those of the other figures."
    )
    rows = [Row([gains, Panel(_times)], 2.4)]
    return Sheet(_TITLE, summary, rows, footnote=footnote, tables=[fit])
