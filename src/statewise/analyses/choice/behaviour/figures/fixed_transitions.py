"""The reported model beside the one with fixed transitions."""

import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.behaviour.figures.paper import (
    MOST_IN_HALF_A_ROW,
    PaperSummaries,
    intervals,
)
from statewise.plots import choice_panels as panels
from statewise.plots import marks
from statewise.plots.sheet import Panel, Row, Sheet


def _weights(axes: Axes, summary: xr.Dataset) -> str:
    panels.state_weights(axes, summary["weights_interval"], -0.15)
    panels.state_weights(
        axes, summary["weights_fixed_interval"], 0.15, ls="--", lw=0.7, marker="s", mfc="none"
    )
    return (
        "The pooled choice weights with input-driven (solid) and fixed (dashed) transitions, with "
        f"{intervals(summary)}."
    )


def _posterior(axes: Axes, session: xr.Dataset) -> str:
    panels.posterior(axes, session, title="Input-driven transitions, session")
    return (
        f"One session of subject {session.attrs['example_subject']} under its own fits with and "
        "without input-driven transitions."
    )


def _fixed_posterior(axes: Axes, session: xr.Dataset) -> None:
    panels.posterior(axes, session, "example_posterior_fixed", "Fixed transitions, session")


def _agreement(axes: Axes, summary: xr.Dataset) -> str:
    panels.state_matrix(axes, summary["agreement"], "Share of trials", "Input-driven", "Fixed")
    return (
        "Of the trials in each state with input-driven transitions, the share in each state with "
        "fixed ones."
    )


def sheet(paper: PaperSummaries) -> Sheet:
    first, needs = paper.sessions[0], "fixed_comparison"
    a = Panel([_posterior, _fixed_posterior], data=[first], needs=needs, name="posteriors")
    b = Panel(_weights, width=1.3, needs=needs, name="choice weights")
    c = Panel(_agreement, needs=needs, name="agreement")
    is_crowded = paper.behaviour["weights"][0].size > MOST_IN_HALF_A_ROW
    below = [Row([b], 2.3, columns=1), Row([c], 2.3)] if is_crowded else [Row([b, c], 2.3)]
    return paper.sheet(
        "With and without input-driven transitions",
        [Row([a], 1.3, columns=1, shared=True), *below],
        marks.block_key(first) + panels.outcome_key(first),
        "A fixed state has the name and colour of the state that chooses most like it.",
    )
