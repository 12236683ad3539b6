"""Each subject's rates beside the cohort's, and the gain over fixed filters."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.choice.covariates.recipe import covariate_of, is_span
from statewise.plots.marks import GREY, PALE, axis_label, categories, with_bars, zero_line
from statewise.plots.section import table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.plots.style import log_scale

_RIVALS = {"fixed_filters": "Best fixed", "filter_bank": "All spans", "no_values": "No values"}
_MOST_RATES, _MOST_ROWS = 11, 200


def _rate(axes: Axes, one: xr.Dataset) -> None:
    name, (value, low, high) = one["rate"].item(), one["rates"].values
    own = one["subject_rates"].values[:, np.argsort(one["subject_rates"].values[0])]
    axes.axhspan(low, high, color=PALE, alpha=0.5, lw=0)
    axes.axhline(value, color=GREY)
    with_bars(axes, np.arange(own.shape[1]), own, color="black", ls="")
    label = "Span (trials)" if is_span(name) else axis_label(name.rpartition(".")[2])
    axes.set(title=axis_label(covariate_of(name)), xticks=[], xlabel="Subjects", ylabel=label)
    axes.set_xlim(-0.7, own.shape[1] - 0.3)
    if is_span(name):
        log_scale(axes, "y")
        axes.set_ylim(1, 3 * max(own[0].max(), value))
    else:
        axes.set_ylim(-0.02, 1.02)


def _gains(axes: Axes, summary: xr.Dataset) -> str:
    zero_line(axes)
    places = categories(axes, (_RIVALS[rival] for rival in summary["rival"].values), 24)
    with_bars(axes, places, summary["gain"], color="black", ls="")
    axes.set(ylabel="Held-out gain (bits/trial)")
    return (
        "The gain of a one-state GLM with fitted rates over the best fixed filters, over filters "
        "of all the fixed spans at once and, if it has values, over the same model without them. "
        "The 95% intervals are paired."
    )


def sheet(summary: xr.Dataset) -> Sheet:
    names = summary["rate"].values.tolist()[:_MOST_RATES]
    rates = Panel(
        _rate,
        "Each subject's rate from its own choices, in rising order, with a 95% interval over its "
        "sessions. The grey line is the cohort's, with a 95% interval "
        f"{summary.attrs['samples']}.",
        data=[summary.sel(rate=name) for name in names],
    )
    shown = summary["subject_rates"].isel(subject=slice(_MOST_ROWS))

    def cells(name: str) -> list[str]:
        spec = ".1f" if is_span(name) else ".2f"
        return [with_interval(a, b, c, spec) for a, b, c in shown.sel(rate=name).values.T]

    title = "Each subject's rates, with 95% intervals"
    if summary.sizes["subject"] > _MOST_ROWS:
        title += f" (the first {_MOST_ROWS} subjects)"
    columns = [(name.replace(".", ": ").replace("_", " "), cells(name), "") for name in names]
    return Sheet(
        "How fast do the subjects learn and forget?",
        summary,
        [Row([rates, Panel(_gains)], 2.1, columns=4)],
        tables=[table(title, ("Subject", shown["subject"], ""), *columns)],
    )
