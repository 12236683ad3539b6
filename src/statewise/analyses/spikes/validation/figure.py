"""The reported spike model's convergence, its held-out scores, and how alike its states are."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.plots import marks
from statewise.plots.marks import em_trace, iteration_axis, log_likelihood_axis
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.plots.style import log_scale
from statewise.validation.findings import finding_named

_MODELS = {"shuffled": "Shuffled", "one_state": "One state", "real": "Model"}


def _convergence(axes: Axes, summary: xr.Dataset) -> str:
    trace = -summary["trace"] / 1000
    em_trace(axes, trace.sel(quantity="penalised_log_likelihood"), c="k", label="Penalised")
    em_trace(axes, trace.sel(quantity="log_likelihood"), c=marks.GREY, ls="--", label="Plain")
    log_likelihood_axis(axes)
    return "The best start's EM iterations."


def _parameter_change(axes: Axes, summary: xr.Dataset) -> str:
    em_trace(axes, summary["trace"].sel(quantity="squared_change"), color="k")
    log_scale(axes, "y")
    iteration_axis(axes, "Squared parameter change")
    return "How far each moves the parameters."


def _correlation(name: str, title: str, axes: Axes, summary: xr.Dataset) -> None:
    matrix = summary[name].values
    axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    marks.cell_labels(axes, np.char.mod("%.2f", matrix), dark=abs(matrix) > 0.6)
    names = [str(state + 1) for state in range(len(matrix))]
    axes.set_yticks(marks.categories(axes, names, room=60), names)
    axes.set(xlabel="State", ylabel="State", title=title)


def _held_out(unit: str, axes: Axes, summary: xr.Dataset) -> None:
    names = [name for name in _MODELS if name in summary["model"]]
    scores = summary[f"bits_per_{unit}"].sel(model=names).transpose("model", ...)
    values = scores.dropna(scores.dims[1]).values
    places = marks.categories(axes, [_MODELS[name] for name in names], room=40)
    axes.plot(places, values, "o-", color=marks.GREY, alpha=0.35, lw=0.4, ms=2, mew=0)
    axes.errorbar(places + 0.15, values.mean(axis=1), values.std(axis=1, ddof=1), fmt="ko")
    marks.zero_line(axes)
    axes.set_ylabel(f"Held-out gain (bits/{unit})")


def _margin(summary: xr.Dataset, name: str, other: str) -> str:
    margin = finding_named(summary, f"{name}_margin_bits_per_s").value
    return (
        f"The model scores {abs(margin):.3g} bits/s {'above' if margin > 0 else 'below'} {other} "
        f"(signed-rank p = {finding_named(summary, f'{name}_p').value:.2g})."
    )


def sheet(summary: xr.Dataset) -> Sheet:
    margins = [_margin(summary, "one_state", "the one-state GLM")]
    if "trial" in summary.dims:
        margins.append(_margin(summary, "shuffle", "its shuffle"))
        samples = (
            f"on each of {summary.sizes['trial']} trials, left out in turn, with the mean and SD. "
            "The shuffle permutes the bins of each training trial."
        )
    else:
        samples = f"on held-out trials, in {summary.sizes['block']} blocks, with the mean and SD."
    panels = [
        Panel(_convergence),
        Panel(_parameter_change),
        Panel(
            partial(_correlation, "correlation", "Weight correlation"),
            "Correlation between two states' weights, averaged over neurons.",
        ),
        Panel(partial(_held_out, "s"), f"Gain over constant rates {samples}"),
        Panel(partial(_held_out, "spike"), "The same for each spike."),
        Panel(
            partial(_correlation, "kernel_correlation", "Without the intercept"),
            "As c, without the intercept.",
        ),
    ]
    footnote = (
        f"{' '.join(margins)} A lead here is no evidence for states, since any signal that the "
        "neurons share gives one. The contest with continuous latents is the test of that."
    )
    rows = [Row(panels, 2.15, columns=3)]
    return Sheet("Spikes: convergence and held-out trials", summary, rows, footnote=footnote)
