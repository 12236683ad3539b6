"""Marks for the course of an EM fit."""

from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator


def iteration_axis(axes: Axes, ylabel: str) -> None:
    axes.set(xlabel="EM iteration", ylabel=ylabel)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def after_start(axes: Axes, trace: xr.DataArray, **style: Any) -> None:
    """Iteration 0 is the noisy start, which would dwarf the rest."""
    axes.plot(range(1, len(trace)), trace.values[1:], **style)


def log_likelihood_axis(axes: Axes) -> None:
    """For labelled traces of the negative log-likelihood, in thousands."""
    iteration_axis(axes, "−Log-likelihood (1,000 nats)")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.legend()
