"""Panels of held-out scores."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from statewise.plots import marks
from statewise.plots.marks import ACCENT, BITS, GREY, PALE, with_bars
from statewise.plots.section import with_interval
from statewise.support.arrays import Array
from statewise.validation.findings import finding_named


def _state_axis(axes: Axes, counts: Array, shown: int | None = None) -> None:
    axes.set(xlabel="States", ylabel=BITS, xlim=(counts.min() - 0.4, counts.max() + 0.4))
    marks.whole_ticks(axes)
    if shown is not None:
        axes.axvspan(shown - 0.25, shown + 0.25, color="#EEEEEE", lw=0, zorder=0)


def _shades(n: int) -> Array:
    return np.asarray(colormaps["Purples"](np.linspace(1, 0.45, n))[::-1])


def state_scores(axes: Axes, scores: xr.Dataset, shown: int) -> None:
    counts = scores["n_states"].values
    if "bits_fixed" in scores:
        with_bars(axes, counts, scores["bits_fixed"], color=GREY, label="Fixed", marker="s", ms=2)
        with_bars(axes, counts, scores["bits"], color=ACCENT, label="Input-driven", ms=2)
        axes.legend(title="Transitions", loc="lower right", alignment="left")
    else:
        with_bars(axes, counts, scores["bits"], color="k")
    _state_axis(axes, counts, shown)


def gains_by_subject(axes: Axes, summary: xr.Dataset, finding: str, over: str) -> str:
    """Each subject's held-out gain in rising order, on the interval of the cohort's `finding`."""
    _, _, value, low, high = finding_named(summary, finding)
    axes.axhspan(low, high, color=PALE, alpha=0.5, lw=0)
    axes.axhline(value, color=GREY)
    marks.zero_line(axes)
    axes.plot(np.sort(summary["subject_gain"].values), "o", color="black")
    axes.set(xticks=[], xlabel="Subjects", ylabel="Held-out gain (bits/trial)")
    return (
        f"The pooled model's gain over {over} on each subject's held-out choices, and on all "
        f"with its 95% interval (grey): {with_interval(value, low, high)} bits a trial."
    )


def scores_by_states(axes: Axes, scores: xr.Dataset) -> None:
    bits = scores["bits_by_tau"].drop_sel(n_states=1)
    counts, taus = bits["n_states"].values, bits["tau"].values
    for n, (tau, colour) in enumerate(zip(taus, _shades(len(taus)), strict=True)):
        offset = (n - (len(taus) - 1) / 2) * 0.4 / len(taus)
        style = {"color": colour, "label": f"τ = {tau:g}", "marker": marks.pattern(n)["marker"]}
        with_bars(axes, counts + offset, bits.isel(tau=n), ls="", **style)
    _state_axis(axes, counts)
    axes.legend(
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=1 + len(taus) // 10,
        handlelength=1,
        frameon=True,
    )


def gains_by_tau(axes: Axes, scores: xr.Dataset) -> None:
    gains = scores["gain_by_tau"].drop_sel(n_states=1)
    counts, taus = gains["n_states"].values, gains["tau"].values
    for n, (K, colour) in enumerate(zip(counts, _shades(len(counts)), strict=True)):
        style = {"color": colour, "label": f"{K} states", "marker": marks.pattern(n)["marker"]}
        with_bars(axes, taus, gains.isel(n_states=n), **style)
    marks.search_axis(axes, taus, "Filter span τ (trials)")
    marks.zero_line(axes)
    axes.set_ylabel("Gain over fixed (bits/trial)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), ncols=1 + len(counts) // 10)


def subject_scores(axes: Axes, scores: xr.Dataset, shown: int) -> None:
    bits, counts = scores["subject_bits"].transpose("n_states", ...), scores["n_states"].values
    alone = "o" if len(counts) == 1 else ""
    axes.plot(counts, bits, color=PALE, lw=0.6, marker=alone)[0].set_label("Each subject")
    axes.plot(counts, bits.mean("subject"), "o-", color=ACCENT, label="Their mean")
    axes.plot(counts, scores["bits"].sel(estimate="value"), "s-", color="k", label="Pooled fit")
    _state_axis(axes, counts, shown)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def prior_scores(axes: Axes, scores: xr.Dataset) -> None:
    widths = scores["prior_sd"].values
    with_bars(axes, widths, scores["prior_bits_less_best"], color="k")
    marks.search_axis(axes, widths, "Prior width σ")
    marks.zero_line(axes)
    axes.set_ylabel("Score less the best (bits/trial)")
