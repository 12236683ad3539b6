"""Synthetic recovery: the gain of input-driven transitions, the weights and the states."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.plots.choice_panels import state_matrix
from statewise.plots.marks import GREY, by_state, with_bars, zero_line
from statewise.plots.section import table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.validation.findings import finding_named

_TITLE = "Recovery from simulated data"
_TRUTHS = {"fixed": "Fixed", "driven": "Input-driven"}


def _gains(axes: Axes, summary: xr.Dataset) -> str:
    truths = [truth for truth in _TRUTHS if truth in summary["truth"]]
    zero_line(axes)
    own = summary["bits"].sel(level="subject")
    gains = own.sel(model="driven") - own.sel(model="fixed")
    for place, truth in enumerate(truths):
        each = gains.sel(truth=truth)
        axes.plot(place + np.linspace(-0.36, -0.12, each.size), each, "o", color=GREY, ms=2)
    for shift, level, label, face in ((0, "subject", "Own", "k"), (0.2, "pooled", "Pooled", "w")):
        x, gain = np.arange(len(truths)) + shift, summary["gain"].sel(level=level, truth=truths)
        with_bars(axes, x, gain.T, ls="", color="k", mfc=face, ms=4, label=f"{label} fits")
    axes.set_xticks(range(len(truths)), [_TRUTHS[truth] for truth in truths])
    axes.set(xlabel="Simulated transitions", ylabel="Gain of input-driven (bits/trial)")
    axes.legend(handletextpad=0)
    return (
        "The held-out gain of input-driven over fixed transitions on each synthetic set, for each "
        "subject (grey) and for all, with 95% intervals. Subjects differ, so inputs can "
        "help a pooled fit even where every subject's transitions are fixed."
    )


def _scatter(axes: Axes, values: xr.DataArray) -> None:
    for own, style in by_state(values):
        true, fitted = own.reshape(2, -1)
        axes.plot(true, fitted, "o", ms=2, mew=0, alpha=0.8, **style)
    axes.locator_params(nbins=5)
    axes.axline((0, 0), slope=1, color="black", lw=0.5, ls=":")


def _weights(axes: Axes, summary: xr.Dataset) -> str:
    _scatter(axes, summary["weights"])
    axes.set(xlabel="True weight", ylabel="Fitted weight", title="Choice weights")
    axes.legend(loc="upper left", handletextpad=0, markerscale=2, labelspacing=0.2)
    return "Every subject's choice weights."


def _deviations(part: str, name: str, axes: Axes, summary: xr.Dataset) -> str:
    _scatter(axes, summary[f"{name}_deviation"])
    r = finding_named(summary, f"recovery_{part}_weights").value
    title = f"{part.capitalize()} weights, r = {r:.2f}"
    axes.set(xlabel="True deviation (logits)", ylabel="Fitted deviation (logits)", title=title)
    return f"The {part} weights less the pooled fit's, times each covariate's spread."


def _confusion(source: str, axes: Axes, summary: xr.Dataset) -> str:
    counts = summary["confusion"].sel(source=source)
    title = f"{source.capitalize()} parameters: {np.trace(counts) / float(counts.sum()):.1%}"
    shares = counts / counts.sum("state").clip(1)
    state_matrix(axes, shares, title, "True state", "Decoded state")
    for label in axes.get_xticklabels():  # the panel is too narrow for level names
        label.set(rotation=35, ha="right", rotation_mode="anchor")
    if source == "true":
        return "The same under the true parameters, which no fit can expect to beat."
    return "How often each true state is decoded as each state, and the overall accuracy."


def sheet(summary: xr.Dataset) -> Sheet:
    panels, tables = [Panel(_weights)], []
    if "gain" in summary:
        panels.insert(0, Panel(_gains))
        own, pooled = (summary["gain"].sel(level=level).values for level in ("subject", "pooled"))
        gains = table(
            "Held-out gain of input-driven transitions, in bits a trial (95% interval)",
            ("Simulated transitions", [_TRUTHS[truth] for truth in summary["truth"].values], ""),
            ("Subjects' own fits", [with_interval(*gain) for gain in own], ""),
            ("Pooled fits", [with_interval(*gain) for gain in pooled], ""),
        )
        tables.append(gains)
    for part, name in (("choice", "weights"), ("transition", "transition_weights")):
        if f"{name}_deviation" in summary:
            panels.append(Panel(partial(_deviations, part, name)))
    if summary.sizes["state"] > 1:
        panels += [Panel(partial(_confusion, source)) for source in ("fitted", "true")]
    footnote = (
        "Simulated data: each subject's sessions were simulated in closed loop from its own fit, "
        "and then fitted from fresh starts."
    )
    return Sheet(_TITLE, summary, [Row(panels, 2.35, columns=3)], footnote=footnote, tables=tables)
