"""Colours, labels and marks that several panels share."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from math import ceil
from textwrap import wrap
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from statewise.plots.colours import state_colours
from statewise.support.arrays import Array

# What is not a state is drawn in none of the states' colours.
GREY, PALE, ACCENT = "#707070", "#C4C4C4", "#7B3294"
_BLOCKS = ("#E1ECF7", "#FBE4E6", "#E4F2DE", "#FAF1D2", "#ECE3F4")
# In points: a letter's width, the least font size, and the room that a slanted name needs.
_LETTER_WIDTH, _SMALLEST, _SLANT_PITCH = 3.6, 5, 14
_LINE_HEIGHT = 1.15  # of the font size
_AS_WRITTEN: ContextVar[Collection[str]] = ContextVar("as_written", default=())


@contextmanager
def as_written(texts: Collection[str]) -> Iterator[None]:
    """Within this block, `short` and `axis_label` leave these texts just as they are."""
    token = _AS_WRITTEN.set(texts)
    try:
        yield
    finally:
        _AS_WRITTEN.reset(token)


def _is_as_written(text: str) -> bool:
    """A category, such as "Side[left]", counts as its covariate does."""
    return text in _AS_WRITTEN.get() or text.rpartition("[")[0] in _AS_WRITTEN.get()


def labels(values: Any) -> list[str]:
    return [str(value) for value in np.asarray(values).tolist()]


def short(text: str, most: int = 24) -> str:
    """A user's label on one line, of a length that leaves room for the axes."""
    text = " ".join(text.split())
    if len(text) <= most or _is_as_written(text):
        return text
    return f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def axis_label(name: str) -> str:
    """A covariate's name as an axis shows it."""
    if _is_as_written(name):
        return name
    words = name.replace("_", " ")
    return short(words.capitalize() if words.islower() else words)


def names_and_colours(summary: xr.Dataset | xr.DataArray) -> list[tuple[str, str]]:
    """States that only have numbers, as those of spikes do, are called "State 1" and so on."""
    names = labels(summary["state"])
    if summary["state"].dtype.kind == "i":
        names = [f"State {number}" for number in names]
    colours = labels(summary["colour"]) if "colour" in summary.coords else state_colours(names)
    return list(zip(names, colours, strict=True))


def colours_of_states(summary: xr.Dataset | xr.DataArray) -> list[str]:
    return [colour for _, colour in names_and_colours(summary)]


def by_state(values: xr.DataArray) -> Iterator[tuple[Array, dict[str, Any]]]:
    """Each state's part of `values`, and the keywords to draw it with."""
    for k, (name, colour) in enumerate(names_and_colours(values)):
        yield values.isel(state=k).values, {"color": colour, "label": short(name)}


def key_line(label: str, color: Any, lw: float = 2.5, **style: Any) -> Artist:
    """An entry for a sheet's key."""
    return Line2D([], [], color=color, label=label, lw=lw, **style)


def state_key(summary: xr.Dataset) -> list[Artist]:
    return [key_line(short(name), colour) for name, colour in names_and_colours(summary)]


def side_legend(axes: Axes, *entries: Any, **options: Any) -> None:
    axes.legend(*entries, loc="center left", bbox_to_anchor=(1, 0.5), **options)


def block_key(summary: xr.Dataset) -> list[Artist]:
    if "example_block" not in summary:
        return []
    return [
        Patch(color=_BLOCKS[n % len(_BLOCKS)], label=f"Block for {short(name)}")
        for n, name in enumerate(labels(summary["choice"]))
        if (summary["example_block"] == n).any()
    ]


def spans(axes: Axes, codes: Array, colours: Sequence[str], low: float, high: float) -> None:
    """Colour each trial by its code, or not if NaN, between two fractions of the axes' height."""
    edges = np.flatnonzero(np.diff(np.nan_to_num(codes, nan=-1), prepend=-1, append=-1))
    found = [(a, b) for a, b in pairwise(edges) if codes[a] >= 0]
    boxes = [[(a + 0.5, low), (a + 0.5, high), (b + 0.5, high), (b + 0.5, low)] for a, b in found]
    fills = [colours[int(codes[a]) % len(colours)] for a, _ in found]
    shapes = PolyCollection(boxes, facecolors=fills, lw=0, zorder=0)
    shapes.set_transform(axes.get_xaxis_transform())
    axes.add_collection(shapes, autolim=False)


def trial_axis(axes: Axes, session: xr.Dataset, top: float = 1.0) -> Array:
    """Number the session's trials from 1, and shade its blocks."""
    if "example_block" in session:
        spans(axes, session["example_block"].values, _BLOCKS, 0, top)
    axes.set(xlabel="Trial", xlim=(0.5, session.sizes["step"] + 0.5))
    whole_ticks(axes)
    return np.arange(1, session.sizes["step"] + 1)


def whole_ticks(axes: Axes, which: str = "x") -> None:
    locator = MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    getattr(axes, f"{which}axis").set_major_locator(locator)


