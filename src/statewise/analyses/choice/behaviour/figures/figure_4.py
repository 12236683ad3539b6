"""Figure 4: when the states occur."""

import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.behaviour.figures.paper import OWN_FITS, PaperSummaries, intervals
from statewise.plots import choice_panels as panels
from statewise.plots import marks
from statewise.plots.marks import by_state, labels, short
from statewise.plots.sheet import Panel, Row, Sheet


def _first_switches(axes: Axes, summary: xr.Dataset) -> str:
    counts = summary["first_switch"][1:]
    marks.histogram(axes, counts["wait"].values, counts.values)
    marks.median_line(axes, counts.attrs["median"])
    axes.set(xlabel="Trials to a matching state", ylabel="Blocks")
    return (
        "Trials from the start of a biased block to a state that favours the same choice, in the "
        f"{counts.attrs['blocks']:,} blocks that begin in another; {counts.attrs['never']:,} of "
        "them end first, and are not counted."
    )


def _occupancy(axes: Axes, summary: xr.Dataset) -> str:
    kinds = [short(kind, 22) for kind in labels(summary["trials"])]
    places, K = marks.categories(axes, kinds, room=60), summary.sizes["state"]
    for k, ((value, low, high), style) in enumerate(by_state(summary["occupancy"])):
        x = places + 0.8 * (k + 0.5) / K - 0.4
        axes.bar(x, value, 0.72 / K, alpha=0.45, **style)
        own = summary["sample_occupancy"].values[..., k]
        spread, size = marks.jitter(len(own))[:, None] / K, 2.2 if len(own) <= 100 else 0.8
        dots = {"color": style["color"], "ms": size, "mew": 0, "clip_on": False}  # whole at 0
        axes.plot((x + spread).ravel(), own.ravel(), "o", **dots)
        axes.vlines(x, low, high, color="k", lw=0.9, zorder=3)
    axes.set_ylabel("Share of trials")
    return (
        f"The share of trials on which each state is the likeliest, with {intervals(summary)}. "
        f"Dots are single {summary['sample_occupancy'].attrs['of']}."
    )


def sheet(paper: PaperSummaries) -> Sheet:
    subject = paper.behaviour.attrs["example_subject"]
    a = Panel(
        panels.posterior,
        f"The states' posterior probabilities for subject {subject}, in up to 600 trials of "
        "sessions spread evenly over its longer ones. The strip shows the likeliest state, and the "
        "ticks the choices.",
        data=paper.sessions,
        needs="states",
        name="example sessions",
    )
    b = Panel(_first_switches, needs="block_matching", name="first switches")
    c = Panel(_occupancy, width=1.4, needs="occupancy", name="occupancy")
    key = marks.block_key(paper.behaviour) + panels.outcome_key(paper.behaviour)
    rows = [Row([a], 1.25, columns=1, shared=True), Row([b, c], 1.8)]
    return paper.sheet("Figure 4. The states over time", rows, key, OWN_FITS)
