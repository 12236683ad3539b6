"""Panels that sum over sessions and subjects."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from statewise.plots import marks
from statewise.plots.marks import ACCENT, GREY, PALE, by_state, labels, short, with_bars
from statewise.plots.style import log_scale


def _decades(values: Any) -> tuple[float, float]:
    return 1.0, 10.0 ** max(np.ceil(np.log10(np.max(values))), 1)


def _jitter(n: int, width: float) -> Any:
    return width * ((np.arange(n) * 0.618034 + 0.5) % 1 - 0.5)


def session_lengths(axes: Axes, task: xr.Dataset) -> None:
    subjects = labels(task["session_subject"])
    places = {name: n for n, name in enumerate(dict.fromkeys(subjects))}
    x = np.array([places[name] for name in subjects]) + _jitter(len(subjects), 0.5)
    axes.plot(x, task["n_trials"], "o", color=GREY, ms=2 if len(x) > 200 else 3, mew=0, alpha=0.8)
    marks.categories(axes, (short(name, 16) for name in places), room=90)
    axes.set(ylabel="Trials in a session", ylim=(0, 1.05 * task["n_trials"].max().item()))


def block_lengths(axes: Axes, task: xr.Dataset) -> None:
    lengths = task["block_length"].values
    marks.histogram(axes, lengths)
    marks.median_line(axes, float(np.median(lengths)))
    axes.set(xlabel="Block length (trials)", ylabel="Blocks")


def first_switches(axes: Axes, summary: xr.Dataset) -> None:
    counts = summary["first_switch"][1:]
    marks.histogram(axes, counts["wait"].values, counts.values)
    marks.median_line(axes, counts.attrs["median"])
    axes.set(xlabel="Trials to a matching state", ylabel="Blocks")


def occupancy(axes: Axes, summary: xr.Dataset) -> None:
    kinds = [short(kind, 22) for kind in labels(summary["trials"])]
    places, K = marks.categories(axes, kinds, room=60), summary.sizes["state"]
    for k, ((value, low, high), style) in enumerate(by_state(summary["occupancy"])):
        x = places + 0.8 * (k + 0.5) / K - 0.4
        axes.bar(x, value, 0.72 / K, **style)
        axes.vlines(x, low, high, color="k", lw=0.7)
    axes.set_ylabel("Share of trials")


def state_changes(axes: Axes, summary: xr.Dataset) -> None:
    changes = summary["state_changes"]
    marks.histogram(axes, changes.values, bins=12)
    axes.set(xlabel=f"State changes in {changes.attrs['window']:,} trials", ylabel="Sessions")


def dwell_times(axes: Axes, summary: xr.Dataset) -> None:
    marks.categories(axes, (short(name, 14) for name in labels(summary["state"])))
    for k, (values, style) in enumerate(by_state(summary["dwell"])):
        axes.plot(k + _jitter(len(values), 0.5), values, "o", mew=0, **style)
    medians = summary["dwell_median"].T
    with_bars(axes, np.arange(medians.shape[1]), medians, color="k", ls="", marker="_", ms=14)
    log_scale(axes, "y")
    axes.set(ylabel="Expected dwell (trials)", ylim=_decades(summary["dwell"].values))


def run_lengths(axes: Axes, summary: xr.Dataset) -> None:
    lengths = summary["run_length"].values
    for values, style in by_state(summary["run_survival"]):
        axes.plot(lengths, values, **style)
    log_scale(axes, "x")
    axes.set(xlabel="Run length (trials)", xlim=_decades(lengths))
    axes.set(ylabel="Share at least as long", ylim=(0, 1.02))


def slowing(axes: Axes, summary: xr.Dataset) -> None:
    order = np.argsort(summary["slowing"].sel(estimate="value").values)
    x = marks.categories(axes, (short(name, 16) for name in labels(summary["subject"][order])), 90)
    both = "slowing_fixed" in summary
    gaps = summary["slowing"][order].T
    with_bars(axes, x - 0.14 * both, gaps, ls="", color=ACCENT, label="Input-driven")
    if both:
        gaps = summary["slowing_fixed"][order].T
        with_bars(axes, x + 0.14, gaps, ls="", color=GREY, marker="s", label="Fixed")
        axes.legend(title="Transitions", loc="upper left", alignment="left")
    marks.zero_line(axes)
    axes.set_ylabel("Slowing when disengaged,\n90th percentile (s)")


def session_course(axes: Axes, summary: xr.Dataset) -> None:
    progress = summary["progress"].values
    for values, style in by_state(summary["state_course"]):
        axes.plot(progress, values, lw=0.8, **style)
    if "disengaged_course" in summary:
        away, lines = summary["disengaged_course"].values, []
        for (value, low, high), dashes in ((1 - away, "-"), (away, "--")):
            axes.fill_between(progress, low, high, color="k", alpha=0.12, lw=0)
            if summary.sizes["state"] > 2:  # or the sums would hide the states themselves
                lines += axes.plot(progress, value, color="k", ls=dashes)
        if lines:
            above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
            axes.legend(lines, ["Engaged", "Disengaged"], columnspacing=1, borderaxespad=0, **above)
    axes.set(xlabel="Part of the session (%)", ylabel="P(state)", xlim=(0, 100), ylim=(0, 1))


def reward_dependence(axes: Axes, summary: xr.Dataset) -> None:
    reward = summary["reward"]
    axes.plot(reward, summary["subject_disengaged_by_reward"].T, "o", color=PALE, ms=2, mew=0)
    with_bars(axes, reward, summary["disengaged_by_reward"], color="k", zorder=3)
    axes.set(xlabel=marks.axis_label(reward.attrs["input"]), ylabel="P(disengaged)", ylim=(0, 1))


def certainty(axes: Axes, summary: xr.Dataset) -> None:
    counts, edges = summary["certainty"].values, summary["certainty"].attrs["edges"]
    scale = LogNorm(1, max(counts.max(), 10))
    mesh = axes.pcolormesh(edges, edges, counts, cmap="Purples", norm=scale, rasterized=True)
    axes.plot(edges[[0, -1]], edges[[0, -1]], color="k", ls="--", lw=0.7)
    axes.set(xlabel="P(likeliest state), fixed", ylabel="P(likeliest state), input-driven")
    bar = axes.figure.colorbar(mesh, axes.inset_axes((1.03, 0, 0.04, 1)), label="Trials")
    log_scale(bar.ax, "y")
