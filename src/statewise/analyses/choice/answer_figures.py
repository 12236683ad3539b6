"""What the questions' figures share."""

import json
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from statewise.plots.marks import zero_line
from statewise.plots.section import Section, Table
from statewise.plots.style import PAGE_WIDTH, letter_in_order
from statewise.validation.findings import Finding, findings_in

GREY = "#999999"


def panels(n: int, columns: int = 3, height: float = 2.0) -> tuple[Figure, list[Axes]]:
    """`n` panels in rows of at most `columns`."""
    rows = -(-n // columns)
    figure = Figure((PAGE_WIDTH * min(n / columns, 1) ** 0.5, height * rows + 0.2))
    grid = figure.add_gridspec(rows, -(-n // rows))
    return figure, [figure.add_subplot(grid[place]) for place in range(n)]


def lettered(all_axes: Sequence[Axes], captions: Iterable[str]) -> str:
    """Letter the panels, and join their captions."""
    letter_in_order(all_axes)
    return " ".join(f"({a}) {text}" for a, text in zip(ascii_lowercase, captions, strict=False))


def section(title: str, summary: xr.Dataset, caption: str, *tables: Table) -> Section:
    notes, warnings = (json.loads(summary.attrs[key]) for key in ("notes", "warnings"))
    return Section(
        title=title, caption=caption, notes=notes, warnings=warnings, tables=list(tables)
    )


def left_out(title: str, summary: xr.Dataset) -> tuple[Figure, Section]:
    """For a question that the data cannot answer: its rule still owes a file, so that says why."""
    figure, described = Figure((PAGE_WIDTH, 0.8)), section(title, summary, "")
    figure.text(0.5, 0.4, "\n".join(described.notes), ha="center", va="center", wrap=True)
    return figure, described


def found(summary: xr.Dataset) -> dict[str, Finding]:
    return {finding.name: finding for finding in findings_in(summary)}


def interval(value: float, low: float, high: float, spec: str = "+.4f") -> str:
    ends = f" ({low:{spec}} to {high:{spec}})" if np.isfinite(low) else ""
    return f"{value:{spec}}{ends}"


def gains_by_subject(axes: Axes, gains: xr.DataArray, overall: Finding, over: str) -> str:
    """Each subject's held-out gain in rising order, on the cohort's interval."""
    axes.axhspan(overall.low, overall.high, color=GREY, alpha=0.3, lw=0)
    axes.axhline(overall.value, color=GREY)
    zero_line(axes)
    axes.plot(np.sort(gains.values), "o", color="black")
    axes.set(xticks=[], xlabel="Subjects", ylabel="Held-out gain (bits/trial)")
    return (
        f"The pooled model's gain over {over} on each subject's held-out choices, and on all "
        f"with its 95% interval (grey): {interval(*overall[2:])} bits a trial."
    )
