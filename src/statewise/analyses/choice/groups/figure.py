"""Groups of subjects, quantity by quantity."""

import textwrap
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from statewise.plots.marks import categories, key_line
from statewise.plots.section import Table, table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet

_TITLE = "Groups of subjects"
_COLOURS = ("#332288", "#CC6677", "#117733", "#DDAA33", "#88CCEE", "#882255", "#44AA99", "#777777")
_MAX_PANELS = 18
_MAX_ROWS = 12


def _colour(group: int, n_groups: int) -> Any:
    if n_groups <= len(_COLOURS):
        return _COLOURS[group]
    return colormaps["turbo"](0.1 + 0.8 * group / n_groups)


def _quantity(axes: Axes, one: xr.Dataset) -> None:
    states, groups = np.arange(one.sizes["measure"]), one["group"].values
    width = 0.8 / len(groups)
    for n, group in enumerate(groups):
        colour = _colour(n, len(groups))
        x, own = states + (n + 0.5) * width - 0.4, one.sel(group=group)
        values = one["value"].values[one["subject_group"] == group]
        left = np.tile(x - width / 4, len(values))
        axes.plot(left, values.ravel(), "o", color=colour, ms=2, mew=0, alpha=0.5)
        axes.errorbar(x, own["mean"], own["margin"], fmt="_", ms=6, color=colour)
    top = axes.get_xaxis_transform()
    for state in states[(one["p_corrected"] < 0.05).any("pair")]:
        axes.text(state, 1, "*", transform=top, ha="center", va="top", size=10)
    axes.margins(y=0.12)
    categories(axes, one["state_name"].values, room=28)
    axes.set(title=textwrap.fill(str(one["quantity"].values[0]), 36))


def _clearest(summary: xr.Dataset) -> Table:
    p = summary["p"].values
    pairs, measures = np.unravel_index(np.argsort(p, axis=None, kind="stable")[:_MAX_ROWS], p.shape)
    rows = summary.isel(pair=xr.Variable("row", pairs), measure=xr.Variable("row", measures))
    groups = zip(rows["second"].values, rows["first"].values, strict=True)
    differences = zip(rows["difference"].values, rows["difference_margin"].values, strict=True)
    intervals = [with_interval(d, d - margin, d + margin, "+.3g") for d, margin in differences]
    return table(
        f"The {len(pairs)} clearest of {p.size} differences; the summary's file has them all",
        ("Quantity", rows["quantity"], ""),
        ("State", rows["state_name"], ""),
        ("Groups", [f"{second} − {first}" for second, first in groups], ""),
        ("Difference (95% interval)", intervals, ""),
        ("p", rows["p"], ".2g"),
        ("Corrected p", rows["p_corrected"], ".2g"),
    )


def sheet(summary: xr.Dataset) -> Sheet:
    if "mean" not in summary:
        return Sheet(_TITLE, summary)
    names = list(dict.fromkeys(summary["quantity"].values.tolist()))
    shown = [summary.isel(measure=summary["quantity"] == name) for name in names[:_MAX_PANELS]]
    sizes = shown[0]["n_subjects"].to_series()
    key = [
        key_line(f" {group} (n = {size})", _colour(n, len(sizes)))  # a leading _ hides it
        for n, (group, size) in enumerate(sizes.items())
    ]
    caption = (
        "Each group's mean, with a 95% interval across its subjects (dots). A star marks where "
        "two groups differ, by a permutation test on the largest of all the t statistics; the "
        "intervals are not corrected. Each dot is from a lightly shrunk fit to that subject, which "
        "has its own side bias and knows nothing of the groups. Weights are in logits. In dwell "
        "time, a step of 1 is a doubling."
    )
    notes = []
    if len(names) > _MAX_PANELS:
        notes.append(f"The figure shows the first {_MAX_PANELS} of {len(names)} quantities.")
    rows = [Row([Panel(_quantity, caption, data=shown)], 1.7, columns=3)]
    return Sheet(_TITLE, summary, rows, key, tables=[_clearest(summary)], notes=notes)
