"""The spike model's states: when they occur in a trial, and how their kernels differ."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap

from statewise.analyses.spikes.drawing import time_label
from statewise.plots import marks
from statewise.plots.sheet import Panel, Row, Sheet

_LABEL_ROOM = 0.055  # the share of the time axis that one slanted label needs


def _state_lines(axes: Axes, times: xr.DataArray, shares: xr.DataArray, ylabel: str) -> None:
    for values, style in marks.by_state(shares):
        axes.plot(times, values, lw=0.8, **style)
    axes.set(ylabel=ylabel, ylim=(-0.02, 1.02))


def _mark_events(axes: Axes, summary: xr.Dataset) -> None:
    """A line at each event. Those too close to be named apart share the label of the first."""
    times, room = summary["mark_time"].values, _LABEL_ROOM * np.ptp(axes.get_xlim())
    axes.vlines(times, 0, 1, "k", ":", lw=0.5, transform=axes.get_xaxis_transform())
    clusters: list[tuple[float, list[str]]] = []
    for time, name in zip(times, marks.labels(summary["mark_name"]), strict=True):
        if not clusters or time - clusters[-1][0] >= room:
            clusters.append((time, []))
        clusters[-1][1].append(name)
    for time, names in clusters:
        text = marks.short(names[0]) + (f" +{len(names) - 1}" if len(names) > 1 else "")
        label = axes.annotate(text, (time, 1.03), (0, 1), textcoords="offset points")
        label.set(rotation=30, rotation_mode="anchor", size=5.5, annotation_clip=False)


def _example_posterior(axes: Axes, summary: xr.Dataset) -> str:
    times, trial = summary["example_time"], summary.attrs["example_trial"]
    _state_lines(axes, times, summary["example"], "P(state)")
    axes.set_xlim(times.values[0], times.values[-1] + summary.attrs["bin_width"])
    _mark_events(axes, summary)
    axes.set_xlabel(f"Time from {marks.short(times.attrs['align'])} in trial {trial} (s)")
    events = ' Dotted lines are events; "+2" means that two more follow closely.'
    crowded = len(axes.texts) < summary.sizes["mark"]
    return "The states' posterior on one trial." + (events if crowded else "")


def _kernel_colours(kernels: xr.DataArray) -> list[str]:
    """One for each state, or black alone where all states have the same kernel."""
    if kernels.attrs["shared_by_states"]:
        return ["k"]
    return marks.colours_of_states(kernels)


def _kernels(axes: Axes, lags: xr.DataArray, means: xr.DataArray, sems: xr.DataArray) -> None:
    for colour, mean, sem in zip(_kernel_colours(means), means.values, sems.values, strict=False):
        marks.with_band(axes, lags, (mean, mean - sem, mean + sem), color=colour)
    marks.zero_line(axes)
    axes.set_ylabel("Change in log rate")


def _history_kernels(axes: Axes, summary: xr.Dataset) -> str:
    lags = summary["history_lag"]
    _kernels(axes, lags, summary["history_kernel"], summary["history_kernel_sem"])
    differ, top = lags.values[summary["history_p"].values < 0.05], axes.get_xaxis_transform()
    axes.plot(differ, np.full_like(differ, 0.99), "k.", ms=1.5, transform=top)
    axes.set_xlabel("Time from own spike (s)")
    if summary["history_kernel"].attrs["shared_by_states"]:
        return "The spike-history kernel (mean ± SEM over neurons), which all states share."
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
        cmap=ListedColormap(marks.colours_of_states(summary)),
        clim=(0.5, n_states + 0.5),
        aspect="auto",
        interpolation="nearest",
        extent=(times[0], times[-1] + summary.attrs["bin_width"], len(rows) + 0.5, 0.5),
    )
    axes.axvline(0, color="k", lw=0.6)
    order = (
        ""
        if summary.attrs["sort_by"] == "trial"
        else f", by {marks.short(summary.attrs['sort_by'], 16)}"
    )
    axes.set(ylabel=f"Trials{order}", title=marks.short(summary["group"].values[group]))
    axes.set_xlabel(time_label(summary.attrs["align"]))
    marks.whole_ticks(axes, "y")


def _state_shares(axes: Axes, summary: xr.Dataset, group: int) -> None:
    _state_lines(axes, summary["time"], summary["share"][group], "Share of trials")
    marks.event_line(axes, 0)
    axes.set_xlabel(time_label(summary.attrs["align"]))


def _event_kernels(axes: Axes, summary: xr.Dataset, group: int) -> None:
    means, sems = summary["event_kernel"], summary["event_kernel_sem"]
    ends = [(0, (means - sems).min().item()), (0, (means + sems).max().item())]
    axes.update_datalim(ends, updatex=False)  # every group has the same scale
    _kernels(axes, summary["lag"], means.isel(group=group), sems.isel(group=group))
    axes.set_xlabel(time_label(summary.attrs["align"]))


def _event_kernel_sizes(axes: Axes, summary: xr.Dataset, group: int) -> None:
    sizes, colours = summary["event_kernel_rms"], _kernel_colours(summary["event_kernel"])
    for colour, values in zip(colours, sizes.isel(group=group).values, strict=False):
        axes.plot(summary["lag"], values, color=colour)
    axes.set(xlabel=time_label(summary.attrs["align"]), ylabel="RMS change")
    axes.set_ylim(0, 1.05 * sizes.max().item() or None)


def _paths(axes: Axes, summary: xr.Dataset, group: int) -> None:
    mine = summary["path_group"].values == group
    trial, x, y, state = (summary[f"path_{n}"].values[mine] for n in ("trial", "x", "y", "state"))
    points, joined = np.column_stack([x, y]), np.diff(trial) == 0
    segments = np.stack([points[:-1], points[1:]], axis=1)[joined]
    palette = marks.colours_of_states(summary)
    colours = [palette[int(s) - 1] if s > 0 else marks.PALE for s in state[:-1][joined]]
    axes.add_collection(LineCollection(list(segments), colors=colours, capstyle="round", lw=1.2))
    axes.autoscale()
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="x", ylabel="y")


def sheet(summary: xr.Dataset) -> Sheet:
    columns = {
        _state_map: "A row for each group of trials: the likeliest state on each trial.",
        _state_shares: "The share of trials in each state.",
    }
    if "event_kernel" in summary:
        shared = ", which all states share" * summary["event_kernel"].attrs["shared_by_states"]
        columns[_event_kernels] = (
            f"The event's kernel on those trials (mean ± SEM over neurons){shared}."
        )
        columns[_event_kernel_sizes] = (
            "That kernel's root mean square over neurons, in which rises and falls do not cancel."
        )
    if summary.sizes.get("point"):
        columns[_paths] = "The first three paths, coloured by state."
    pathless = summary.sizes.get("point") == 0
    notes = ["No positions fall in these trials, so no paths are drawn."] if pathless else []
    top = [Panel(_example_posterior, width=2.5)]
    if "history_kernel" in summary:
        top.append(Panel(_history_kernels))
    groups = [Panel(partial(draw, group=0), caption) for draw, caption in columns.items()]
    for group in range(1, summary.sizes["group"]):  # the first group's letters head the columns
        groups += [Panel(partial(draw, group=group), letter="") for draw in columns]
    rows = [Row(top, 2), Row(groups, 1.9, len(columns))]
    footnote = "Times and lags that hold no data, or hardly any, are left blank."
    key = marks.state_key(summary)
    return Sheet("Spikes: when the states occur", summary, rows, key, footnote, notes=notes)
