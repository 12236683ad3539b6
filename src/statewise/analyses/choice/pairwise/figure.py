"""Transition weights by origin, against the shared ones."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from statewise.analyses.choice.answer_figures import (
    found,
    gains_by_subject,
    left_out,
    lettered,
    panels,
    section,
)
from statewise.plots.marks import categories, labels, spoken
from statewise.plots.section import Section
from statewise.plots.style import state_colours

_TITLE = "Does a transition depend on its origin?"
_MAX_INPUTS = 14


def _by_origin(axes: Axes, one: xr.Dataset) -> None:
    names, states = labels(one["state"]), np.arange(one.sizes["state"])
    axes.hlines(one["shared_weights"], states - 0.4, states + 0.4, color="black", lw=0.9)
    for origin, (name, colour) in enumerate(zip(names, state_colours(names), strict=True)):
        others = states[states != origin]
        x = others + 0.7 * (origin - (origin > others) + 0.5) / len(others) - 0.35
        weights, errors = (
            one[part].values[origin, others] for part in ("pairwise_weights", "margin")
        )
        axes.errorbar(
            x, weights, errors, fmt="o", color=colour, elinewidth=0.7, label=f"From {name}"
        )
    categories(axes, names)
    axes.set(title=spoken(one["input"].item()), ylabel="Weight into the state")


def draw(summary: xr.Dataset) -> tuple[Figure, Section]:
    if "pairwise_weights" not in summary:
        return left_out(_TITLE, summary)
    n_inputs = summary.sizes["input"]
    figure, axes = panels(1 + min(n_inputs, _MAX_INPUTS), columns=4, height=2.1)
    overall = found(summary)["pairwise_gain"]
    gains = gains_by_subject(axes[0], summary["subject_gain"], overall, "shared weights")
    for n, one in enumerate(axes[1:]):
        _by_origin(one, summary.isel(input=n))
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    caption = lettered(axes, [gains]) + (
        " The other panels: each input's weight into a state from each origin, with its 95% "
        "interval, and the weight that the reported model shares among origins (black). Only a "
        "move's weight against staying is identified, so each origin's weights are shifted to make "
        "that of staying the shared one. If only the destination matters, the dots lie on the "
        "lines."
    )
    described = section(_TITLE, summary, caption)
    if n_inputs > _MAX_INPUTS:
        described.notes.append(f"The figure shows the first {_MAX_INPUTS} of {n_inputs} inputs.")
    return figure, described
