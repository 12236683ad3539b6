"""Figure 6: each subject's own weights and scores."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from statewise.analyses.choice.behaviour.figures.paper import (
    MOST_IN_HALF_A_ROW,
    PaperSummaries,
    intervals,
)
from statewise.plots import choice_panels as panels
from statewise.plots import marks
from statewise.plots.marks import ACCENT, PALE, short, with_bars
from statewise.plots.sheet import Panel, Row, Sheet


def _subject_weights(axes: Axes, summary: xr.Dataset, name: str, state: int) -> None:
    """`name` is "weights" or "transition_weights"."""
    one = summary.isel(state=state)
    if name == "transition_weights":
        one = panels.without_bumps(one)
    pooled, own = one[f"{name}_interval"], one[f"subject_{name}_interval"]
    title, colour = marks.names_and_colours(summary)[state]
    places, n = panels.weight_axis(axes, pooled), own.sizes["subject"]
    x = ((np.arange(n)[:, None] + 0.5) / n * 0.7 - 0.45 + places.ravel()).ravel()
    value, low, high = own.values.reshape(3, -1)
    axes.plot(x, value, "o", color=colour, ms=2.2 if n <= 100 else 0.8, mew=0, rasterized=n > 100)
    panels.weight_lines(axes, places + 0.35, pooled.values, color="k", ls="", ms=2.5)
    # A state that a subject hardly visits has a vast interval, which must not set the scale.
    bars = [[(at, a), (at, b)] for at, a, b in zip(x, low, high, strict=True)]
    if n <= 100:  # more would hide the dots
        axes.add_collection(LineCollection(bars, lw=0.3, color=colour, alpha=0.6), autolim=False)
    axes.set_title(short(title))


def _subject_scores(axes: Axes, scores: xr.Dataset, shown: int) -> str:
    bits, counts = scores["subject_bits"].transpose("n_states", ...), scores["n_states"].values
    alone = "o" if len(counts) == 1 else ""
    axes.plot(counts, bits, color=PALE, lw=0.6, marker=alone)[0].set_label("Each subject")
    axes.plot(counts, bits.mean("subject"), "o-", color=ACCENT, label="Their mean")
    axes.plot(counts, scores["bits"].sel(estimate="value"), "s-", color="k", label="Pooled fit")
    panels.state_axis(axes, counts, shown)
    marks.side_legend(axes)
    return (
        "The held-out score of each subject's own fits, their mean, and that of the pooled fit. A "
        "subject with one session has no score."
    )


def _prior_scores(axes: Axes, scores: xr.Dataset) -> str:
    widths = scores["prior_sd"].values
    with_bars(axes, widths, scores["prior_bits_less_best"], color="k")
    marks.search_axis(axes, widths, "Prior width σ")
    marks.zero_line(axes)
    axes.set_ylabel("Score less the best (bits/trial)")
    return (
        "The held-out score of unpooled fits to each subject, at the reported K, for each prior "
        "width, with paired 95% intervals."
    )


def sheet(paper: PaperSummaries) -> Sheet:
    states, scores = range(paper.n_states), [paper.scores]
    a = Panel(
        [partial(_subject_weights, name="weights", state=k) for k in states],
        "Each subject's choice weights from its own data alone (colour), with 95% intervals over "
        f"its sessions (for up to 100), and the pooled ones (black), with "
        f"{intervals(paper.behaviour)}.",
    )
    b = Panel(
        [partial(_subject_weights, name="transition_weights", state=k) for k in states],
        "The same for the transition weights, centred over the states.",
        needs="transition_weights",
        name="transition weights",
    )
    by_subject = partial(_subject_scores, shown=paper.n_states)
    c = Panel(by_subject, data=scores, needs="subject_scores", name="subjects' scores")
    d = Panel(_prior_scores, data=scores, needs="prior_scores", name="the search for σ")
    n_weights = paper.behaviour["weights"][0].size, int((~paper.behaviour["is_bump"]).sum())
    columns = [5 if n <= 7 else 2 if n <= MOST_IN_HALF_A_ROW else 1 for n in n_weights]
    rows = [Row([one], 1.6, n, shared=True) for one, n in zip((a, b), columns, strict=True)]
    rows.append(Row([c, d], 2))
    sheet = paper.sheet("Figure 6. Each subject", rows)
    sheet.key = []  # the axes' titles name the states
    return sheet
