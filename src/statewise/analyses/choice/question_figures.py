"""From a question's summary to its files."""

import xarray as xr

from statewise.analyses.choice.checks import figure as checks
from statewise.analyses.choice.groups import figure as groups
from statewise.analyses.choice.pairwise import figure as pairwise
from statewise.analyses.choice.recovery import figure as recovery
from statewise.analyses.choice.response_time import figure as response_time
from statewise.plots.sheet import write_sheet
from statewise.store import PathLike

FIGURES = {
    "checks": checks.sheet,
    "groups": groups.sheet,
    "pairwise": pairwise.sheet,
    "recovery": recovery.sheet,
    "response_time": response_time.sheet,
}


def write_figure(
    name: str, summary: xr.Dataset, png: PathLike, pdf: PathLike, section_file: PathLike
) -> None:
    simulated = bool(summary.attrs["simulated"])
    write_sheet(FIGURES[name](summary), png, pdf, section_file, simulated=simulated)
