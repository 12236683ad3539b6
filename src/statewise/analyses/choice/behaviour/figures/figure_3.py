"""Figure 3: the transitions' inputs, weights and matrices, and the search for τ."""

from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from statewise.analyses.choice.behaviour.figures.paper import (
    MOST_IN_HALF_A_ROW,
    PaperSummaries,
    intervals,
)
from statewise.plots import choice_panels as panels
from statewise.plots import marks
from statewise.plots.marks import ACCENT, axis_label, by_state, labels, short, with_bars
from statewise.plots.sheet import Panel, Row, Sheet


def _stimuli_and_choices(axes: Axes, session: xr.Dataset) -> str:
    """The choices stand in rows above and below the stimuli, the first choice lowest."""
    trials, stimulus = marks.trial_axis(axes, session), session["example_stimulus"].values
    axes.plot(trials, stimulus, "o", color="k", ms=1.8, mew=0)
    axes.set(xlabel="", ylabel=fill(axis_label(session.attrs["stimulus"]), 15))
    axes.tick_params(labelbottom=False)
    low, span, choices = stimulus.min(), np.ptp(stimulus), session["choice"]
    heights = low + (span or 1) * np.append(-0.15, 1.15 + 0.15 * np.arange(len(choices) - 1))
    made = session["example_choice"].values
    rows = heights[made[made >= 0].astype(int)]
    axes.plot(trials[made >= 0], rows, "o", color=ACCENT, mfc="none", ms=2.2, mew=0.5)
    for height, name in zip(heights, labels(choices), strict=True):
        place = axes.get_yaxis_transform()
        axes.text(1.005, height, short(name, 12), color=ACCENT, va="center", transform=place)
    axes.set_ylim(heights[0] - 0.1 * (span or 1), heights[-1] + 0.1 * (span or 1))
    return (
        f"The start of a session of subject {session.attrs['example_subject']}: "
        f"{session.attrs['stimulus']} (dots), choices (rings), and up to six transition inputs "
        "before they are centred."
    )


def _transition_inputs(axes: Axes, session: xr.Dataset) -> None:
    trials = marks.trial_axis(axes, session)
    inputs = panels.without_bumps(session)["example_inputs"].isel(input=slice(6))
    looks = [(colour, dashes) for dashes in ("-", ":") for colour in (ACCENT, "k", "#999999")]
    lines = [
        axes.plot(trials, values, color=colour, ls=dashes, lw=0.8)[0]
        for values, (colour, dashes) in zip(inputs.values.T, looks, strict=False)
    ]
    axes.set_ylabel("Transition input")
    names = list(map(axis_label, labels(inputs["input"])))
    marks.side_legend(axes, lines, names, handlelength=1.2)


def _weights(axes: Axes, summary: xr.Dataset) -> str:
    panels.state_weights(axes, panels.without_bumps(summary)["transition_weights_interval"])
    return (
        "The pooled weights for moving into each state, centred over the states. All intervals in "
        f"this figure are {intervals(summary)}. "
        + str(summary.attrs.get("units_of_transition_weights", ""))
    )


def _warm_up(axes: Axes, summary: xr.Dataset) -> str:
    for effect, style in by_state(summary["warm_up_effect_interval"]):
        marks.with_band(axes, 1 + np.arange(effect.shape[1]), effect, 0.15, **style)
    marks.zero_line(axes)
    marks.whole_ticks(axes)
    axes.set(xlabel="Trial", ylabel="Warm-up effect (logits)")
    return "What the bumps over the trial number add to each state's transition logit."


def _bias(axes: Axes, summary: xr.Dataset) -> str:
    panels.state_matrix(
        axes, summary["baseline_interval"], "Transition bias (logits)", "From", "To"
    )
    return "The transition logits at average input, centred within each row, ± half their interval."


def _matrix(axes: Axes, summary: xr.Dataset) -> str:
    panels.state_matrix(axes, summary["transition_matrix"], "Transition probability", "From", "To")
    return "Of the trials in each state, the share that each state follows, under the posterior."


def _shades(n: int) -> list[dict[str, Any]]:
    """Styles for `n` series in rising order, which their markers also tell apart."""
    colours = colormaps["Purples"](np.linspace(1, 0.45, n))[::-1]
    return [{"color": c, "marker": m} for c, m in zip(colours, cycle("os^vDP"))]


def _scores_by_states(axes: Axes, scores: xr.Dataset) -> str:
    bits = scores["bits_by_tau"].drop_sel(n_states=1)
    counts, taus = bits["n_states"].values, bits["tau"].values
    for n, (tau, style) in enumerate(zip(taus, _shades(len(taus)), strict=True)):
        offset = (n - (len(taus) - 1) / 2) * 0.4 / len(taus)
        with_bars(axes, counts + offset, bits.isel(tau=n), ls="", label=f"τ = {tau:g}", **style)
    panels.state_axis(axes, counts)
    marks.side_legend(axes, ncols=1 + len(taus) // 10, handlelength=1, frameon=True)
    return "The held-out score for each filter span τ."


def _gains_by_tau(axes: Axes, scores: xr.Dataset) -> str:
    gains = scores["gain_by_tau"].drop_sel(n_states=1)
    counts, taus = gains["n_states"].values, gains["tau"].values
    for n, (K, style) in enumerate(zip(counts, _shades(len(counts)), strict=True)):
        with_bars(axes, taus, gains.isel(n_states=n), label=f"{K} states", **style)
    marks.search_axis(axes, taus, "Filter span τ (trials)")
    marks.zero_line(axes)
    axes.set_ylabel("Gain over fixed (bits/trial)")
    marks.side_legend(axes, ncols=1 + len(counts) // 10)
    return (
        "The same scores less those of fixed transitions with as many states, which shows the "
        "small effect of τ. These intervals are paired."
    )


def sheet(paper: PaperSummaries) -> Sheet:
    start, scores = paper.sessions[0].isel(step=slice(200)), [paper.scores]
    inputs = [_stimuli_and_choices, _transition_inputs]
    a = Panel(inputs, data=[start], needs="example_inputs", name="transition inputs")
    b = Panel(_weights, needs="transition_weights", name="transition weights")
    c = Panel(_warm_up, needs="warm_up", name="warm-up")
    d = Panel(_bias, width=0.85, needs="transition_matrix", name="transition bias")
    e = Panel(_matrix, width=0.85, needs="transition_matrix", name="transition matrix")
    f = Panel(_scores_by_states, data=scores, needs="tau_scores", name="scores for each τ")
    g = Panel(_gains_by_tau, data=scores, needs="tau_scores", name="scores against τ")
    is_crowded = (~paper.behaviour["is_bump"]).sum() > MOST_IN_HALF_A_ROW
    weights = Row([b, c], 1.8, columns=1 if is_crowded else 2)
    matrices = Row([d, e], max(1.7, 0.9 + 0.25 * min(paper.n_states, 8)))
    rows = [Row([a], 1.05, columns=1), weights, matrices, Row([f, g], 1.8)]
    key = marks.block_key(start) if "example_inputs" in start else []
    return paper.sheet("Figure 3. The transitions", rows, key)
