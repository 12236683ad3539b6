"""The contest between states and continuous latents, and the latents' paths if they hold."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.plots import marks
from statewise.plots.section import table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.spikes.contest.contenders import LATENTS, ONE_STATE, RATES, WEIGHTS
from statewise.validation.findings import answers_in
from statewise.validation.verdict import Verdict

_KINDS: dict[str, dict[str, Any]] = {
    LATENTS: {"label": "Continuous latents", "color": marks.ACCENT, "marker": "o", "ls": "-"},
    RATES: {"label": "States, rates alone", "color": "k", "marker": "s", "ls": "-"},
    WEIGHTS: {"label": "States, own kernels", "color": marks.GREY, "marker": "^", "ls": "--"},
}
_DESCRIPTION = (
    "The states in the spikes: a description, not a finding",
    "The contest does not support states. The sections on spikes below, and the states given for "
    "each bin and trial, show how a GLM-HMM divides up this recording. They are not evidence that "
    "the neurons switch between states.",
)
_SHOWN_BINS, _SHOWN_LATENTS = 400, 4
_APART = 5.0  # SDs between one latent's path and the next


def _by_size(axes: Axes, summary: xr.Dataset, values: xr.DataArray, label: str) -> None:
    """Each contender's value, less the one-state model's."""
    kinds = summary["kind"].values
    gains = values.values - values.values[kinds == ONE_STATE]
    for kind, style in _KINDS.items():
        axes.plot(summary["size"][kinds == kind], gains[kinds == kind], ms=3.5, **style)
    marks.zero_line(axes)
    marks.whole_ticks(axes)
    axes.set(xlabel="States or latents", ylabel=label)


def _scores(axes: Axes, summary: xr.Dataset) -> str:
    _by_size(axes, summary, summary["bits_per_s"], "Gain over one state (bits/s)")
    return (
        "How much better than the one-state model each contender predicts held-out trials, each "
        f"bin from the earlier ones, in {summary.attrs['folds']} folds of all the trials."
    )


def _lead(axes: Axes, summary: xr.Dataset) -> str:
    blocks = np.arange(1, summary.sizes["block"] + 1)
    marks.with_band(axes, [0.5, blocks[-1] + 0.5], np.outer(summary["lead"], [1, 1]), color="k")
    axes.plot(blocks, summary["block_lead"], "o", color=marks.GREY, ms=3)
    marks.zero_line(axes)
    marks.whole_ticks(axes)
    axes.set(xlabel="Block of trials", ylabel="States − rival (bits/s)")
    states, rival = summary["contender"].values[summary["finalists"].values]
    return (
        f"The lead of {states} over {rival} in each block of neighbouring trials. The line is the "
        "lead over all trials, and its 95% band allows for picking the best of each side."
    )


def _cosmoothing(axes: Axes, summary: xr.Dataset) -> str:
    values = summary["cosmoothing"].sel(estimate="value")
    _by_size(axes, summary, values, "Co-smoothing gain (bits/spike)")
    return (
        "Co-smoothing, over the one-state model's: a quarter of the neurons are predicted from the "
        "states or latents that the others reveal. States count only if they gain here too, "
        "and so are shared."
    )


def _paths(axes: Axes, summary: xr.Dataset) -> str:
    shown = summary.isel(bin=slice(_SHOWN_BINS), latent=slice(_SHOWN_LATENTS))
    times, trials = (
        np.arange(shown.sizes["bin"]) * float(summary["bin_width"]),
        shown["trial"].values,
    )
    levels = -_APART * np.arange(shown.sizes["latent"])
    for trial in np.unique(trials):
        bins = trials == trial
        for level, mean, sd in zip(
            levels, shown["path"].T.values, shown["path_sd"].T.values, strict=True
        ):
            band = level + mean[bins] + np.outer([0, -1.96, 1.96], sd[bins])
            marks.with_band(axes, times[bins], band, color=marks.ACCENT, lw=0.7)
        if trial != trials[0]:
            marks.event_line(axes, times[bins][0])
    axes.set_yticks(levels, marks.labels(shown["latent"]))
    axes.set(xlabel="Time in trials (s)", ylabel="Latent", xlim=(0, times[-1]))
    constants = ", ".join(f"{value:.2g}" for value in summary["time_constant"].values)
    return (
        "The latents at the start of the recording, with 95% bands, from a fit to all the trials. "
        f"Each has an SD of 1, the ticks are {_APART:g} SDs apart, and dotted lines part the "
        f"trials. Their time constants, in seconds, are {constants}."
    )


def _effects(axes: Axes, summary: xr.Dataset) -> str:
    effects = summary["effects"].values
    ordered, limit = effects[np.argsort(effects[:, 0])].T, np.abs(effects).max()
    extent = 0.5, len(effects) + 0.5, len(ordered) + 0.5, 0.5
    image = axes.imshow(ordered, "RdBu_r", vmin=-limit, vmax=limit, aspect="auto", extent=extent)
    image.set_interpolation("nearest")
    axes.figure.colorbar(image, ax=axes, label="Log rate for 1 SD")
    axes.set(xlabel="Neuron, sorted", ylabel="Latent")
    marks.whole_ticks(axes)
    marks.whole_ticks(axes, "y")
    return "How much each latent changes each neuron's log rate."


def opening(summary: xr.Dataset) -> Sheet:
    gains = Panel(_scores, "How much better than one state each model predicts held-out trials.")
    rows = [Row([gains, Panel(_lead, "The lead of the best states over their best rival.")], 2.0)]
    if "path" in summary:
        rows.append(Row([Panel(_paths, "The continuous latents, with 95% bands.")], 1.7, columns=1))
    key = [marks.key_line(lw=1, ms=3.5, **style) for style in _KINDS.values()]
    return opening_sheet(summary, rows, key)


def sheet(summary: xr.Dataset) -> Sheet:
    rows = [Row([Panel(_scores), Panel(_lead), Panel(_cosmoothing)], 2.2)]
    if "path" in summary:
        rows.append(Row([Panel(_paths, width=2.6), Panel(_effects)], 2.2))
    shared = [with_interval(a, b, c, ".3f") for a, b, c in summary["cosmoothing"].T.values]
    contenders = table(
        "Held-out gains over constant rates",
        ("Model", [name[0].upper() + name[1:] for name in marks.labels(summary["contender"])], ""),
        ("Bits/s", summary["bits_per_s"], ".2f"),
        ("Co-smoothing, bits/spike", shared, ""),
    )
    return Sheet(
        "Spikes: states or continuous latents",
        summary,
        rows,
        key=[marks.key_line(lw=1, ms=3.5, **style) for style in _KINDS.values()],
        footnote=answers_in(summary)[0].text,
        tables=[contenders],
        next_heading=None if summary.attrs["verdict"] == Verdict.SUPPORTED else _DESCRIPTION,
    )