def categories(axes: Axes, names: Iterable[str], room: int = 0) -> Array:
    """Name the places 0, 1, … along the x axis; some of them, if they are too many to read.

    The names stand level if they fit, on two lines, in an axis with `room` for so many letters.
    Otherwise they slant, or stand upright if they are crowded.
    """
    names = list(names)
    pitch = 72 * axes.bbox.width / axes.figure.dpi / len(names)  # points for each, before layout
    room = min(room, int(pitch * len(names) / _LETTER_WIDTH))
    lines = [wrap(name, max(room // len(names), 1), break_long_words=False) for name in names]
    slanted = any(len(two) > 2 or len(line) * len(names) > room for two in lines for line in two)
    names = names if slanted else ["\n".join(two) for two in lines]
    places, step = np.arange(len(names)), ceil(_LINE_HEIGHT * _SMALLEST / pitch) if slanted else 1
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    if pitch < _SLANT_PITCH:
        slant = {"rotation": 90, "size": min(7, step * pitch / _LINE_HEIGHT)}
    axes.set_xticks(places[::step], names[::step], **(slant if slanted else {}))
    axes.set_xlim(-0.5, len(names) - 0.5)
    return places


def names_depth(axes: Axes) -> float:
    """About how many inches the names of `categories` reach below the axes."""
    if not isinstance(axes.xaxis.get_major_locator(), FixedLocator):
        return 0
    names = axes.get_xticklabels()
    depths = (len(name.get_text()) * np.sin(np.radians(name.get_rotation())) for name in names)
    return float(max(depths, default=0) * _LETTER_WIDTH / 72)


def share_text(share: float) -> str:
    """With two decimals, or three if those would round it to 0 or to 1."""
    distance = min(share, 1 - share)
    if 1e-12 < distance < 0.001:
        return "<0.001" if share < 0.5 else ">0.999"
    return f"{share:z.{3 if 1e-12 < distance < 0.01 else 2}f}"


def search_axis(axes: Axes, values: Array, label: str) -> None:
    """A logarithmic x axis, with ticks at the values that were tried."""
    axes.set(xscale="log", xlabel=label)
    ticks = values[:: 1 + len(values) // 9]
    axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def jitter(n: int) -> Array:
    """Offsets that spread `n` points evenly over half a unit, by the golden ratio."""
    return np.asarray(((np.arange(n) * 0.618034 + 0.5) % 1 - 0.5) / 2)


def zero_line(axes: Axes) -> None:
    axes.axhline(0, color=GREY, lw=0.5, ls=(0, (3, 3)), zorder=1)


def event_line(axes: Axes, x: float) -> None:
    axes.axvline(x, color="k", lw=0.5, ls=":")


def with_band(axes: Axes, x: Any, estimates: Any, alpha: float = 0.2, **style: Any) -> None:
    """A line in its interval, from (estimate, point) values."""
    value, low, high = np.asarray(estimates)
    axes.fill_between(x, low, high, color=style["color"], alpha=alpha, lw=0)
    axes.plot(x, value, **style)


def with_bars(axes: Axes, x: Any, estimates: Any, **style: Any) -> None:
    """Points with their intervals, from (estimate, point) values."""
    value, low, high = np.asarray(estimates)
    axes.vlines(x, low, high, color=style["color"], lw=0.8, zorder=style.get("zorder", 2))
    style.setdefault("marker", "o")
    axes.plot(x, value, **style)


def cell_labels(axes: Axes, texts: Array, dark: Array) -> None:
    """Write in the cells of a square matrix, in white where they are `dark`, if there is room."""
    if len(texts) <= 8:
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": min(6.5, 30 / len(texts))}
        for (row, column), text in np.ndenumerate(texts):
            colour = "w" if dark[row, column] else "k"
            axes.text(column, row, text.replace("-", "−"), c=colour, in_layout=False, **style)


def histogram(axes: Axes, values: Array, weights: Array | None = None, bins: int = 100) -> None:
    """Of whole numbers, in bins that each hold equally many of them."""
    width = 1 + int(np.ptp(values)) // bins
    edges = np.arange(values.min() - 0.5, values.max() + width, width)
    axes.stairs(np.histogram(values, edges, weights=weights)[0], edges, fill=True, color=PALE)
    whole_ticks(axes)
    whole_ticks(axes, "y")


def median_line(axes: Axes, median: float) -> None:
    if np.isfinite(median):
        axes.axvline(median, color="k", ls="--", lw=0.8, label=f"Median {median:g}")
        axes.legend(loc="upper right")


def iteration_axis(axes: Axes, ylabel: str) -> None:
    axes.set(xlabel="EM iteration", ylabel=ylabel)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def em_trace(axes: Axes, trace: xr.DataArray, **style: Any) -> None:
    """An EM trace but for iteration 0, the noisy start, which would dwarf the rest."""
    axes.plot(range(1, len(trace)), trace.values[1:], **style)


def log_likelihood_axis(axes: Axes) -> None:
    """For labelled traces of the negative log-likelihood, in thousands."""
    iteration_axis(axes, "−Log-likelihood (1,000 nats)")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.legend()
