"""Figure 7: disengagement, against response times, the session's course and reward."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from statewise.analyses.choice.behaviour.figures.paper import OWN_FITS, PaperSummaries, intervals
from statewise.plots import marks
from statewise.plots.marks import ACCENT, GREY, PALE, axis_label, by_state, labels, short, with_bars
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.plots.style import log_scale


def _slowing(axes: Axes, summary: xr.Dataset) -> str:
    order = np.argsort(summary["slowing"].sel(estimate="value").values)
    x = marks.categories(axes, (short(name, 16) for name in labels(summary["subject"][order])), 90)
    shift = 0.14 if "slowing_fixed" in summary else 0
    gaps = summary["slowing"][order].T
    with_bars(axes, x - shift, gaps, ls="", color=ACCENT, label="Input-driven")
    if "slowing_fixed" in summary:
        gaps = summary["slowing_fixed"][order].T
        with_bars(axes, x + shift, gaps, ls="", color=GREY, marker="s", label="Fixed")
        marks.side_legend(axes, title="Transitions", alignment="left")
    marks.zero_line(axes)
    axes.set_ylabel("Slowing when disengaged,\n90th percentile (s)")
    return (
        "How much longer each subject's 90th-percentile response time is when its likeliest state "
        "is disengaged, with 95% intervals over its sessions. The model is not fitted to response "
        "times. A subject needs 10 trials of each kind."
    )


def _course(axes: Axes, summary: xr.Dataset) -> str:
    progress = summary["progress"].values
    for values, style in by_state(summary["state_course"]):
        axes.plot(progress, values, lw=0.8, **style)
    caption = "The states' mean probabilities, with each session stretched to 100 points."
    if "disengaged_course" in summary:
        caption += f" The sums of the engaged and of the other states have {intervals(summary)}."
        away, lines = summary["disengaged_course"].values, []
        for (value, low, high), dashes in ((1 - away, "-"), (away, "--")):
            axes.fill_between(progress, low, high, color="k", alpha=0.12, lw=0)
            if summary.sizes["state"] > 2:  # or the sums would hide the states themselves
                lines += axes.plot(progress, value, color="k", ls=dashes)
        if lines:
            above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
            axes.legend(lines, ["Engaged", "Disengaged"], columnspacing=1, borderaxespad=0, **above)
    axes.set(xlabel="Part of the session (%)", ylabel="P(state)", xlim=(0, 100), ylim=(0, 1))
    return caption


def _reward(axes: Axes, summary: xr.Dataset) -> str:
    reward = summary["reward"]
    axes.plot(reward, summary["subject_disengaged_by_reward"].T, "o", color=PALE, ms=2, mew=0)
    with_bars(axes, reward, summary["disengaged_by_reward"], color="k", zorder=3)
    axes.set(xlabel=axis_label(reward.attrs["input"]), ylabel="P(disengaged)", ylim=(0, 1))
    return (
        f"The probability of being disengaged against {reward.attrs['input']}, for each subject "
        f"(grey) and for all, with {intervals(summary)}; r = {reward.attrs['r']:.2f} over trials. "
        "This is an association, and differs from the transition weight: being disengaged also "
        "loses rewards."
    )


def _certainty(axes: Axes, summary: xr.Dataset) -> str:
    counts, edges = summary["certainty"].values, summary["certainty"].attrs["edges"]
    scale = LogNorm(1, max(counts.max(), 10))
    mesh = axes.pcolormesh(edges, edges, counts, cmap="Purples", norm=scale, rasterized=True)
    axes.plot(edges[[0, -1]], edges[[0, -1]], color="k", ls="--", lw=0.7)
    axes.set(xlabel="P(likeliest state), fixed", ylabel="P(likeliest state), input-driven")
    bar = axes.figure.colorbar(mesh, axes.inset_axes((1.03, 0, 0.04, 1)), label="Trials")
    log_scale(bar.ax, "y")
    return (
        "The probability of each trial's likeliest state, with input-driven and with fixed "
        f"transitions; {summary['certainty'].attrs['surer']:.0%} of trials lie above the diagonal."
    )


def sheet(paper: PaperSummaries) -> Sheet:
    title = "Figure 7. Engagement"
    a = Panel(_slowing, width=2, needs="response_times", name="response times")
    b = Panel(_course, width=1.2, needs="session_course", name="states over a session")
    c = Panel(_reward, needs="reward_dependence", name="reward and disengagement")
    d = Panel(_certainty, needs="fixed_comparison", name="certainty with fixed transitions")
    if paper.appendix:
        return paper.sheet(title, [Row([b, c], 2.1)], footnote=OWN_FITS)
    footnote = OWN_FITS + " The recovery figure tests them on synthetic data." * paper.recovery
    return paper.sheet(title, [Row([a], 2.3), Row([b, c, d], 2.1)], footnote=footnote)
