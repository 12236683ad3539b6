"""Each recording's verdict and scores, and what they come to together."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.analyses.spikes.across.summary import DWELL, GAIN, N_STATES, fitted
from statewise.plots import marks
from statewise.plots.section import Table, table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.plots.style import log_scale
from statewise.support.arrays import Array, Bools
from statewise.validation.verdict import Verdict

_VERDICTS: dict[str, dict[str, Any]] = {
    Verdict.SUPPORTED: {"label": "States win", "color": "k", "marker": "o"},
    Verdict.CANNOT_TELL: {"label": "Cannot tell", "color": marks.GREY, "marker": "o", "mfc": "w"},
    Verdict.RIVAL_WINS: {"label": "The rival wins", "color": marks.ACCENT, "marker": "s"},
}
_LETTERS, _OPENING_LETTERS = 70, 35  # that fit above the recordings, for the animals' names


def _by_verdict(summary: xr.Dataset) -> Iterator[tuple[Bools, dict[str, Any]]]:
    for verdict, style in _VERDICTS.items():
        yield summary["verdict"].values == verdict, style | {"ls": ""}


def _values(summary: xr.Dataset, name: str) -> Array:
    return summary[name].sel(estimate="value").values


def _recording_axis(axes: Axes, summary: xr.Dataset) -> Array:
    """Number the recordings as the table does, and shade every other animal's."""
    numbers = np.arange(1, summary.sizes["recording"] + 1)
    subjects = summary["subject"].values
    animal = np.cumsum(np.append(False, subjects[1:] != subjects[:-1]))
    marks.spans(axes, np.where(animal % 2, 0, np.nan), ["#F0F0F0"], 0, 1)
    axes.set(xlabel="Recording", xlim=(0.5, len(numbers) + 0.5))
    marks.whole_ticks(axes)
    return numbers


