"""The look that all figures share."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from statewise.store import PathLike, replacing

PAGE_WIDTH = 7.2  # inches: two journal columns

# Colour-blind-safe, from the sets of Okabe and Ito and of Paul Tol. The two that resemble the
# first two come last.
_COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #555555 #999933 #332288 #882255 #56B4E9 #E69F00"
STATE_COLOURS = tuple(_COLOURS.split(" "))
_PALER = dict(zip(STATE_COLOURS[:2], STATE_COLOURS[-2:], strict=True))
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def state_colour(state: int) -> str:
    return STATE_COLOURS[state % len(STATE_COLOURS)]


def state_colours(names: Sequence[str], reported: Sequence[str] = ()) -> list[str]:
    """A colour for each state. Biased-L takes a paler shade of Engaged-L's, and so on.

    States that are also among those `reported` keep the colours that they have there.
    """
    colours: dict[str, str] = {}
    for name in dict.fromkeys([*reported, *names]):
        partner = name.replace("Biased-", "Engaged-", 1)
        paler = _PALER.get(colours.get(partner, ""))
        free = (c for c in (paler, *STATE_COLOURS) if c and c not in colours.values())
        colours[name] = next(free, state_colour(len(colours)))
    return [colours[name] for name in names]


def paper_style() -> AbstractContextManager[None]:
    """Draw and save figures inside this context."""
    return mpl.rc_context(
        {
            "font.size": 7,
            "axes.titlesize": 7.5,
            "axes.titley": 1.0,  # placing a title automatically measures every tick again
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


class _PlainLogFormatter(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        if not super().__call__(x, pos):  # it labels ticks between decades only on a short axis
            return ""
        assert self.axis is not None
        low, high = self.axis.get_view_interval()
        if low > 1e-5 and high < 1e5:
            return f"{x:,.5f}".rstrip("0").rstrip(".")
        factor, exponent = f"{x:.0e}".split("e")
        power = "10" + str(int(exponent)).translate(_SUPERSCRIPT)
        return power if factor == "1" else f"{factor}·{power}"


def log_scale(axes: Axes, which: Literal["x", "y"]) -> None:
    """Matplotlib's own labels for this scale need mathtext, which the style turns off."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(_PlainLogFormatter())
    axis.set_minor_formatter(_PlainLogFormatter())


def mark_simulated(figure: Figure) -> None:
    figure.suptitle("Simulated data", x=0.995, ha="right", color="#B2182B", weight="bold")


def save_figure(figure: Figure, paths: Iterable[PathLike], *, simulated: bool) -> None:
    """Write `figure` to each path, in the format of its suffix."""
    if simulated:
        mark_simulated(figure)
    FigureCanvasAgg(figure)  # laid out with the PNG's renderer, text is measured only once
    figure.set_dpi(mpl.rcParams["savefig.dpi"])
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    # While a figure has a layout engine, even "none", `savefig` draws it twice.
    with mpl.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        figure.set_layout_engine(None)
        for path in paths:
            with replacing(path) as temporary:
                undated = {"CreationDate": None} if temporary.suffix == ".pdf" else None
                figure.savefig(temporary, metadata=undated)
