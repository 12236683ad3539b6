"""Panels of what was fitted: weights, psychometric curves and transition matrices."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from statewise.plots import marks
from statewise.plots.marks import axis_label, by_state, labels, short
from statewise.support.arrays import Array


def _steady_inputs(summary: xr.Dataset, name: str) -> xr.DataArray:
    """The bumps have a panel of their own, unless there are no other inputs."""
    bumps = summary["is_bump"].values
    return summary[name].isel(input=~bumps | bumps.all())


def _weight_axis(axes: Axes, weights: xr.DataArray, room: int = 0) -> Array:
    """Label an axis for W or V. Returns the places, (choice, covariate) or (1, input)."""
    marks.zero_line(axes)
    if "input" in weights.dims:
        axes.set_ylabel("Transition weight")
        return marks.categories(axes, map(axis_label, labels(weights["input"])), room)[None]
    names, choices = list(map(axis_label, labels(weights["covariate"]))), labels(weights["against"])
    if len(choices) == 1:
        axes.set_ylabel(f"Weight for {short(choices[0])}")
    else:
        axes.set_ylabel("Choice weight")
        names = [f"{name} → {short(choice, 12)}" for choice in choices for name in names]
    return marks.categories(axes, names, room).reshape(len(choices), -1)


def _weight_lines(axes: Axes, places: Array, estimates: Array, **style: Any) -> None:
    """Points with their intervals, on one line that is broken between choices."""
    x, *padded = (
        np.pad(a.reshape(places.shape) * 1.0, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        for a in (places, *estimates)
    )
    marks.with_bars(axes, x, padded, **style)


def _state_weights(axes: Axes, weights: xr.DataArray, shift: float = 0, **look: Any) -> None:
    """The states stand a little apart, so that their intervals do not hide each other."""
    places, K = _weight_axis(axes, weights, room=45), weights.sizes["state"]
    for k, (estimates, style) in enumerate(by_state(weights)):
        _weight_lines(
            axes, places + shift + 0.3 * (k - (K - 1) / 2) / K, estimates, **style, **look
        )


def choice_weights(axes: Axes, summary: xr.Dataset) -> None:
    _state_weights(axes, summary["weights"])


def transition_weights(axes: Axes, summary: xr.Dataset) -> None:
    _state_weights(axes, _steady_inputs(summary, "transition_weights"))


def weights_beside_fixed(axes: Axes, summary: xr.Dataset) -> None:
    _state_weights(axes, summary["weights"], -0.15)
    _state_weights(axes, summary["weights_fixed"], 0.15, ls="--", lw=0.7, marker="s", mfc="none")


def subject_weights(axes: Axes, summary: xr.Dataset, name: str, state: int) -> None:
    """`name` is "weights" or "transition_weights"."""
    pooled, own = (
        (summary[n] if name == "weights" else _steady_inputs(summary, n)).isel(state=state)
        for n in (name, f"subject_{name}")
    )
    title, colour = marks.states(summary)[state]
    places, n = _weight_axis(axes, pooled), own.sizes["subject"]
    x = ((np.arange(n)[:, None] + 0.5) / n * 0.7 - 0.45 + places.ravel()).ravel()
    value, low, high = own.values.reshape(3, -1)
    axes.plot(x, value, "o", color=colour, ms=2.2, mew=0)
    _weight_lines(axes, places + 0.35, pooled.values, color="k", ls="", ms=2.5)
    # A state that a subject hardly visits has a vast interval, which must not set the scale.
    bars = [[(at, a), (at, b)] for at, a, b in zip(x, low, high, strict=True)]
    axes.add_collection(LineCollection(bars, lw=0.3, color=colour, alpha=0.6), autolim=False)
    axes.set_title(short(title))


def _curve_axes(axes: Axes, summary: xr.Dataset, of: str) -> Array:
    axes.set(
        xlabel=axis_label(summary.attrs["stimulus"]), ylabel=f"P({short(of)})", ylim=(-0.03, 1.03)
    )
    axes.set_yticks([0, 0.5, 1])
    return summary["level"].values


def state_curves(axes: Axes, summary: xr.Dataset, choice: int) -> None:
    levels = _curve_axes(axes, summary, labels(summary["choice"])[choice])
    counts = summary["level_trials"].values
    common = counts >= counts.max() / 20  # a rare level has few subjects' histories, and zigzags
    for values, style in by_state(summary["state_curve"].isel(choice=choice)):
        axes.plot(levels[common], values[common], marker=".", **style)


def subject_curve(axes: Axes, summary: xr.Dataset, choice: int) -> None:
    one = summary[["observed_curve", "predicted_curve"]].isel(choice=choice)
    levels = _curve_axes(axes, summary, labels(summary["choice"])[choice])
    seen = one["predicted_curve"].notnull().values
    axes.plot(levels[seen], one["predicted_curve"][seen], color="k", label="Model")
    style: dict[str, Any] = {"ls": "", "marker": "^", "ms": 2.5, "color": marks.ACCENT, "zorder": 3}
    marks.with_bars(axes, levels, one["observed_curve"], label="Choices", **style)
    axes.set_title(f"Subject {short(summary.attrs['example_subject'], 16)}")
    axes.legend(handlelength=1)


def warm_up(axes: Axes, summary: xr.Dataset) -> None:
    for (value, low, high), style in by_state(summary["warm_up_effect"]):
        trials = np.arange(1, len(value) + 1)
        axes.fill_between(trials, low, high, color=style["color"], alpha=0.15, lw=0)
        axes.plot(trials, value, **style)
    marks.zero_line(axes)
    marks.whole_ticks(axes)
    axes.set(xlabel="Trial", ylabel="Warm-up effect (logits)")


def state_matrix(axes: Axes, values: xr.DataArray, title: str, rows: str, columns: str) -> None:
    """An (origin, state) table of probabilities or, if it has units, of logits."""
    names, cells = [short(name, 14) for name in labels(values["state"])], values.values
    margins = np.full(cells.shape[-2:], np.nan)
    if "estimate" in values.dims:
        cells, margins = cells[0], cells[2] - cells[0]
    low, high = (cells.min(), cells.max()) if "units" in values.attrs else (0, 1)
    edges = np.arange(len(names) + 1) - 0.5
    axes.pcolormesh(edges, edges, cells, cmap="Greys", vmin=low, vmax=high + 0.25 * (high - low))
    if len(names) <= 7:
        for (row, column), cell in np.ndenumerate(cells):
            text = f"{cell:z.{1 if 'units' in values.attrs else 2}f}".replace("-", "−")
            if np.isfinite(margins[row, column]):
                text += f"\n±{margins[row, column]:.1f}"
            colour = "white" if cell - low > 0.65 * (high - low) else "k"
            if np.isfinite(cell):
                place: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
                axes.text(column, row, text, color=colour, size=min(6.5, 30 / len(names)), **place)
    axes.set_yticks(marks.categories(axes, names, room=38), names)
    axes.set(title=title, ylabel=rows, xlabel=columns, ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
