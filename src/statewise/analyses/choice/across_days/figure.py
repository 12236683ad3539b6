"""Weights and occupancy across days."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from statewise.plots import marks
from statewise.plots.choice_panels import gains_by_subject
from statewise.plots.section import with_interval
from statewise.plots.sheet import Panel, Row, Sheet
from statewise.support.arrays import Floats
from statewise.validation.findings import finding_named

_TITLE = "Do the states change across days?"
_FOOTNOTE = "Where a state is hardly visited, its weights are carried over from other sessions."
_MAX_PANELS = 12  # of weights


def _by_day(values: Floats, summary: xr.Dataset) -> Floats:
    """(subject, day) from (session,), with NaN after a subject's last session."""
    subject = np.unique(summary["session_subject"], return_inverse=True)[1]
    day = summary["number"].values - 1
    table = np.full((subject.max() + 1, day.max() + 1), np.nan)
    table[subject, day] = values
    return table


def _across_days(axes: Axes, summary: xr.Dataset, name: str) -> None:
    """Each subject's line, and their mean for as long as half of them have sessions."""
    for values, style in marks.by_state(summary[name]):
        table = _by_day(values, summary)
        days, n_subjects = np.arange(1, table.shape[1] + 1), len(table)
        if n_subjects > 1:
            lines = [np.column_stack([days, own]) for own in table]
            faint = min(0.5, 1.2 / np.sqrt(n_subjects))
            axes.add_collection(LineCollection(lines, color=style["color"], lw=0.4, alpha=faint))
        enough = np.isfinite(table).mean(axis=0) >= 0.5
        axes.plot(days[enough], np.nanmean(table[:, enough], axis=0), lw=1.5, zorder=3, **style)
    axes.set(xlabel="Session")
    marks.whole_ticks(axes)


def _weights(axes: Axes, one: xr.Dataset, several_choices: bool) -> None:
    _across_days(axes, one, "weight")
    if one.sizes["subject"] == 1:
        for (low, style), high in zip(marks.by_state(one["low"]), one["high"].T, strict=True):
            axes.fill_between(one["number"], low, high, color=style["color"], alpha=0.2, lw=0)
    marks.zero_line(axes)
    choice = f", for {marks.short(one['choice'].item(), 10)}" if several_choices else ""
    axes.set(title=marks.axis_label(one["covariate"].item()) + choice, ylabel="Weight")


def _occupancy(axes: Axes, summary: xr.Dataset) -> str:
    _across_days(axes, summary, "occupancy")
    axes.set(ylabel="Share of trials", ylim=(-0.02, 1.02))
    return "The share of each session's trials that is spent in each state."


def _walk(axes: Axes, summary: xr.Dataset) -> str:
    places = marks.categories(axes, map(marks.axis_label, marks.labels(summary["covariate"])), 28)
    axes.bar(places, summary["walk"], color=marks.GREY, width=0.6)
    axes.set(ylabel="Step (logits a session)", ylim=(0, max(0.1, 1.05 * summary["walk"].max())))
    return "How far each weight's step between sessions moves the log-odds, in root mean square."


def _gains_by_session(axes: Axes, summary: xr.Dataset) -> str:
    marks.zero_line(axes)
    axes.plot(summary["number"], summary["session_gain"], "o", color="black", ms=2)
    axes.set(xlabel="Session", ylabel="Held-out gain (bits/trial)")
    marks.whole_ticks(axes)
    overall = with_interval(*finding_named(summary, "gain_over_static")[2:])
    return f"The gain over static states on each held-out session: {overall} bits a trial in all."


def _gains_by_subject(axes: Axes, summary: xr.Dataset) -> str:
    gains_by_subject(axes, summary, "gain_over_static", "static states")
    overall = with_interval(*finding_named(summary, "gain_over_static")[2:])
    return (
        "The gain over static states on each subject's held-out sessions, and on all with its 95% "
        f"interval (grey): {overall} bits a trial."
    )


def sheet(summary: xr.Dataset) -> Sheet:
    if "weight" not in summary:
        return Sheet(_TITLE, summary)
    n_choices, alone = summary.sizes["choice"], summary.sizes["subject"] == 1
    liveliest = np.argsort(-summary["walk"].values, kind="stable")
    cells = [(d, c) for d in liveliest for c in range(n_choices)]
    notes = ["A gain here is no evidence for states: a model with one state can change too."]
    if not finding_named(summary, "weights_change_across_days").value:
        notes = ["The paths are only a description, since they did not clearly beat static states."]
    if len(cells) > _MAX_PANELS:
        notes.append(f"The figure shows the {_MAX_PANELS} of {len(cells)} weights that move most.")
    weights = Panel(
        partial(_weights, several_choices=n_choices > 1),
        "Each state's weights in each session, "
        + (
            "with their 95% bands."
            if alone
            else "for each subject (thin) and on average (thick), while half of them have sessions."
        ),
        data=[summary.isel(covariate=d, choice=c) for d, c in sorted(cells[:_MAX_PANELS])],
    )
    gains = Panel(_gains_by_session if alone else _gains_by_subject)
    rows = [
        Row([weights], columns=4),
        Row([Panel(_occupancy, width=1.6), Panel(_walk), gains], 2.1),
    ]
    return Sheet(_TITLE, summary, rows, marks.state_key(summary), _FOOTNOTE, notes=notes)
