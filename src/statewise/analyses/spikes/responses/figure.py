"""The neurons' responses to events, against the model's."""

from functools import partial
from math import ceil
from textwrap import fill

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from statewise.analyses.spikes.drawing import colour_bar, colour_limit, neuron_axis, time_label
from statewise.plots import marks
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.support.arrays import Floats

_EXAMPLES = 4
_EVENTS_IN_LINE, _KERNELS_IN_LINE = 5, 15
_KERNEL_CAPTIONS = {
    "kernel": "Every neuron's kernels.",
    "signal_kernel": "The kernels of the continuous signals, for a rise of 1 SD in one bin.",
}


def _changes(summary: xr.Dataset) -> xr.DataArray:
    """(source, time, neuron): rates less the neuron's recorded mean, over that mean's root.

    On this scale, counting noise is about as large in every neuron.
    """
    rates = summary["rate"].dropna("time", how="all")
    means = rates.sel(source="recorded", drop=True).mean("time")
    return (rates - means) / means.where(means > 0, 1) ** 0.5


def _heat_map(axes: Axes, summary: xr.Dataset, source: str) -> None:
    changes = _changes(summary)
    # Sorting by the recorded peaks would draw a sequence even in noise.
    limit = colour_limit(changes.sel(source="recorded").values)
    modelled = changes.sel(source="model").values.clip(-limit, limit)
    modelled = modelled - modelled.mean(axis=0)
    trend = np.linalg.svd(np.nan_to_num(modelled), full_matrices=False)[0][:, 0]
    order, times = np.argsort(trend @ modelled), changes["time"].values
    half = (np.median(np.diff(times)) if len(times) > 1 else summary.attrs["bin_width"]) / 2
    shown = changes.reindex(time=summary["time"].sel(time=slice(times[0], times[-1])))
    extent = times[0] - half, times[-1] + half, len(order) + 0.5, 0.5
    rows = shown.sel(source=source).values.T[order]
    image = axes.imshow(rows, "PuOr_r", aspect="auto", interpolation="nearest", extent=extent)
    image.set_clim(-limit, limit)
    _mark_event(axes)
    axes.set(title=source.capitalize(), xlabel=time_label(summary.attrs["align"]))
    neuron_axis(axes, marks.labels(summary["neuron"][order]))
    if source == "model":
        colour_bar(axes, image, "(Rate − mean) ÷ √mean")


def _mark_event(axes: Axes) -> None:
    if axes.get_xlim()[0] < 0 < axes.get_xlim()[1]:
        marks.event_line(axes, 0)


def _against_model(axes: Axes, rates: xr.DataArray, colour: str | Floats) -> None:
    axes.plot(rates["time"], rates.sel(source="recorded"), "o", color=colour, ms=1.8, mew=0)
    axes.plot(rates["time"], rates.sel(source="model"), color=colour, lw=0.9)


def _group_colours(summary: xr.Dataset) -> list[str] | Floats:
    """None of them is a state's."""
    n_groups = summary.sizes["group"]
    return ["k"] if n_groups == 1 else colormaps["plasma"](np.linspace(0, 0.8, n_groups))


def _fit_to_recorded(axes: Axes, rates: xr.DataArray) -> None:
    """Keep a prediction that runs away from flattening the data, and say how high it goes."""
    recorded, highest = rates.sel(source="recorded"), rates.sel(source="model").max().item()
    low, high = recorded.min().item(), recorded.max().item()
    if highest > 2 * high > 0:
        axes.set_ylim(0.8 * low - 0.05 * high, 1.5 * high)
        text, backing = f"Model peak {highest:,.3g}", {"fc": "w", "lw": 0, "pad": 1}
        axes.text(
            0.98, 0.98, text, transform=axes.transAxes, ha="right", va="top", size=5.5, bbox=backing
        )


def _most_modulated(summary: xr.Dataset) -> list[int]:
    """The neurons whose recorded rates vary most over time and groups.

    The root of a rate has about the same counting noise in every neuron, and tames bursts.
    """
    roots = summary["group_rate"].sel(source="recorded") ** 0.5
    variances = roots.weighted(summary["group_seconds"].fillna(0)).var(["group", "time"])
    return list(np.argsort(-variances.values)[:_EXAMPLES])


def _example(axes: Axes, summary: xr.Dataset, neuron: int) -> None:
    for group, colour in enumerate(_group_colours(summary)):
        _against_model(axes, summary["group_rate"].isel(group=group, neuron=neuron), colour)
    _fit_to_recorded(axes, summary["group_rate"].isel(neuron=neuron))
    _mark_event(axes)
    title = f"Neuron {marks.short(summary['neuron'].values[neuron], 16)}"
    axes.set(title=title, xlabel=time_label(summary.attrs["align"]), ylabel="Rate (Hz)")


