"""The spike model's states: the spikes under them, their rates, and their transitions."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm, to_rgba_array
from matplotlib.ticker import PercentFormatter

from statewise.analyses.spikes.drawing import colour_bar, colour_limit, neuron_axis
from statewise.analyses.spikes.states.wording import percentage, probability
from statewise.plots import marks
from statewise.plots.marks import colours_of_states
from statewise.plots.section import table
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.plots.style import log_scale
from statewise.support.arrays import Floats, Ints

_TINT = 0.16  # of a state's colour, behind the spikes
_FOLD_RANGE = 100  # a neuron that is silent in a state is drawn at its mean rate over this


def _log_ratios(summary: xr.Dataset) -> Floats:
    """(neuron, state): log₂ of a neuron's rate in a state over its mean rate."""
    ratios = summary["neuron_rate"] / summary["neuron_mean_rate"]
    return np.asarray(np.log2(np.maximum(ratios.values, 1 / _FOLD_RANGE)))


def _neuron_order(summary: xr.Dataset) -> Ints:
    """By the state in which each fires most, and then by how much more."""
    ratios = np.nan_to_num(_log_ratios(summary), nan=-np.inf)
    return np.lexsort((-ratios.max(axis=1), ratios.argmax(axis=1)))


def _raster(axes: Axes, summary: xr.Dataset) -> str:
    order, width = _neuron_order(summary), summary.attrs["bin_width"]
    counts, posterior = summary["raster"].values[:, order].T, summary["raster_posterior"].values
    edges, n_neurons = width * np.arange(len(posterior) + 1), len(order)
    black = int(np.ceil(colour_limit(counts[counts > 0])))
    tints = 1 - _TINT * (
        1 - to_rgba_array(colours_of_states(summary))[posterior.argmax(axis=1), :3]
    )
    # By the square root, so that single spikes show beside bursts.
    picture = tints * (1 - np.sqrt(np.minimum(counts / black, 1)))[..., None]
    extent = 0, edges[-1], n_neurons + 0.5, 0.5
    axes.imshow(np.nan_to_num(picture, nan=1), aspect="auto", extent=extent)

    # The posterior shares the axes, so that it lines up with the spikes. Heights fall upward.
    floor, height = 0.5 - 0.02 * n_neurons, 0.2 * n_neurons
    levels = floor - height * np.cumsum(np.c_[np.zeros(len(posterior)), posterior], axis=1).T
    for colour, low, high in zip(colours_of_states(summary), levels, levels[1:], strict=False):
        low, high = np.repeat(low, 2), np.repeat(high, 2)
        axes.fill_between(np.repeat(edges, 2)[1:-1], low, high, color=colour, lw=0)
    axes.set(xlim=extent[:2], ylim=(extent[2], floor - height))
    neuron_axis(axes, marks.labels(summary["neuron"][order]))
    axes.set_yticks([floor - height / 2], ["P(state)"], minor=True)
    axes.tick_params("y", which="minor", length=0)

    trials, firsts = np.unique(summary["raster_trial"], return_index=True)
    axes.vlines(edges[firsts[1:]], *axes.get_ylim(), color="k", lw=0.8)
    several = f"trials {trials[0]} to {trials[-1]}, end to end"
    axes.set_xlabel(f"Time in {several if len(trials) > 1 else f'trial {trials[0]}'} (s)")
    return (
        f"The states' probabilities, above each neuron's spikes in bins of {1000 * width:g} ms "
        f"(black is {black} or more), which are tinted by the likeliest state. Neurons are ordered "
        "by the state in which they fire most."
    )


def _state_axis(axes: Axes, summary: xr.Dataset, which: str, label: str) -> None:
    """For states at the places 0, 1, …."""
    axis, step = getattr(axes, f"{which}axis"), 1 + summary.sizes["state"] // 13
    axis.set_ticks(range(0, summary.sizes["state"], step), marks.labels(summary["state"][::step]))
    axis.set_label_text(label)
    if which == "x" and summary["state"].dtype.kind != "i":  # the user's names need more room
        marks.categories(axes, marks.labels(summary["state"]), room=40)


def _rates(axes: Axes, summary: xr.Dataset) -> str:
    least = summary["neuron_mean_rate"] / _FOLD_RANGE
    rates = np.maximum(summary["neuron_rate"].values, least.values[:, None])
    places = np.arange(rates.shape[1]) + 0.6 * marks.jitter(len(rates))[:, None]
    lines, few = np.stack([places, rates], axis=2), len(rates) <= 30
    axes.add_collection(LineCollection(list(lines), colors=marks.PALE, lw=0.6 if few else 0.2))
    for x, y, colour in zip(places.T, rates.T, colours_of_states(summary), strict=True):
        axes.plot(x, y, "o", color=colour, ms=3 if few else 1.5, mew=0)
    axes.plot(summary["rate"].values, "k_", ms=12, mew=1.2)
    log_scale(axes, "y")
    axes.set(ylabel="Rate (Hz)", xlim=(-0.5, rates.shape[1] - 0.5))
    _state_axis(axes, summary, "x", "State")
    raised = f" Rates under 1/{_FOLD_RANGE} of a neuron's mean are drawn at that level."
    return (
        "Each neuron's rate in each state, with the mean over neurons in black. The same spikes "
        "decide the states, so some difference is expected by chance."
    ) + (raised if (summary["neuron_rate"] < least).any() else "")