def _gains(axes: Axes, summary: xr.Dataset, letters: int = _LETTERS) -> str:
    numbers, subjects = _recording_axis(axes, summary), summary["subject"].values
    for chosen, style in _by_verdict(summary):
        marks.with_bars(axes, numbers[chosen], summary[GAIN].values[chosen].T, **style)
    for subject in dict.fromkeys(subjects):
        own = numbers[subjects == subject]
        if (room := letters * len(own) // len(numbers)) >= min(len(subject), 6):
            name, above = marks.short(subject, room), axes.get_xaxis_transform()
            axes.text(own.mean(), 1.02, name, ha="center", transform=above)
    marks.zero_line(axes)
    axes.set_ylabel("Gain of states over rival (bits/s)")
    return (
        "Each recording's held-out gain of its best states over its best account without them, "
        "with a 95% interval over blocks of its trials. Recordings are numbered as in the table, "
        "and shading parts the animals."
    )


def _together(axes: Axes, summary: xr.Dataset) -> str:
    gains, samples = summary["sample_gain"].values, summary.attrs["samples"]
    axes.plot(marks.jitter(len(gains)), gains, "o", color=marks.PALE)
    style = _VERDICTS[summary.attrs["verdict"]] | {"ms": 5}
    marks.with_bars(axes, [1], summary["gain"].values[:, None], **style)
    marks.zero_line(axes)
    axes.set_xticks([0, 1], [samples.capitalize(), "Mean"])
    axes.set(xlim=(-0.6, 1.6), ylabel="Gain (bits/s)")
    return f"The same for the {samples}, and their mean with its 95% interval."


def _against(axes: Axes, summary: xr.Dataset, x: str, y: str) -> None:
    for chosen, style in _by_verdict(summary):
        axes.plot(_values(summary, x)[chosen], _values(summary, y)[chosen], **style)
    ends = np.array([axes.get_xlim(), axes.get_ylim()])
    limits = ends.min() - 0.04 * np.ptp(ends), ends.max() + 0.04 * np.ptp(ends)
    axes.plot(limits, limits, color=marks.PALE, lw=0.6, zorder=0)
    axes.set(xlim=limits, ylim=limits)


def _scores(axes: Axes, summary: xr.Dataset) -> str:
    _against(axes, summary, "one_state_bits_per_s", "heldout_bits_per_s")
    axes.set(xlabel="One state (bits/s)", ylabel="Reported model (bits/s)")
    return "Held-out gains over constant rates. Beating one state is no evidence for states."


def _cosmoothing(axes: Axes, summary: xr.Dataset) -> str:
    _against(axes, summary, "spike_cosmoothing_rival", "spike_cosmoothing_states")
    axes.set(xlabel="Rival (bits/spike)", ylabel="States (bits/spike)")
    return "Co-smoothing: how well some neurons are predicted from the others, on held-out trials."


def _state_counts(axes: Axes, summary: xr.Dataset) -> str:
    counts, recordings = np.unique(_values(fitted(summary), N_STATES), return_counts=True)
    axes.bar(counts, recordings, color=marks.PALE)
    axes.set(xlabel="States reported", ylabel="Recordings")
    axes.set_xlim(counts[0] - 1, counts[-1] + 1)
    axes.set_xticks(counts)
    marks.whole_ticks(axes, "y")
    return "The number of states in each recording's reported model."


def _dwell(axes: Axes, summary: xr.Dataset) -> str:
    numbers, stays = _recording_axis(axes, summary), _values(summary, DWELL)
    for chosen, style in _by_verdict(summary):
        axes.plot(numbers[chosen], stays[chosen], **style)
    log_scale(axes, "y")
    axes.set(ylabel="Stay in a state (s)", ylim=(np.nanmin(stays) / 1.5, np.nanmax(stays) * 1.5))
    return "The expected stay in that model's states, which it has whether or not they are real."


def _tables(summary: xr.Dataset) -> list[Table]:
    labels, reasons = summary["recording"].values, summary["left_out_because"].values
    verdicts = [_VERDICTS[v]["label"] if v else "Left out" for v in summary["verdict"].values]
    gains = [with_interval(a, b, c, "+.2f") for a, b, c in summary[GAIN].values]
    each = table(
        "Each recording",
        ("", np.arange(1, len(labels) + 1), ""),
        ("Recording", labels, ""),
        ("Animal", summary["subject"], ""),
        ("Units", summary["n_units"], ",.0f"),
        ("Trials", summary["n_trials"], ",.0f"),
        ("Verdict", verdicts, ""),
        ("Gain, bits/s", np.where(reasons == "", gains, "–"), ""),
        ("States", _values(summary, N_STATES), ".0f"),
        ("Held out, bits/s", _values(summary, "heldout_bits_per_s"), ".2f"),
        ("Co-smoothing of states", _values(summary, "spike_cosmoothing_states"), ".3f"),
        ("Of rival", _values(summary, "spike_cosmoothing_rival"), ".3f"),
        ("Stay, s", _values(summary, DWELL), ".3g"),
    )
    lacks = [f"Fitted without {what}." if what else "" for what in summary["lacks"].values]
    parts = zip(reasons, lacks, summary["fit_warnings"].values, strict=True)
    remarks = np.array([" ".join(filter(None, texts)) for texts in parts])
    remarked = ("Recording", labels[remarks != ""], ""), ("Remark", remarks[remarks != ""], "")
    trouble = table("Recordings that are left out, lack something or have warnings", *remarked)
    return [each, trouble] if trouble.rows else [each]


def opening(summary: xr.Dataset) -> Sheet:
    each = "Each recording's held-out gain of states over their best rival, with its 95% interval."
    gains = partial(_gains, letters=_OPENING_LETTERS)
    rows = [Row([Panel(gains, each, width=2.2), Panel(_together)], 2.6)]
    key = [marks.key_line(lw=0, **style) for style in _VERDICTS.values()]
    return opening_sheet(summary, rows, key)


def sheet(summary: xr.Dataset) -> Sheet:
    where = (
        "Each recording has its own report, figures, state tables and model in a folder of "
        f"recordings/, such as recordings/{summary.attrs['example']}/report.html. recordings.csv "
        "holds the table below, and each one's folder. The example in the sections that follow is "
        f"{summary.attrs['example_label']}"
    ) + ("." if summary.attrs.get("example_is_named") else ", whose gain is the median.")
    rows = [
        Row([Panel(_gains, width=4.5), Panel(_together)], 2.2),
        Row([Panel(_scores), Panel(_cosmoothing), Panel(_state_counts, width=0.6), Panel(_dwell)]),
    ]
    key = [marks.key_line(lw=0, **style) for style in _VERDICTS.values()]
    title = "Spikes: all recordings"
    return Sheet(title, summary, rows, key=key, tables=_tables(summary), notes=[where])
