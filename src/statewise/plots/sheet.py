"""Every figure is a sheet: rows of lettered panels, with a caption, notes and tables.

The least that a question needs::

    def sheet(summary: xr.Dataset) -> Sheet:
        panel = Panel(draw_lapses, "Each subject's lapse rate.")
        return Sheet("Lapses", summary, [Row([panel])])
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import ceil
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from statewise.plots.marks import names_depth
from statewise.plots.section import Section, Table
from statewise.plots.style import PAGE_WIDTH, paper_style, save_figure
from statewise.store import PathLike
from statewise.validation.findings import left_out, notes_in, warnings_in

_NAMES_DEPTH = 0.45  # inches of a row's height that are meant for the names under its axes

Draw = Callable[[Axes, xr.Dataset], str | None]


class Panel(NamedTuple):
    """One or more axes under one letter: one for each function in `draw` and dataset in `data`.

    A function is called as `draw(axes, dataset)`. The first may return the panel's caption.
    """

    draw: Draw | Sequence[Draw]
    caption: str = ""  # by default what `draw` returns
    width: float = 1.0  # of each axes, relative to the others on a row of one line
    data: Sequence[xr.Dataset] = ()  # by default the sheet's summary
    letter: str | None = None  # by default the next in order; "" for none
    needs: str = ""  # the panel is left out if the summary lacks the part of this name,
    name: str = ""  # and a note then calls it by this name


class Row(NamedTuple):
    """Panels side by side, whose axes wrap after `columns`. Each line is `height` inches."""

    panels: Sequence[Panel]
    height: float = 1.9
    columns: int = 5
    shared: bool = False  # the axes have the same scales, and only the outer ones are labelled


@dataclass
class Sheet:
    """A figure and its section of the report, which also has the summary's notes and warnings."""

    title: str
    summary: xr.Dataset
    rows: Sequence[Row] = ()  # with none there is no figure, and the notes say why
    key: Sequence[Artist] = ()  # the legend, below the panels
    footnote: str = ""  # follows the panels' captions
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    missing: Mapping[str, str] = field(default_factory=dict)  # why other summaries lack a part
    appendix: bool = False
    next_heading: tuple[str, str] | None = None  # as for `Section`
    width: float = PAGE_WIDTH


def opening_sheet(summary: xr.Dataset, rows: Sequence[Row], key: Sequence[Artist] = ()) -> Sheet:
    """A few panels, narrow enough to stay legible beside the answers that open the report."""
    return Sheet("", summary, rows, key, width=0.62 * PAGE_WIDTH)


def write_sheet(sheet: Sheet, *files: PathLike, simulated: bool) -> None:
    """Draw `sheet`. The last file gets its section, and the others its picture, if it has one."""
    *pictures, section_file = files
    with paper_style():
        figure, section = draw_sheet(sheet)
        if figure.axes:
            save_figure(figure, pictures, simulated=simulated)
            section.figure = Path(pictures[0]).stem
    section.save(section_file)


def draw_sheet(sheet: Sheet) -> tuple[Figure, Section]:
    """The figure, and its section, whose caption describes just the panels that are drawn."""
    rows, gaps = _rows_to_draw(sheet)
    section = Section(
        title=sheet.title,
        notes=[*gaps, *notes_in(sheet.summary), *sheet.notes],
        warnings=warnings_in(sheet.summary),
        tables=list(sheet.tables),
        appendix=sheet.appendix,
        next_heading=sheet.next_heading,
    )
    if not rows:
        return Figure(), section
    heights = [row.height * _n_lines(row) + (0.35 if row.shared else 0) for row in rows]
    key_lines = _n_key_lines(sheet.key, sheet.width)
    figure = Figure((sheet.width, sum(heights) + 0.2 * key_lines))
    grid = figure.add_gridspec(len(rows), height_ratios=heights)
    areas = [figure.add_subfigure(grid[n]) for n in range(len(rows))]
    captions = [text for row, area in zip(rows, areas, strict=True) for text in _draw(row, area)]
    for n, (row, area) in enumerate(zip(rows, areas, strict=True)):  # long names get more room
        beyond = max(0, max(map(names_depth, area.axes)) - _NAMES_DEPTH)
        heights[n] += beyond * (1 if row.shared else _n_lines(row))
    grid.set_height_ratios(heights)
    figure.set_figheight(sum(heights) + 0.2 * key_lines)
    if sheet.key:
        columns = ceil(len(sheet.key) / key_lines)
        figure.legend(handles=sheet.key, loc="outside lower center", ncols=columns)
    section.caption = " ".join([*captions, sheet.footnote]).strip()
    return figure, section