def _relative_rates(axes: Axes, summary: xr.Dataset) -> str:
    order = _neuron_order(summary)
    ratios = _log_ratios(summary)[order]
    limit, extent = colour_limit(ratios), (-0.5, ratios.shape[1] - 0.5, len(order) + 0.5, 0.5)
    image = axes.imshow(ratios, "PuOr_r", aspect="auto", interpolation="nearest", extent=extent)
    image.set_clim(-limit, limit)
    bar = colour_bar(axes, image, "Rate ÷ the neuron's mean")
    bar.set_ticks([-limit, 0, limit], labels=[f"{2**end:.3g}" for end in (-limit, 0, limit)])
    neuron_axis(axes, marks.labels(summary["neuron"][order]))
    _state_axis(axes, summary, "x", "State")
    return "The same rates against each neuron's own mean, in the raster's order."


def _transitions(axes: Axes, summary: xr.Dataset) -> str:
    matrix = summary["transitions"].values
    image = axes.imshow(matrix, "Greys", PowerNorm(0.5, 0, 1), aspect="auto")
    marks.cell_labels(axes, np.vectorize(probability)(matrix), matrix > 0.35)
    for text in axes.texts:
        text.set_fontsize(6.5 if len(matrix) < 7 else 5.5)
    if not axes.texts:
        colour_bar(axes, image, "Probability")
    _state_axis(axes, summary, "x", "To state")
    _state_axis(axes, summary, "y", "From state")
    return f"The probability of each transition, in a bin of {1000 * summary.bin_width:g} ms."


def _bars(axes: Axes, summary: xr.Dataset, values: Floats, texts: list[str], label: str) -> None:
    """A bar for each state, level with its row of the transition matrix."""
    bars = axes.barh(range(len(values)), values, 0.6, color=colours_of_states(summary))
    if len(values) <= 12:
        axes.bar_label(bars, texts, padding=2, size=6.5)
    axes.set(xlabel=label, xlim=(0, 1.35 * values.max()), ylim=(len(values) - 0.5, -0.5))
    _state_axis(axes, summary, "y", "State")


def _dwell(axes: Axes, summary: xr.Dataset) -> str:
    longest = summary.attrs["longest_trial"]
    dwell, beyond = summary["dwell"].values, summary["outlasts_trials"].values
    texts = [
        f">{longest:.3g}" if cut else f"{stay:.3g}" for stay, cut in zip(dwell, beyond, strict=True)
    ]
    _bars(axes, summary, np.minimum(dwell, longest), texts, "Mean stay (s)")
    cut_off = ", up to the length of the longest trial" if beyond.any() else ""
    return f"The mean stay (dwell time) that those probabilities imply{cut_off}."


def _occupancy(axes: Axes, summary: xr.Dataset) -> str:
    shares = summary["occupancy"].values
    _bars(axes, summary, shares, [percentage(share) for share in shares], "Share of time")
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, axes.get_xlim()[1])])
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return "Each state's share of the time (occupancy)."


def opening(summary: xr.Dataset) -> Sheet:
    raster = Panel(_raster, "The states' probabilities, above each neuron's spikes.")
    rows = [Row([raster], 2.5, columns=1), Row([Panel(_dwell), Panel(_occupancy)], 1.3)]
    return opening_sheet(summary, rows, marks.state_key(summary))


def sheet(summary: xr.Dataset) -> Sheet:
    rows = [
        Row([Panel(_raster)], 2.9, columns=1),
        Row([Panel(_rates), Panel(_relative_rates)], 2.1),
    ]
    if (n_states := summary.sizes["state"]) > 1:
        matrix = Panel(_transitions, width=max(1.2, 0.3 * min(n_states, 8)))
        height = 1.1 + 0.15 * min(n_states, 12)
        rows.append(Row([matrix, Panel(_dwell), Panel(_occupancy)], height))
    states = table(
        "States",
        ("State", summary["state"], ""),
        ("Share of time", [percentage(share) for share in summary["occupancy"].values], ""),
        ("Mean stay (s)", summary["dwell"], ".3g"),
        ("Mean rate (Hz)", summary["rate"], ".3g"),
        ("Against the overall mean", summary["relative_rate"] - 1, "+.0%"),
    )
    return Sheet("Spikes: the states", summary, rows, marks.state_key(summary), tables=[states])
