"""From a question's summary to its files."""

from pathlib import Path

import xarray as xr

from statewise.analyses.choice.checks import figure as checks
from statewise.analyses.choice.groups import figure as groups
from statewise.analyses.choice.pairwise import figure as pairwise
from statewise.analyses.choice.recovery import figure as recovery
from statewise.analyses.choice.response_time import figure as response_time
from statewise.plots.style import paper_style, save_figure
from statewise.store import PathLike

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
