"""The look that all figures share."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from statewise.io.store import PathLike, replacing

PAGE_WIDTH = 7.2  # inches: two journal columns

# Okabe and Ito's colour-blind-safe set, then three of Paul Tol's.
_COLOURS = "#0072B2 #D55E00 #56B4E9 #E69F00 #009E73 #CC79A7 #555555 #332288 #999933 #882255"
STATE_COLOURS = tuple(_COLOURS.split(" "))


def state_colour(state: int) -> str:
    return STATE_COLOURS[state % len(STATE_COLOURS)]


def paper_style() -> AbstractContextManager[None]:
    """Draw and save figures inside this context."""
    return mpl.rc_context(
        {
            "font.size": 7,
            "axes.titlesize": 7.5,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.6,
            "xtick.major.width": 0.6,
            "ytick.major.width": 0.6,
            "lines.linewidth": 1.1,
            "lines.markersize": 3,
            "legend.frameon": False,
            "legend.fontsize": 6.5,
            "figure.constrained_layout.use": True,
            "savefig.dpi": 200,
            "pdf.fonttype": 42,  # text stays editable
            "text.parse_math": False,  # users' labels stay text
        }
    )


def letter(axes: Axes, label: str) -> None:
    """Put a panel's letter at its top left."""
    place = {"xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate(label, (0, 1), (-26, 5), fontsize=9, weight="bold", **place)  # type: ignore[arg-type]


def save_figure(figure: Figure, paths: Iterable[PathLike], *, simulated: bool) -> None:
    """Write `figure` to each path, in the format of its suffix."""
    if simulated:
        figure.suptitle("Simulated data", x=0.995, ha="right", color="#B2182B", weight="bold")
    for path in paths:
        with replacing(path) as temporary:
            undated = {"CreationDate": None} if temporary.suffix == ".pdf" else None
            figure.savefig(temporary, metadata=undated)
        figure.set_layout_engine("none")  # the layout is the slow part, and is the same for all
