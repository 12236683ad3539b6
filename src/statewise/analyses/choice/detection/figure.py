"""Each measure of detection by state, with the single animals."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.choice.detection.measures import MEASURES
from statewise.analyses.choice.difference_panels import tests_table
from statewise.plots import marks
from statewise.plots.section import table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet

_ALL = "All trials"
_LABELS = dict(zip(MEASURES, ("Hit rate", "False-alarm rate", "d′", "Criterion"), strict=True))
_CAPTIONS = (
    "The share of signals that got a go.",
    "The share of trials without a signal that got one.",
    "Sensitivity, z(hit rate) − z(false-alarm rate).",
    "The criterion, which is higher where a subject goes less readily.",
)


def _columns(summary: xr.Dataset) -> list[tuple[str, str, xr.DataArray, xr.DataArray]]:
    """The name, colour, estimates and samples' values of all trials, and then of each state."""
    states = marks.names_and_colours(summary) if summary.sizes["state"] > 1 else []
    return [(_ALL, "black", summary["overall"], summary["sample_overall"])] + [
        (name, colour, summary["by_state"][:, k], summary["sample_by_state"][:, k])
        for k, (name, colour) in enumerate(states)
    ]


def _measure(axes: Axes, summary: xr.Dataset, measure: str) -> None:
    names, colours, means, samples = zip(*_columns(summary.sel(measure=measure)), strict=True)
    places, own = marks.categories(axes, map(marks.short, names), room=22), np.array(samples)
    x = places[:, None] - 0.12 + 0.5 * marks.jitter(own.shape[1])
    axes.plot(x[1:], own[1:], color=marks.PALE, lw=0.5, zorder=1)
    for place, colour in enumerate(colours):
        axes.plot(x[place], own[place], "o", color=colour, ms=2, alpha=0.5, mew=0)
        marks.with_bars(axes, [place + 0.18], means[place].values[:, None], color=colour, ms=4)
    axes.set_ylabel(_LABELS[measure])
    if measure.endswith("rate"):
        axes.set_ylim(-0.03, 1.03)
    else:
        marks.zero_line(axes)


def sheet(summary: xr.Dataset) -> Sheet:
    panels = [
        Panel(partial(_measure, measure=measure), caption)
        for measure, caption in zip(MEASURES, _CAPTIONS, strict=True)
    ]
    names, _, means, samples = zip(*_columns(summary), strict=True)
    unit, n_trials = summary.attrs["sample"], summary["n_trials"].values.tolist()
    values = table(
        "Means, with 95% intervals",
        ("State", names, ""),
        ("Trials", [sum(n_trials), *n_trials][: len(names)], ","),
        (f"{unit.capitalize()}s", [own[:, 0].count().item() for own in samples], ""),
        *(
            (label, [_cell(mean.sel(measure=measure)) for mean in means], "")
            for measure, label in _LABELS.items()
        ),
    )
    footnote = (
        f"Small dots are single {unit}s, and large ones their mean, with a 95% interval "
        f"{summary.attrs['samples']}."
    )
    tables = [values, *tests_table(summary, "Paired differences between states", "+.2f")]
    title = "How well is the signal detected in each state?"
    return Sheet(title, summary, [Row(panels, 2.2)], footnote=footnote, tables=tables)


def _cell(estimate: xr.DataArray) -> str:
    value, low, high = estimate.values
    return "–" if np.isnan(value) else with_interval(value, low, high, "z.2f")
