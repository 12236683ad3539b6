"""The decoders, the single units, and each region's mean rate by behavioural state."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.signals.figure import signal_rows, signal_tables
from statewise.plots.marks import (
    ACCENT,
    GREY,
    PALE,
    categories,
    jitter,
    labels,
    short,
    state_key,
    with_bars,
    zero_line,
)
from statewise.plots.section import Table, table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.validation.significance import LEVEL

_TITLE = "Do the neurons tell the behavioural state?"
_MOST_UNITS, _MOST_RATES = 20, 4


def _decoders(axes: Axes, one: xr.Dataset) -> None:
    zero_line(axes)
    places = categories(axes, map(short, labels(one["source"])), 24)
    own = one["session_correlation"].values
    axes.plot(
        places - 0.2 + jitter(len(own))[:, None] / 2, own, "o", ms=2, color=GREY, alpha=0.5, mew=0
    )
    for passes, colour in ((False, "black"), (True, ACCENT)):
        chosen = (one["p_corrected"].values < LEVEL) == passes
        with_bars(axes, places[chosen] + 0.1, one["correlation"][:, chosen], color=colour, ls="")
    axes.set(title=short(one["tested"].item(), 30), ylabel="Held-out r above chance")


def _units(axes: Axes, one: xr.Dataset) -> None:
    p = one["unit_p"].dropna("unit").values
    shares = np.histogram(p, edges := np.linspace(0, 1, 21))[0] / max(len(p), 1)
    axes.stairs(shares, edges, fill=True, color=PALE)
    axes.axhline(edges[1], color="black", lw=0.6, ls="--")
    axes.set(title=short(one["tested"].item(), 30), xlabel="A unit's p", ylabel="Share of units")


def _decoder_table(summary: xr.Dataset) -> Table:
    tests = summary[["correlation", "p", "p_corrected"]].stack(test=["tested", "source"])
    cells = [with_interval(a, b, c, "+.3f") for a, b, c in tests["correlation"].values.T]
    return table(
        "Decoders, with Holm's correction for all of them",
        ("State or weight", tests["tested"], ""),
        ("From", tests["source"], ""),
        ("Held-out r above chance", cells, ""),
        ("p", tests["p"], ".2g"),
        ("Corrected p", tests["p_corrected"], ".2g"),
    )


def _unit_table(summary: xr.Dataset) -> Table:
    p = summary["unit_p"].values
    order = np.argsort(p, axis=None)[: min(_MOST_UNITS, (summary["unit_q"].values < LEVEL).sum())]
    unit, tested = (xr.DataArray(one, dims="row") for one in np.unravel_index(order, p.shape))
    best = summary.isel(unit=unit, tested=tested)
    return table(
        f"The clearest of the units that pass their test (at most {_MOST_UNITS})",
        ("Subject", best["session_subject"][best["unit_session"]], ""),
        ("Session", best["session_name"][best["unit_session"]], ""),
        ("Unit", best["unit_name"], ""),
        ("Region", best["unit_region"], ""),
        ("State or weight", best["tested"], ""),
        ("Partial r", best["unit_correlation"], "+.2f"),
        ("False discovery rate", best["unit_q"], ".2g"),
    )


def opening(summary: xr.Dataset) -> Sheet:
    """The decoders of the three states or weights that have the clearest one."""
    order = np.argsort(summary["p"].fillna(1).min("source").values, kind="stable")
    caption = (
        "How well the neurons predict each state or drifting weight on held-out trials. Dots are "
        "sessions, bars are 95% intervals, and those in purple pass the correction."
    )
    panel = Panel(_decoders, caption, data=[summary.isel(tested=n) for n in sorted(order[:3])])
    return opening_sheet(summary, [Row([panel], 1.3, columns=1, shared=True)])


def sheet(summary: xr.Dataset) -> Sheet:
    if "correlation" not in summary:
        return Sheet(_TITLE, summary)
    each = [summary.isel(tested=n) for n in range(summary.sizes["tested"])]
    decoders = Panel(
        _decoders,
        "How well a ridge regression on a session's firing rates, or its neural states, predicts "
        "held-out stretches of it, less its score on surrogate series. Dots are sessions, bars are "
        "95% intervals, and those in purple pass the correction. "
        f"{summary['samples'].values[0]}",
        data=each,
    )
    units = Panel(_units, "Single units' p-values. By chance they are flat (dashed).", data=each)
    names = {name: str(name)[5:] for name in summary.data_vars if str(name).startswith("rate_")}
    rates = summary[list(names)].rename(names)
    rows = [Row([panel], 1.9, columns=4, shared=True) for panel in (decoders, units)]
    tables = [_decoder_table(summary), _unit_table(summary), *signal_tables(rates, "Mean rates")]
    return Sheet(
        _TITLE,
        summary,
        [*rows, *signal_rows(rates.isel(signal=slice(_MOST_RATES)))],
        key=state_key(summary) if summary.sizes["state"] else (),
        footnote=(
            f"Rates are from {summary.attrs['window']}. The decoders and all tests concern what "
            "later choices reveal of a trial's state, once the stimulus, the choice, the outcome, "
            "their history and trends are regressed out of each session. The panels of mean rates "
            "only describe the data."
        ),
        tables=[one for one in tables if one.rows],
    )
