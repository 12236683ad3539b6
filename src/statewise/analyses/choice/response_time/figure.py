"""The model with response times: its gain on choices, and each state's times."""

import xarray as xr
from matplotlib.figure import Figure

from statewise.analyses.choice.answer_figures import (
    found,
    gains_by_subject,
    left_out,
    lettered,
    panels,
    section,
)
from statewise.plots.section import Section, Table
from statewise.plots.style import log_scale, state_colour

_TITLE = "Response times as a second output"


def draw(summary: xr.Dataset) -> tuple[Figure, Section]:
    if "subject_gain" not in summary:
        return left_out(_TITLE, summary)
    figure, (a, b) = panels(2, columns=2, height=2.2)
    overall = found(summary)["response_time_gain"]
    gains = gains_by_subject(a, summary["subject_gain"], overall, "the model of choices alone")
    rows, seconds = [], summary["seconds"]
    for k, state in enumerate(summary["state"].values):
        # These are not the study's states, so they take the colours that follow its own.
        one, colour = summary.isel(state=k), state_colour(summary.sizes["state"] + k)
        b.fill_between(seconds, one["observed_density"], step="mid", color=colour, alpha=0.3, lw=0)
        b.plot(seconds, one["model_density"], color=colour, label=state)
        numbers = [one["occupancy"], *one["response_time_weights"], one["response_time_spread"]]
        numbers += list(one["weights"].values.ravel())
        rows.append([state, *(f"{float(number):.2f}" for number in numbers)])
    log_scale(b, "x")
    b.set(xlabel="Response time (s)", ylabel="Density per decade", ylim=(0, None))
    b.legend()
    times = "The times, shared among the states by their posterior, and each state's log-normal."
    caption = lettered([a, b], [gains, times]) + (
        " No choice is predicted from its own time. The times help to define these states, which "
        "therefore need not be those of the other figures."
    )
    choices = summary["choice"].values
    table = Table(
        title="The fit with response times: weights on ln(seconds), then on the choice",
        columns=[
            "State",
            "Occupancy",
            *(f"Time: {name}" for name in summary["time_covariate"].values),
            "Time: SD",
            *(f"{choice}: {name}" for choice in choices for name in summary["covariate"].values),
        ],
        rows=rows,
    )
    return figure, section(_TITLE, summary, caption, table)
