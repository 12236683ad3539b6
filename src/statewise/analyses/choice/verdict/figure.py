"""The contest's scores, what the study's covariates miss, and the rival's drifting weights."""

from functools import partial
from textwrap import fill

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.plots import marks
from statewise.plots.colours import STATE_COLOURS, state_colour
from statewise.plots.marks import GREY, PALE
from statewise.plots.section import table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.validation.verdict import Verdict

_LOOKS = {
    Verdict.SUPPORTED: ("States are supported", STATE_COLOURS[0]),
    Verdict.CANNOT_TELL: ("Cannot tell", GREY),
    Verdict.RIVAL_WINS: ("A model without states does better", STATE_COLOURS[1]),
}
_TITLE = "Are there states in the choices?"
_GAIN = "Gain over the rival (bits/trial)"
_MOST_BARS = 60  # subjects; with more, their intervals would hide them
_DESCRIPTION = (
    "The states in the choices: a description, not a finding",
    "The contest does not support states. The sections on choices below, and the states given "
    "for each trial, show how a GLM-HMM divides up these choices. They are not evidence that the "
    "subjects switch between states.",
)


def _by_count(axes: Axes, summary: xr.Dataset) -> str:
    marks.zero_line(axes)
    counts = summary["n_states"].values
    marks.with_bars(axes, counts, summary["count_gain"], color="black")
    axes.set(xlabel="States", ylabel=_GAIN, xticks=counts[:: 1 + len(counts) // 10])
    return (
        "The held-out gain of each number of states over the rival, the best model without "
        "states, with its 95% interval. Both sides have the study's covariates, the usual "
        "suspects (the stimulus's shape, history and trends), slow and daily drift, and fits to "
        "each subject. The same weights jump on one side. On the other they glide, or are "
        "drawn afresh on each trial."
    )


def _by_subject(axes: Axes, summary: xr.Dataset) -> str:
    value, low, high = summary["gain"].values
    axes.axhspan(low, high, color=PALE, alpha=0.5, lw=0)
    axes.axhline(value, color=GREY)
    marks.zero_line(axes)
    ranked = summary.isel(subject=np.argsort(summary["subject_gain"].values[:, 0]))
    gains = ranked["subject_gain"].values.T
    if gains.shape[1] > _MOST_BARS:
        gains = gains[[0, 0, 0]]
    for verdict, (_, colour) in _LOOKS.items():
        places = np.flatnonzero(ranked["subject_verdict"] == verdict)
        marks.with_bars(axes, places, gains[:, places], color=colour, ls="")
    # Two sessions give an interval so wide that it would flatten all the rest.
    least, most = np.nanmin([*gains[0], low, 0]), np.nanmax([*gains[0], high, 0])
    if room := most - least:
        axes.set_ylim(*np.clip(axes.get_ylim(), least - room, most + room))
    axes.set(xticks=[], xlabel="Subjects", ylabel=_GAIN)
    return (
        "Each subject's gain, with its interval over sessions, and the cohort's (grey band): "
        f"{with_interval(value, low, high)} bits a trial. For each subject, the number of states "
        "was chosen on the others."
    )


def _explained(axes: Axes, summary: xr.Dataset, room: int = 60) -> str:
    value, low, high = summary["explained"].values
    places = np.arange(len(value))
    axes.barh(places, value, color=PALE)
    own = summary["subject_explained"].values
    rows = places + 1.2 * marks.jitter(len(own))[:, None]
    axes.plot(own.ravel(), rows.ravel(), "o", color=GREY, ms=1.8, alpha=0.7, mew=0)
    axes.hlines(places, low, high, color="black", lw=0.8, zorder=3)
    axes.axvline(0, color=GREY, lw=0.5)
    names = [fill(name[0].upper() + name[1:], room) for name in marks.labels(summary["source"])]
    axes.set_yticks(places, names)
    axes.locator_params("x", nbins=5)
    axes.set(xlabel="Held-out gain (bits/trial)", ylim=(len(value) - 0.4, -0.6))
    return (
        "What a GLM with the study's covariates gains from each thing that it lacks, "
        "with 95% intervals. Dots are single subjects. The things overlap, so their gains do not "
        "add up."
    )


def _example(summary: xr.Dataset) -> xr.Dataset:
    """With the paths of the subject whom the user named, or else of that with the median gain."""
    names = marks.labels(summary["subject"])
    order = np.argsort(summary["subject_gain"].values[:, 0])
    place, who = order[(len(order) - 1) // 2], "the subject in the middle of (b)"
    if (named := summary.attrs.get("named_example")) in names:
        place, who = names.index(named), "the example subject"
    return summary.isel(subject=place, step=summary["step_subject"] == place).assign_attrs(who=who)


def _path(axes: Axes, summary: xr.Dataset, name: str, label: str) -> str:
    steps, day = summary["step"].values, summary["day"].values
    upright = axes.get_xaxis_transform()
    axes.fill_between(steps, 0, 1, where=day % 2 == 1, transform=upright, color="#F2F2F2", lw=0)
    marks.zero_line(axes)
    for n, choice in enumerate(marks.labels(summary["choice"])):
        colour = state_colour(n) if summary.sizes["choice"] > 1 else "black"
        axes.plot(steps, summary[name][:, n], color=colour, lw=0.6, label=marks.short(choice))
    if summary.sizes["choice"] > 1:
        marks.side_legend(axes)
    axes.set(xlabel="Trial", ylabel=f"{label}\n(logits)", xlim=(0, steps[-1] + 1))
    axes.set_title(f"Subject {marks.short(summary['subject'].item())}", loc="right")
    return (
        f"The drifting {label.lower()} of a GLM with the study's covariates, given all the trials, "
        f"for {summary.attrs['who']}. Every other session is shaded."
    )


def opening(summary: xr.Dataset) -> Sheet:
    gains = "The gain of states over the best model without them, by subject and in all (band)."
    clearest = summary.isel(source=np.argsort(-summary["explained"].values[0])[:4])
    added = "What a plain GLM gains most from; dots are subjects. All intervals are 95% intervals."
    rows = [
        Row([Panel(_by_subject, gains)], 1.9, columns=1),
        Row([Panel(partial(_explained, room=32), added, data=[clearest])], 1.6, columns=1),
    ]
    key = [marks.key_line(*looks, lw=0, marker="o") for looks in _LOOKS.values()]
    return opening_sheet(summary, rows, key)


def sheet(summary: xr.Dataset) -> Sheet:
    if "verdict" not in summary:
        return Sheet(_TITLE, summary)
    rows = [
        Row([Panel(_by_count), Panel(_by_subject, width=2)], 2.1),
        Row([Panel(_explained)], 0.6 + 0.18 * summary.sizes["source"], columns=1),
    ]
    supported = summary["verdict"] == Verdict.SUPPORTED
    paths = {"bias": "Bias"} | ({"stimulus_gain": "Stimulus gain"} if summary.has_stimulus else {})
    for name, label in () if supported else paths.items():
        panel = Panel(partial(_path, name=name, label=label), data=[_example(summary)])
        rows.append(Row([panel], 1.4, columns=1))
    verdicts = table(
        "Each subject's verdict",
        ("Subject", summary["subject"], ""),
        ("Verdict", [_LOOKS[Verdict(one)][0] for one in summary["subject_verdict"].values], ""),
        (_GAIN, [with_interval(*one) for one in summary["subject_gain"].values], ""),
    )
    return Sheet(
        _TITLE,
        summary,
        rows,
        [marks.key_line(*looks, lw=0, marker="o") for looks in _LOOKS.values()],
        tables=[verdicts],
        next_heading=None if supported else _DESCRIPTION,
    )
