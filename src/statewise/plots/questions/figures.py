"""From a question's summary to its files."""

from pathlib import Path

import xarray as xr

from statewise.io.store import PathLike
from statewise.plots.questions import checks, groups, pairwise, recovery, response_time
from statewise.plots.style import paper_style, save_figure

FIGURES = {
    "checks": checks.draw,
    "groups": groups.draw,
    "pairwise": pairwise.draw,
    "recovery": recovery.draw,
    "response_time": response_time.draw,
}


def write_figure(
    name: str, summary: xr.Dataset, png: PathLike, pdf: PathLike, section_file: PathLike
) -> None:
    with paper_style():
        figure, section = FIGURES[name](summary)
        section.figure = Path(png).stem if figure.axes else None
        save_figure(figure, [png, pdf], simulated=bool(summary.attrs["simulated"]))
    section.save(section_file)
