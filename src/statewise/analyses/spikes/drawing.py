"""Labels and marks that the figures of the spike states share."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.image import AxesImage

from statewise.plots import marks
from statewise.support.arrays import Array

_MOST_NAMED = 16


def time_label(event: str) -> str:
    """On two lines if it is too long for a small panel."""
    return fill(f"Time from {marks.short(event, 16)}\N{NO-BREAK SPACE}(s)", 21)


def neuron_axis(axes: Axes, names: Sequence[str]) -> None:
    """For neurons at the heights 1, 2, …, which are named if they are few, and else counted."""
    if len(names) <= _MOST_NAMED:
        axes.set_yticks(range(1, len(names) + 1), [marks.short(name, 12) for name in names])
    else:
        axes.set_yticks([1, len(names)])
    axes.set_ylabel("Neurons")


def colour_limit(values: Array) -> float:
    """The end of a colour scale about 0, which a few extreme values do not stretch."""
    sizes = np.abs(values[np.isfinite(values)])
    return max(float(np.quantile(sizes, 0.98)) if len(sizes) else 0, 1e-3)


def colour_bar(axes: Axes, image: AxesImage, label: str, width: float = 0.04) -> Colorbar:
    """To the right of `axes`. Its `width` is a share of theirs."""
    bar = Colorbar(axes.inset_axes((1 + width, 0, width, 1)), image, label=label)
    bar.ax.spines["outline"].set_visible(False)
    return bar
