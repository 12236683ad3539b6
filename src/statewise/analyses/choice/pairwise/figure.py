"""Transition weights by origin, against the shared ones."""

from functools import partial

import xarray as xr
from matplotlib.axes import Axes

from statewise.plots.choice_panels import gains_by_subject
from statewise.plots.marks import axis_label, categories, key_line, names_and_colours
from statewise.plots.sheet import Panel, Row, Sheet

_TITLE = "Does a transition depend on its origin?"
_MAX_INPUTS = 14


def _by_origin(axes: Axes, one: xr.Dataset) -> None:
    places = categories(axes, (name for name, _ in names_and_colours(one)))
    axes.hlines(one["shared_weights"], places - 0.4, places + 0.4, color="black", lw=0.9)
    for origin, (_, colour) in enumerate(names_and_colours(one)):
        others = places[places != origin]
        x = others + 0.7 * (origin - (origin > others) + 0.5) / len(others) - 0.35
        weights, margins = one["pairwise_weights"][origin, others], one["margin"][origin, others]
        axes.errorbar(x, weights, margins, fmt="o", color=colour, elinewidth=0.7)
    axes.set(title=axis_label(one["input"].item()), ylabel="Weight into the state")


def sheet(summary: xr.Dataset) -> Sheet:
    if "pairwise_weights" not in summary:
        return Sheet(_TITLE, summary)
    n_inputs, notes = summary.sizes["input"], []
    if n_inputs > _MAX_INPUTS:
        notes.append(f"The figure shows the first {_MAX_INPUTS} of {n_inputs} inputs.")
    gains = Panel(partial(gains_by_subject, finding="pairwise_gain", over="shared weights"))
    weights = Panel(
        _by_origin,
        "Each input's weight into a state from each origin, with its 95% interval, and the weight "
        "that the reported model shares among origins (black). Only a move's weight against "
        "staying is identified, so each origin's weights are shifted to make that of staying the "
        "shared one. If only the destination matters, the dots lie on the lines.",
        data=[summary.isel(input=n) for n in range(min(n_inputs, _MAX_INPUTS))],
    )
    key = [key_line(f"From {name}", colour) for name, colour in names_and_colours(summary)]
    return Sheet(_TITLE, summary, [Row([gains, weights], 2.1, columns=4)], key, notes=notes)
