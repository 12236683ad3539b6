"""How each variant of the fitting method fares."""

from typing import Any

import xarray as xr
from matplotlib.axes import Axes

from statewise.plots.colours import STATE_COLOURS
from statewise.plots.marks import event_line, iteration_axis, key_line
from statewise.plots.section import table
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.plots.style import log_scale

_LABELS = {
    "reference": "Reference",
    "unpenalised_start": "Unpenalised start",
    "random_start": "Random start",
    "no_penalty": "No penalty",
    "large_noise": "Authors' start noise",
    "newton": "Plain Newton",
    "newton_large_noise": "Plain Newton, authors' noise",
    "staged_start": "Staged start",
}
_COLOURS = dict(zip(_LABELS, ("k", *STATE_COLOURS), strict=False))


def _style(variant: str) -> dict[str, Any]:
    return {"color": _COLOURS[variant], "ls": "--" if "newton" in variant else "-"}


def _weight_sizes(axes: Axes, summary: xr.Dataset) -> str:
    for variant in summary["variant"].values:
        density = summary["density"].sel(variant=variant)
        axes.plot(density["log_weight"], density.where(density > 0), **_style(variant))
    event_line(axes, 1)
    axes.set(xlabel="log₁₀ |weight|", ylabel="Density")
    if summary["density"].any():
        log_scale(axes, "y")
    return "The final standardised weights, intercepts aside; the line marks 10."


def _shortfall(axes: Axes, summary: xr.Dataset) -> str:
    """The traces span many orders of magnitude, so each is drawn below the best of all."""
    traces = summary["trace"].sel(quantity="log_likelihood")
    for variant in summary["variant"].values:
        below = (traces.max() - traces.sel(variant=variant)).dropna("iteration") + 1
        below = below.clip(max=1e9)  # a failed run would otherwise flatten all the others
        marker = "x" if len(below) < 3 else ""
        axes.plot(below["iteration"], below, marker=marker, **_style(variant))
    log_scale(axes, "y")
    iteration_axis(axes, "Nats below the best + 1 (cut at 10⁹)")
    return (
        "Training log-likelihood, which is higher without a penalty whether or not the model is "
        "better."
    )


def _nonfinite(axes: Axes, summary: xr.Dataset) -> str:
    shares = summary["trace"].sel(quantity="nonfinite_share")
    for variant in summary["variant"].values:
        share = shares.sel(variant=variant).dropna("iteration")
        failed = [len(share) - 1] if share[-1] > 0 else []
        axes.plot(share["iteration"], share, marker="x", markevery=failed, **_style(variant))
    axes.set_ylim(-0.03, 1.03)
    iteration_axis(axes, "Share of weights not finite")
    return "A run stops (×) at its first non-finite weight."


def sheet(summary: xr.Dataset) -> Sheet:
    names = [name for name in _LABELS if name in summary["variant"]]
    summary = summary.sel(variant=names)
    variants = table(
        "Variants",
        ("Variant", [_LABELS[name] for name in names], ""),
        ("Ended", summary["stop_reason"], ""),
        ("Iterations", summary["iterations"], "d"),
        ("Training log-likelihood", summary["final"].sel(quantity="log_likelihood"), ",.8g"),
        ("Largest finite weight", summary["largest_weight"], ".3g"),
        ("Weights over 10", summary["n_implausible"], ",d"),
        ("Not finite", summary["final"].sel(quantity="nonfinite_share"), ".1%"),
    )
    return Sheet(
        "Spikes: what each part of the method does",
        summary,
        [Row([Panel(_weight_sizes), Panel(_shortfall), Panel(_nonfinite)], 2.3)],
        key=[key_line(_LABELS[name], lw=1.1, **_style(name)) for name in names],
        footnote="Each variant changes one thing, but for Newton with large noise, which changes "
        "both. Plain Newton takes up to 50 steps in each M-step, and the trust region one. All run "
        "EM without momentum from the same random draws.",
        tables=[variants],
    )
