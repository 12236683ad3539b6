"""The spike model's state counts, by held-out score, AIC and BIC."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.plots.marks import GREY, em_trace, log_likelihood_axis
from statewise.plots.section import table
from statewise.plots.sheet import Panel, Row, Sheet


def _fold_scores(axes: Axes, summary: xr.Dataset) -> str:
    counts, scores = summary["n_states"], summary["bits_per_s"].transpose("n_states", ...)
    axes.plot(counts, scores, color=GREY, alpha=0.5, lw=0.5)
    axes.plot(counts, summary["pooled_bits_per_s"], "o-", color="k")
    axes.set(xticks=counts, xlabel="States", ylabel="Held-out gain (bits/s)")
    return (
        f"Gain over constant rates in each of {summary.sizes['fold']} folds of whole trials (grey) "
        "and over all of them (black). More states also fit a smooth signal better, so a rise is "
        "no evidence for states."
    )


def _criteria(axes: Axes, summary: xr.Dataset) -> str:
    for name, style, colour in (("aic", "o-", "k"), ("bic", "s--", GREY)):
        excess = (summary[name] - summary[name].min()) / 1000
        axes.plot(summary["n_states"], excess, style, color=colour, label=name.upper())
    axes.set(xticks=summary["n_states"], xlabel="States", ylabel="Above the lowest (1,000s)")
    axes.legend()
    return "AIC and BIC count every weight in full, although the penalty shrinks them."


def _convergence(axes: Axes, summary: xr.Dataset) -> str:
    counts = summary["n_states"].values[1:]
    for count, shade in zip(counts, np.linspace(0.7, 0, len(counts)), strict=True):
        trace = -summary["trace"].sel(n_states=count) / 1000
        em_trace(axes, trace, color=str(shade), label=f"{count} states")
    axes.axhline(-float(summary["log_likelihood"][0]) / 1000, color="k", ls=":", label="1 state")
    log_likelihood_axis(axes)
    return "The best start for each count."


def sheet(summary: xr.Dataset) -> Sheet:
    counts = table(
        "State counts",
        ("States", summary["n_states"], "d"),
        ("Held-out bits/s", summary["pooled_bits_per_s"], ".2f"),
        ("Log-likelihood", summary["log_likelihood"], ",.0f"),
        ("AIC", summary["aic"], ",.0f"),
        ("BIC", summary["bic"], ",.0f"),
    )
    row = Row([Panel(_fold_scores), Panel(_criteria), Panel(_convergence)], 2.2)
    return Sheet("Spikes: how many states", summary, [row], tables=[counts])
