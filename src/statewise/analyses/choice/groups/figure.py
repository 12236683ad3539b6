"""Groups of subjects, quantity by quantity."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from statewise.analyses.choice.difference_panels import (
    by_quantity,
    clearest,
    label_quantity,
    set_colours,
)
from statewise.plots.marks import key_line
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.validation.significance import LEVEL

_TITLE = "Groups of subjects"


def _quantity(axes: Axes, one: xr.Dataset) -> None:
    states, groups = np.arange(one.sizes["measure"]), one["group"].values
    width = 0.8 / len(groups)
    for n, (group, colour) in enumerate(zip(groups, set_colours(one, "group"), strict=True)):
        x, own = states + (n + 0.5) * width - 0.4, one.sel(group=group)
        values = one["value"].values[one["subject_group"] == group]
        left = np.tile(x - width / 4, len(values))
        axes.plot(left, values.ravel(), "o", color=colour, ms=2, mew=0, alpha=0.5)
        axes.errorbar(x, own["mean"], own["margin"], fmt="_", ms=6, color=colour)
    label_quantity(axes, one, states[(one["p_corrected"] < LEVEL).any("pair")])


def _group_key(summary: xr.Dataset) -> list[Artist]:
    sizes = summary["n_subjects"].to_series()
    return [
        key_line(f" {group} (n = {size})", colour)  # a leading _ hides it
        for (group, size), colour in zip(sizes.items(), set_colours(summary, "group"), strict=True)
    ]


def opening(summary: xr.Dataset) -> Sheet:
    order = np.argsort(summary["p"].fillna(1).min("pair").values, kind="stable")
    names = list(dict.fromkeys(summary["quantity"].values[order]))[:4]
    shown = [summary.isel(measure=summary["quantity"] == name) for name in names]
    caption = (
        "The quantities in which the groups differ most clearly. Dots are subjects, bars are 95% "
        "intervals, and a star marks a difference that passes the correction."
    )
    rows = [Row([Panel(_quantity, caption, data=shown)], 1.9, columns=2)]
    return opening_sheet(summary, rows, _group_key(summary))


def sheet(summary: xr.Dataset) -> Sheet:
    if "mean" not in summary:
        return Sheet(_TITLE, summary)
    shown, notes = by_quantity(summary)
    key = _group_key(summary)
    caption = (
        "Each group's mean, with a 95% interval across its subjects (dots). A star marks where "
        "two groups differ, by a permutation test on the largest of all the t statistics; the "
        "intervals are not corrected. Each dot is from a lightly shrunk fit to that subject, which "
        "has its own side bias and knows nothing of the groups. Weights are in logits. In dwell "
        "time, a step of 1 is a doubling."
    )
    rows = [Row([Panel(_quantity, caption, data=shown)], 1.7, columns=3)]
    return Sheet(_TITLE, summary, rows, key, tables=[clearest(summary, "Groups")], notes=notes)
