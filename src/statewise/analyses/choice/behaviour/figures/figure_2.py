"""Figure 2: the pooled model's score, choice weights and psychometric curves."""

from functools import partial
from typing import Any

import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.behaviour.figures.paper import (
    MOST_IN_HALF_A_ROW,
    PaperSummaries,
    intervals,
)
from statewise.plots import choice_panels as panels
from statewise.plots import marks
from statewise.plots.marks import ACCENT, axis_label, by_state, short, with_bars
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.support.arrays import Array


def _weights(axes: Axes, summary: xr.Dataset) -> str:
    panels.state_weights(axes, summary["weights_interval"])
    return (
        f"The pooled model's choice weights, against the choice “{summary['choice'].values[0]}”, "
        f"with {intervals(summary)}. {summary.attrs.get('units_of_weights', '')}"
    )


def _curve_axes(axes: Axes, summary: xr.Dataset) -> Array:
    axes.set(xlabel=axis_label(summary.attrs["stimulus"]), yticks=[0, 0.5, 1], ylim=(-0.03, 1.03))
    axes.set_ylabel(f"P({short(summary['choice'].item())})")
    return summary["level"].values


def _state_curves(axes: Axes, summary: xr.Dataset) -> str:
    levels = _curve_axes(axes, summary)
    counts = summary["level_trials"].values
    common = counts >= counts.max() / 20  # a rare level has few subjects' histories, and zigzags
    for values, style in by_state(summary["state_curve"]):
        axes.plot(levels[common], values[common], **style)
    for shares, style in by_state(summary["state_observed"]):
        axes.plot(levels[common], shares[common], "o", ms=2.5, mfc="w", mew=0.7, **style)
    return (
        "Each pooled state's choice probability, averaged over the real trials at each level of "
        f"{summary.attrs['stimulus']} (in bins of equal counts, if it has over 15 values). The "
        "other inputs keep their real values, so any that go with it also shape the curves. "
        "Rings are the real choices, each weighted by the state's probability on its trial."
    )


def _subject_curve(axes: Axes, summary: xr.Dataset) -> str:
    levels = _curve_axes(axes, summary)
    seen = summary["predicted_curve"].notnull().values
    axes.plot(levels[seen], summary["predicted_curve"][seen], color="k", label="Model")
    style: dict[str, Any] = {"ls": "", "marker": "^", "ms": 2.5, "color": ACCENT, "zorder": 3}
    with_bars(axes, levels, summary["observed_curve"], label="Choices", **style)
    axes.set_title(f"Subject {short(summary.attrs['example_subject'], 16)}")
    axes.legend(handlelength=1)
    why = (
        " Of the subjects with at least the median number of trials, this one's states are most "
        "like the pooled ones."
    )
    return (
        f"The choices of subject {summary.attrs['example_subject']}, with 95% intervals over its "
        "sessions, and what its own model predicts for the same trials from the earlier ones."
    ) + ("" if "example_is_named" in summary.attrs else why)


def _shares(axes: Axes, summary: xr.Dataset) -> str:
    shares = summary.sel(measure="occupancy")
    marks.categories(axes, (short(name, 14) for name in marks.labels(summary["state"])), room=24)
    for k, (own, style) in enumerate(by_state(shares["subject_profile"])):
        axes.plot(k + marks.jitter(len(own)), own, "o", ms=2.5, mew=0, **style)
    places = range(summary.sizes["state"])
    with_bars(axes, places, shares["profile"], color="k", ls="", marker="_", ms=14, zorder=3)
    axes.set(ylabel="Share of trials", ylim=(0, None))
    return "The states' shares of the trials. Dots are subjects."


def opening(behaviour: xr.Dataset) -> Sheet:
    weights = Panel(_weights, f"The choice weights, with {intervals(behaviour)}.")
    below, has_states = [], behaviour.sizes["state"] > 1
    if "state_curve" in behaviour:
        below.append(Panel(_state_curves, "Psychometric curves.", data=[behaviour.isel(choice=1)]))
    if has_states:
        below.append(Panel(_shares))
    rows = [Row([weights], 2.0, columns=1), Row(below, 1.8, columns=max(len(below), 1))]
    return opening_sheet(behaviour, rows, marks.state_key(behaviour) if has_states else [])


def sheet(paper: PaperSummaries) -> Sheet:
    n_choices, tau = paper.behaviour.sizes["choice"], paper.scores.attrs["tau"]
    shown = [1] if n_choices == 2 else range(min(n_choices, 10))
    choices = [paper.behaviour.isel(choice=choice) for choice in shown]
    at_tau = f", at τ = {tau:g}" if tau > 0 else ""
    a = Panel(
        partial(panels.state_scores, shown=paper.n_states),
        f"The pooled model's held-out gain over a coin{at_tau}, with {intervals(paper.behaviour)}. "
        "The band marks the K of the other panels.",
        data=[paper.scores],
        needs="state_scores",
        name="scores",
    )
    b = Panel(_weights, width=1 if n_choices == 2 else 2)
    c = Panel(_state_curves, data=choices, needs="psychometric", name="psychometric curves")
    d = Panel(_subject_curve, data=choices, needs="psychometric", name="an example subject's curve")
    curves = [Row([c, d], 2.1)] if n_choices == 2 else [Row([c], 1.7), Row([d], 1.8)]
    is_crowded = paper.behaviour["weights"][0].size > MOST_IN_HALF_A_ROW
    top = [Row([a], 1.8), Row([b], 2.2, columns=1)] if is_crowded else [Row([a, b], 2.2)]
    return paper.sheet("Figure 2. The states and their choices", [*top, *curves])
