"""The look that all figures share."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Literal

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from statewise.store import PathLike, replacing

PAGE_WIDTH = 7.2  # inches: two journal columns

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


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
            "svg.fonttype": "none",  # the same
            "svg.hashsalt": "statewise",  # or each run would give its shapes other ids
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
                figure.savefig(temporary, metadata=_UNDATED.get(temporary.suffix))
