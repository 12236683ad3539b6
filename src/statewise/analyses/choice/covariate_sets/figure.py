"""Each covariate set's held-out gain over the study's own inputs."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.difference_panels import tests_table
from statewise.plots import marks
from statewise.plots.section import table
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.validation.significance import LEVEL


def _gains(axes: Axes, one: xr.Dataset) -> None:
    places, K = np.arange(one.sizes["set"]), one["n_states"].item()
    rows = places[:, None] + 0.14 + 0.4 * marks.jitter(one.sizes["sample"])
    axes.axvline(0, color=marks.GREY, lw=0.5, ls=(0, (3, 3)))
    axes.plot(one["sample_gain"].values, rows, "o", color=marks.GREY, ms=2, alpha=0.6, mew=0)
    value, low, high = one["gain"].values
    axes.hlines(places - 0.14, low, high, color=marks.ACCENT, lw=0.9)
    fills = np.where(one["p_corrected"] < LEVEL, marks.ACCENT, "white").tolist()
    axes.scatter(value, places - 0.14, 18, fills, edgecolors=marks.ACCENT, zorder=3)
    for place in places[np.isnan(value)]:
        style = {"ha": "center", "va": "center", "color": marks.GREY, "backgroundcolor": "white"}
        axes.text(0.5, place, "The same model", style, transform=axes.get_yaxis_transform())
    axes.set_yticks(places, [marks.short(name, 30) for name in marks.labels(one["set"])])
    axes.set(ylim=(len(places) - 0.5, -0.5), title="One state" if K == 1 else f"{K} states")
    axes.set_xlabel("Held-out gain over the study's inputs (bits/trial)")
    axes.locator_params(axis="x", nbins=5)


def sheet(summary: xr.Dataset) -> Sheet:
    panel = Panel(
        _gains,
        "To the right of zero, a set predicts held-out choices better than the study's own inputs. "
        f"Grey dots are single {summary.attrs['sample']}s. Their mean has a 95% interval "
        f"{summary.attrs['samples']}, and is filled if it differs from zero after the correction "
        "for all the tests here.",
        data=[summary.isel(n_states=n) for n in range(summary.sizes["n_states"])],
    )
    changes = table("The sets", ("Set", summary["set"], ""), ("Change", summary["change"], ""))
    tables = [changes, *tests_table(summary, "Paired gains, in bits a trial", "+.4f")]
    row = Row([panel], 0.9 + 0.32 * summary.sizes["set"])
    return Sheet("Which covariates matter?", summary, [row], tables=tables)
