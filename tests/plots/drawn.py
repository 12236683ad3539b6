"""Read back what a sheet draws."""

import numpy as np

from statewise.plots.sheet import draw_sheet
from statewise.plots.style import paper_style


def drawn(sheet):
    """The axes that bear a letter, by their letter, and the section."""
    with paper_style():
        figure, section = draw_sheet(sheet)
    letters = {
        text.get_text(): axes
        for axes in figure.axes
        for text in axes.texts
        if text.get_fontweight() == "bold"
    }
    return letters, section


def shows(axes, values):
    """Whether one of the lines, gaps aside, has these heights."""
    values = np.ravel(values).astype(float)
    values = values[~np.isnan(values)]
    assert len(values)
    lines = (np.asarray(line.get_ydata(), float) for line in axes.lines)
    heights = (y[~np.isnan(y)] for y in lines)
    return any(y.shape == values.shape and np.allclose(y, values) for y in heights)


def cells(axes):
    """The numbers that are written in a matrix, row by row."""
    texts = (text.get_text() for text in axes.texts if text.get_fontweight() != "bold")
    return [float(text.replace("−", "-").split()[0].lstrip("<>")) for text in texts]
