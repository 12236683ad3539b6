"""What the figures of groups and of conditions share: a panel for each quantity, and a table."""

import json
import textwrap
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from statewise.plots.marks import categories, labels
from statewise.plots.section import Table, table, with_interval
from statewise.support.arrays import Array
from statewise.validation.findings import significance_tests_in

_COLOURS = ("#332288", "#CC6677", "#117733", "#DDAA33", "#88CCEE", "#882255", "#44AA99", "#777777")
_MAX_PANELS = 18
_MAX_ROWS = 12


def set_colours(summary: xr.Dataset, dim: str) -> list[Any]:
    """Of each "group" or "level": the user's choice, if there is one."""
    names, chosen = labels(summary[dim]), json.loads(summary.attrs.get("level_colours", "{}"))
    many = colormaps["turbo"](0.1 + 0.8 * np.arange(len(names)) / len(names))
    usual = _COLOURS if len(names) <= len(_COLOURS) else many
    return [chosen.get(name, usual[n]) for n, name in enumerate(names)]


def by_quantity(summary: xr.Dataset) -> tuple[list[xr.Dataset], list[str]]:
    """The part of `summary` for each panel, and a note if there is no room for some."""
    names = list(dict.fromkeys(summary["quantity"].values.tolist()))
    shown = [summary.isel(measure=summary["quantity"] == name) for name in names[:_MAX_PANELS]]
    note = f"The figure shows the first {_MAX_PANELS} of {len(names)} quantities."
    return shown, [note] if len(names) > _MAX_PANELS else []


def label_quantity(axes: Axes, one: xr.Dataset, stars: Array) -> None:
    """Name the quantity and its states, and put `stars` at these places along the x axis."""
    top = axes.get_xaxis_transform()
    for x in stars:
        axes.text(x, 1, "*", transform=top, ha="center", va="top", size=10)
    axes.margins(y=0.12)
    categories(axes, one["state_name"].values, room=28)
    axes.set(title=textwrap.fill(str(one["quantity"].values[0]), 36))


def clearest(summary: xr.Dataset, compared: str, what: str = "differences") -> Table:
    """The tests with the smallest `p` (pair, measure). `compared` heads the column of pairs."""
    p = summary["p"].values
    n_tests = np.isfinite(p).sum() or p.size  # with no test, the differences are still shown
    order = np.argsort(p, axis=None, kind="stable")[: min(n_tests, _MAX_ROWS)]
    pairs, measures = np.unravel_index(order, p.shape)
    rows = summary.isel(pair=xr.Variable("row", pairs), measure=xr.Variable("row", measures))
    names = zip(rows["second"].values, rows["first"].values, strict=True)
    differences = zip(rows["difference"].values, rows["difference_margin"].values, strict=True)
    intervals = [with_interval(d, d - margin, d + margin, "+.3g") for d, margin in differences]
    return table(
        f"The {len(pairs)} clearest of {n_tests} {what}; tables/tests.csv has every test",
        ("Quantity", rows["quantity"], ""),
        ("State", rows["state_name"], ""),
        (compared, [f"{second} − {first}" for second, first in names], ""),
        ("Difference (95% interval)", intervals, ""),
        ("p", rows["p"], ".2g"),
        ("Corrected p", rows["p_corrected"], ".2g"),
    )


def tests_table(summary: xr.Dataset, title: str, spec: str) -> list[Table]:
    """A table of all the summary's tests, if it has any. `spec` formats the differences."""
    if not (tests := significance_tests_in(summary)):
        return []
    intervals = [with_interval(test.estimate, test.low, test.high, spec) for test in tests]
    columns = (
        ("Comparison", [test.measure for test in tests], ""),
        ("Difference (95% interval)", intervals, ""),
        ("p", [test.p_value for test in tests], ".2g"),
        ("Corrected p", [test.corrected_p_value for test in tests], ".2g"),
    )
    return [table(title, *columns)]