def _population(axes: Axes, summary: xr.Dataset, event: int, columns: int) -> None:
    rates, title = (
        summary["event_rate"].isel(event=event).mean("neuron"),
        summary["event"].values[event],
    )
    _against_model(axes, rates, "k")
    _fit_to_recorded(axes, rates)
    _mark_event(axes)
    axes.set_title(marks.short(title, 21), size=6.5)
    if event % columns == 0:
        axes.set_ylabel("Mean rate (Hz)")
    if event + columns >= summary.sizes["event"]:
        axes.set_xlabel("Time from event (s)")


def _kernels(axes: Axes, summary: xr.Dataset, dim: str, chosen: slice) -> None:
    """A tile for each kernel and state, whose rows are the neurons, from rises down to falls."""
    kernels = summary[f"{dim}s"].rename({dim: "tile"})
    kernels, limit = kernels.isel(tile=chosen), colour_limit(kernels.values)
    states = [name for name, _ in marks.names_and_colours(summary)]
    states = ["All states"] if kernels.attrs["shared_by_states"] else states
    names = []
    for place, name in enumerate(marks.labels(kernels["tile"])):
        values = kernels.isel(tile=place).dropna("lag", how="all").values[:, : len(states)]
        order = np.argsort(-values.mean(axis=2), axis=0)[..., None]
        rows = np.take_along_axis(values, order, axis=0).transpose(1, 0, 2)
        extent = place - 0.46, place + 0.46, len(states) - 0.5, -0.5
        image = axes.imshow(np.vstack(list(rows)), "PuOr_r", aspect="auto", extent=extent)
        image.set(clim=(-limit, limit), interpolation="nearest")
        event, _, window = name.rpartition(" ")
        seconds = values.shape[2] * summary.attrs["bin_width"]
        names.append(f"{marks.short(event, 28)}, {seconds:.2g} s {window}")
    if len(names) <= 5:
        axes.set_xticks(range(len(names)), [fill(name, 100 // len(names)) for name in names])
        axes.set_xlim(-0.5, len(names) - 0.5)
    else:
        marks.categories(axes, names)
    axes.hlines(np.arange(1, len(states)) - 0.5, *axes.get_xlim(), color="w", lw=1.5)
    axes.set_yticks(range(len(states)), states)
    axes.spines[:].set_visible(False)
    colour_bar(axes, image, "Change in log rate", 0.015)


def _kernel_row(summary: xr.Dataset, dim: str) -> list[Row]:
    """A row for each line of kernels, under one letter."""
    n_kernels, shared = summary.sizes[dim], summary[f"{dim}s"].attrs["shared_by_states"]
    size = ceil(n_kernels / ceil(n_kernels / _KERNELS_IN_LINE))
    lines = [
        partial(_kernels, dim=dim, chosen=slice(n, n + size)) for n in range(0, n_kernels, size)
    ]
    caption = (
        f"{_KERNEL_CAPTIONS[dim]} In each tile, time runs from left to right over the lags that "
        "hold data, and the rows are the neurons, sorted from those that rise to those that fall."
    )
    height = max(1.1, 0.3 * (1 if shared else summary.sizes["state"])) + (1.1 if size > 5 else 0.5)
    return [Row([Panel(lines, caption)], height, columns=1)]


def sheet(summary: xr.Dataset) -> Sheet:
    maps = Panel(
        [partial(_heat_map, source=source) for source in marks.labels(summary["source"])],
        "Each neuron's mean rate around the event's first occurrence in a trial, as recorded and "
        "as the model predicts it. Neurons with similar predictions are neighbours.",
    )
    examples = Panel(
        [partial(_example, neuron=neuron) for neuron in _most_modulated(summary)],
        "The neurons whose recorded rates vary most.",
    )
    n_events = summary.sizes["event"]
    columns = ceil(n_events / ceil(n_events / _EVENTS_IN_LINE))  # as a row spreads its panels
    events = Panel(
        [partial(_population, event=event, columns=columns) for event in range(n_events)],
        "The mean over neurons around each event, in which rises and falls can cancel.",
    )
    rows = [
        Row([maps], 2.2),
        Row([examples], 1.6),
        Row([events], 1.6 if n_events == columns else 1.15, columns),
    ]
    for dim in _KERNEL_CAPTIONS:
        if dim in summary.dims:
            rows += _kernel_row(summary, dim)
    key = [
        marks.key_line("Recorded", "k", lw=0, marker="o", ms=2.5),
        marks.key_line("Model", "k", lw=0.9),
    ]
    if summary.sizes["group"] > 1:
        groups = zip(marks.labels(summary["group"]), _group_colours(summary), strict=True)
        key += [marks.key_line(marks.short(name), colour) for name, colour in groups]
    footnote = (
        "The model predicts each bin from the events and the spikes before it, on the trials that "
        "it was fitted to, so this checks the fit and is no held-out test. Times that hold no "
        "data, or hardly any, are left blank."
    )
    return Sheet("Spikes: responses to events", summary, rows, key, footnote)
