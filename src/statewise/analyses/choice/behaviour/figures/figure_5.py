"""Figure 5: what drives the states, and how long they last."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.behaviour.figures.paper import OWN_FITS, PaperSummaries, intervals
from statewise.plots import choice_panels as panels
from statewise.plots import marks
from statewise.plots.marks import by_state, labels, short, with_bars
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.plots.style import log_scale


def _decades(values: Any) -> tuple[float, float]:
    return 1.0, 10.0 ** max(np.ceil(np.log10(np.max(values))), 1)


def _drive(axes: Axes, session: xr.Dataset) -> str:
    trials = marks.trial_axis(axes, session)
    for values, style in by_state(session["example_drive"]):
        axes.plot(trials, values, lw=0.7, **style)
    axes.set_ylabel("V · U (logits)")
    panels.session_title(axes, session)
    return "The transition inputs times their weights, for each state, in the sessions of Figure 4."


def _state_changes(axes: Axes, summary: xr.Dataset) -> str:
    changes = summary["state_changes"]
    marks.histogram(axes, changes.values, bins=12)
    axes.set(xlabel=f"State changes in {changes.attrs['window']:,} trials", ylabel="Sessions")
    return (
        f"Changes of the likeliest state for subject {summary.attrs['example_subject']}, in its "
        "sessions of at least its mean length, cut to that length."
    )


def _dwell_times(axes: Axes, summary: xr.Dataset) -> str:
    marks.categories(axes, (short(name, 14) for name in labels(summary["state"])))
    for k, (values, style) in enumerate(by_state(summary["dwell"])):
        axes.plot(k + marks.jitter(len(values)), values, "o", mew=0, **style)
    medians = summary["dwell_median"].T
    with_bars(axes, np.arange(medians.shape[1]), medians, color="k", ls="", marker="_", ms=14)
    log_scale(axes, "y")
    axes.set(ylabel="Expected dwell (trials)", ylim=_decades(summary["dwell"].values))
    return (
        "Each subject's trials in a state for each exit from it, under the posterior of a fit to "
        "its own data alone. The bar is their median, or the pooled fit's value if subjects have "
        f"few exits; bars have {intervals(summary)}."
    )


def _run_lengths(axes: Axes, summary: xr.Dataset) -> str:
    lengths = summary["run_length"].values
    for values, style in by_state(summary["run_survival"]):
        axes.step(lengths, values, where="pre", **style)
    log_scale(axes, "x")
    axes.set(xlabel="Run length (trials)", xlim=_decades(lengths))
    axes.set(ylabel="Share at least as long", ylim=(0, 1.02))
    return "The lengths of all the runs of the likeliest state, which a session's end also ends."


def sheet(paper: PaperSummaries) -> Sheet:
    a = Panel(_drive, data=paper.sessions, needs="example_inputs", name="weighted inputs")
    b = Panel(_state_changes, needs="state_changes", name="state changes")
    c = Panel(_dwell_times, needs="dwell_times", name="dwell times")
    d = Panel(_run_lengths, needs="run_lengths", name="run lengths")
    key = marks.block_key(paper.behaviour) if "example_drive" in paper.behaviour else []
    rows = [Row([a], 1, columns=1, shared=True), Row([b, c, d], 2.1)]
    return paper.sheet("Figure 5. How long the states last", rows, key, OWN_FITS)