def _rows_to_draw(sheet: Sheet) -> tuple[list[Row], list[str]]:
    """The rows with their panels' defaults filled in, and notes on the panels that are left out."""
    missing, rows = {**left_out(sheet.summary), **sheet.missing}, []
    alone = sum(panel.needs not in missing for row in sheet.rows for panel in row.panels) == 1
    letters = iter(() if alone else (n * letter for n in count(1) for letter in ascii_lowercase))
    absent: dict[str, list[str]] = {}
    for row in sheet.rows:
        kept = []
        for panel in row.panels:
            if reason := missing.get(panel.needs):
                absent.setdefault(reason, []).append(panel.name)
            else:
                letter = next(letters, "") if panel.letter is None else panel.letter
                kept.append(panel._replace(letter=letter, data=panel.data or [sheet.summary]))
        if kept:
            rows.append(row._replace(panels=kept))
    return rows, [f"Left out, because {why}: {', '.join(names)}." for why, names in absent.items()]


def _cells(panel: Panel) -> list[tuple[Draw, xr.Dataset]]:
    """What each of the panel's axes shows."""
    draws = [panel.draw] if callable(panel.draw) else panel.draw
    return [(draw, data) for data in panel.data for draw in draws]


def _n_lines(row: Row) -> int:
    return ceil(sum(len(_cells(panel)) for panel in row.panels) / row.columns)


def _n_key_lines(key: Sequence[Artist], width: float) -> int:
    """A page's line holds 7 entries, or 130 letters, of which each entry's mark takes 9."""
    letters = sum(9 + len(str(entry.get_label())) for entry in key)
    return ceil(max(len(key) / 7, letters / 130) * PAGE_WIDTH / width)


def _axes(row: Row, area: SubFigure) -> list[Axes]:
    widths = [panel.width for panel in row.panels for _ in _cells(panel)]
    n_axes, n_lines = len(widths), _n_lines(row)
    if n_lines > 1:
        widths = [1] * ceil(n_axes / n_lines)
    elif sum(widths) < 1.5 and row.columns > 1:  # a lone small panel is not stretched
        widths.append(2 - sum(widths))
    gap = 0.02 if row.shared else 0.06
    grid = area.add_gridspec(n_lines, len(widths), width_ratios=widths, wspace=gap)
    for place in range(n_axes):
        first = area.axes[0] if row.shared and place else None
        axes = area.add_subplot(grid[place], sharex=first, sharey=first)
        if row.shared and place % len(widths):
            axes.tick_params(labelleft=False)
            axes.yaxis.label.set_visible(False)
        if row.shared and place + len(widths) < n_axes:
            axes.tick_params(labelbottom=False)
            axes.xaxis.label.set_visible(False)
    return list(area.axes)


def _draw(row: Row, area: SubFigure) -> list[str]:
    """Draw the row's panels, and return their captions."""
    unused, captions = _axes(row, area), []
    for panel in row.panels:
        first_axes = unused[0]
        returned = [draw(unused.pop(0), data) for draw, data in _cells(panel)]
        if panel.letter:
            place = (0, 1), (-26, 5), "axes fraction", "offset points"
            first_axes.annotate(panel.letter, *place, size=9, weight="bold")
        if caption := panel.caption or returned[0]:
            captions.append(f"({panel.letter}) {caption}" if panel.letter else caption)
    return captions
