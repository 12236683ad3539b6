"""The spike model's states: when they occur in a trial, and how their kernels differ."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap

from statewise.plots import marks
from statewise.plots.section import table
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.plots.style import state_colour


def _state_lines(axes: Axes, times: xr.DataArray, shares: xr.DataArray, ylabel: str) -> None:
    for state, values in enumerate(shares.values.T):
        axes.plot(times, values, color=state_colour(state), lw=0.8)
    axes.set(ylabel=ylabel, ylim=(-0.02, 1.02))


def _example_posterior(axes: Axes, summary: xr.Dataset) -> str:
    _state_lines(axes, summary["example_time"], summary["example"], "Posterior probability")
    events = zip(summary["mark_name"].values[:12], summary["mark_time"].values, strict=False)
    for name, time in events:
        marks.event_line(axes, time)
        label = axes.annotate(name, (time, 1.03), (2, 0), textcoords="offset points")
        label.set(rotation=30, size=5.5, annotation_clip=False)
    align, trial = summary.attrs["example_align"], summary.attrs["example_trial"]
    axes.set_xlabel(f"Time from {align} in trial {trial} (s)")
    return "The states' posterior on one trial."


def _kernels(axes: Axes, lags: xr.DataArray, means: xr.DataArray, sems: xr.DataArray) -> None:
    for state, (mean, sem) in enumerate(zip(means.values, sems.values, strict=True)):
        marks.with_band(axes, lags, (mean, mean - sem, mean + sem), color=state_colour(state))
    marks.zero_line(axes)
    axes.set_ylabel("Change in log rate")


def _history_kernels(axes: Axes, summary: xr.Dataset) -> str:
    lags = summary["history_lag"]
    _kernels(axes, lags, summary["history_kernel"], summary["history_kernel_sem"])
    differ, top = lags.values[summary["history_p"].values < 0.05], axes.get_xaxis_transform()
    axes.plot(differ, np.full_like(differ, 0.99), "k.", ms=1.5, transform=top)
    axes.set_xlabel("Time from own spike (s)")
    test = "signed-rank" if summary.sizes["state"] == 2 else "Friedman"
    return (
        "The spike-history kernel (mean ± SEM over neurons); dots mark lags at which the states "
        f"differ ({test} test across neurons, Holm-corrected p < 0.05)."
    )


def _state_map(axes: Axes, summary: xr.Dataset, group: int) -> None:
    rows = summary["state_map"].values[summary["row_group"].values == group]
    n_states, times = summary.sizes["state"], summary["time"].values
    axes.imshow(
        rows,
        cmap=ListedColormap([state_colour(state) for state in range(n_states)]),
        clim=(0.5, n_states + 0.5),
        aspect="auto",
        interpolation="nearest",
        extent=(times[0], times[-1] + summary.attrs["bin_width"], len(rows) + 0.5, 0.5),
    )
    axes.axvline(0, color="k", lw=0.6)
    order = "" if summary.attrs["sort_by"] == "trial" else f", by {summary.attrs['sort_by']}"
    axes.set(ylabel=f"Trials{order}", title=summary["group"].values[group])
    axes.set_xlabel(f"Time from {summary.attrs['align']} (s)")
    marks.whole_ticks(axes, "y")


def _state_shares(axes: Axes, summary: xr.Dataset, group: int) -> None:
    _state_lines(axes, summary["time"], summary["share"][group], "Share of trials")
    marks.event_line(axes, 0)
    axes.set_xlabel(f"Time from {summary.attrs['align']} (s)")


def _event_kernels(axes: Axes, summary: xr.Dataset, group: int) -> None:
    used = summary["event_kernel"].any(["group", "state"]).values
    shown = summary.isel(lag=used) if used.any() else summary
    means, sems = shown["event_kernel"], shown["event_kernel_sem"]
    ends = [(0, (means - sems).min().item()), (0, (means + sems).max().item())]
    axes.update_datalim(ends, updatex=False)  # every group has the same scale
    _kernels(axes, shown["lag"], means[group], sems[group])
    axes.set_xlabel(f"Time from {summary.attrs['align']} (s)")


def _paths(axes: Axes, summary: xr.Dataset, group: int) -> None:
    mine = summary["path_group"].values == group
    trial, x, y, state = (summary[f"path_{n}"].values[mine] for n in ("trial", "x", "y", "state"))
    points, joined = np.column_stack([x, y]), np.diff(trial) == 0
    segments = np.stack([points[:-1], points[1:]], axis=1)[joined]
    colours = [state_colour(int(s) - 1) if s > 0 else marks.PALE for s in state[:-1][joined]]
    axes.add_collection(LineCollection(list(segments), colors=colours, capstyle="round", lw=1.2))
    axes.autoscale()
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="x", ylabel="y")


def sheet(summary: xr.Dataset) -> Sheet:
    columns = {
        _state_map: "A row for each group of trials: the likeliest state on each trial.",
        _state_shares: "The share of trials in each state.",
    }
    notes = []
    if "event_kernel" in summary:
        columns[_event_kernels] = "The event's whole kernel on them (mean ± SEM over neurons)."
    if summary.sizes.get("point"):
        columns[_paths] = "The first three paths, coloured by state."
    else:
        notes.append("No positions fall in these trials, so no paths are drawn.")
    top = [Panel(_example_posterior, width=2.5)]
    if "history_kernel" in summary:
        top.append(Panel(_history_kernels))
    groups = [Panel(partial(draw, group=0), caption) for draw, caption in columns.items()]
    for group in range(1, summary.sizes["group"]):  # the first group's letters head the columns
        groups += [Panel(partial(draw, group=group), letter="") for draw in columns]
    states = table(
        "States",
        ("State", summary["state"], "d"),
        ("Share of time", summary["occupancy"], ".1%"),
        ("Expected stay (s)", summary["dwell"], ".3g"),
        ("Mean rate (Hz)", summary["rate"], ".3g"),
    )
    key = [marks.key_line(f"State {k + 1}", state_colour(k)) for k in range(summary.sizes["state"])]
    rows = [Row(top, 2), Row(groups, 1.8, len(columns))]
    return Sheet("Spikes: the states", summary, rows, key, tables=[states], notes=notes)
