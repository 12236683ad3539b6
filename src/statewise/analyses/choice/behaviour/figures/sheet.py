"""A figure as rows of lettered panels. Its caption describes just the panels that are drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from statewise.plots.section import Section
from statewise.plots.style import PAGE_WIDTH, letter

Draw = Callable[[Axes], object]


class Panel(NamedTuple):
    """One or more axes under one letter. Nothing is called if a part that it `needs` is missing."""

    letter: str
    name: str
    needs: str
    caption: str | Callable[[], str]
    cells: Draw | Sequence[Draw]
    width: float = 1.0

    @property
    def draws(self) -> Sequence[Draw]:
        return [self.cells] if callable(self.cells) else self.cells


class Row(NamedTuple):
    """Panels side by side, whose axes wrap after `columns`. Each line is `height` inches."""

    panels: Sequence[Panel]
    height: float = 1.9
    columns: int = 5
    shared: bool = False  # the axes have the same scales, and only the outer ones are labelled

    @property
    def n_cells(self) -> int:
        return sum(len(panel.draws) for panel in self.panels)

    @property
    def n_lines(self) -> int:
        return -(-self.n_cells // self.columns)

    @property
    def inches(self) -> float:
        return self.height * self.n_lines + 0.35 * self.shared

    def draw(self, area: SubFigure) -> None:
        cells = [(p, n, draw) for p in self.panels for n, draw in enumerate(p.draws)]
        n_columns, widths = -(-len(cells) // self.n_lines), None
        if self.n_lines == 1:
            widths = [panel.width for panel, _, _ in cells]
            if sum(widths) < 1.5 and self.columns > 1:  # a lone small panel is not stretched
                widths.append(2 - sum(widths))
        shape = self.n_lines, len(widths) if widths else n_columns
        grid = area.add_gridspec(*shape, width_ratios=widths, wspace=0.02 if self.shared else 0.06)
        for place, (panel, n, draw) in enumerate(cells):
            first = area.axes[0] if self.shared and place else None
            axes = area.add_subplot(grid[divmod(place, n_columns)], sharex=first, sharey=first)
            draw(axes)
            if n == 0:
                letter(axes, panel.letter)
            if self.shared and place % n_columns:
                axes.tick_params(labelleft=False)
                axes.set_ylabel("")
            if self.shared and place + n_columns < len(cells):
                axes.tick_params(labelbottom=False)
                axes.set_xlabel("")


@dataclass
class Sheet:
    """`missing` has the reason for each part of the summaries that the study lacks."""

    title: str
    rows: Sequence[Row]
    missing: Mapping[str, str]
    key: Sequence[Artist] = ()  # the legend, below the panels
    footnote: str = ""
    notes: list[str] = field(default_factory=list)
    appendix: bool = False

    def _notes(self) -> list[str]:
        absent: dict[str, list[str]] = {}
        for panel in (panel for row in self.rows for panel in row.panels):
            if reason := self.missing.get(panel.needs):
                absent.setdefault(reason, []).append(f"{panel.letter} ({panel.name})")
        return [f"Left out, because {why}: {', '.join(names)}." for why, names in absent.items()]

    def draw(self, stem: str) -> tuple[Figure, Section]:
        """The figure, and its section. With no panel to draw, the figure says why."""
        section = Section(
            title=self.title, notes=self._notes() + self.notes, appendix=self.appendix
        )
        rows = [
            row._replace(panels=panels)
            for row in self.rows
            if (panels := [panel for panel in row.panels if panel.needs not in self.missing])
        ]
        if not rows:
            figure = Figure((PAGE_WIDTH, 1))
            figure.set_layout_engine("none")
            figure.text(0.02, 0.4, "\n".join([self.title, *section.notes]), va="center", wrap=True)
            return figure, section
        heights = [row.inches for row in rows]
        key_lines = -(-len(self.key) // 7)
        figure = Figure((PAGE_WIDTH, sum(heights) + 0.2 * key_lines))
        areas = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)
        for row, area in zip(rows, areas[:, 0], strict=True):
            row.draw(area)
        if self.key:
            columns = -(-len(self.key) // key_lines)
            figure.legend(handles=self.key, loc="outside lower center", ncols=columns)
        captions = (
            f"({p.letter}) {p.caption() if callable(p.caption) else p.caption}"
            for row in rows
            for p in row.panels
        )
        section.figure, section.caption = stem, " ".join([*captions, self.footnote]).strip()
        return figure, section
