"""Each signal by state, and each state's probability against it."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.plots.marks import (
    ACCENT,
    GREY,
    axis_label,
    categories,
    jitter,
    labels,
    names_and_colours,
    short,
    state_key,
    with_band,
    with_bars,
    zero_line,
)
from statewise.plots.section import Table, table, with_interval
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.validation.significance import LEVEL

_TITLE = "Do the signals follow the states?"
_MOST_POINTS, _MOST_TESTS = 100, 8
_LEVELS = (
    "in sevenths of a session's trials ranked by the signal, with the sessions' means made equal"
)
_FOOTNOTE = (
    "The panels describe the data, and are no evidence by themselves: the states are inferred from "
    "the choices, so whatever follows the choices or the time in the session seems to follow them. "
    "The tests ask whether a signal foretells what later choices reveal of a trial's state, once "
    "the stimulus, the choice, the outcome, their history and trends are regressed out of each "
    "session. A peak is a middle third of the signal that lies above both outer thirds, or below "
    "both if it is negative."
)


def _signal_label(one: xr.Dataset) -> str:
    return f"{axis_label(one['signal'].item())} (SD)"


def _by_state(axes: Axes, one: xr.Dataset) -> None:
    zero_line(axes)
    states = names_and_colours(one)
    places = categories(axes, (short(name) for name, _ in states), 30)
    for k, (_, colour) in zip(places, states, strict=True):
        own, means = one["sample_by_state"].values[:_MOST_POINTS, k], one["by_state"][..., [k]]
        axes.plot(k - 0.2 + jitter(len(own)) / 3, own, "o", ms=2, color=colour, alpha=0.5, mew=0)
        with_bars(axes, [k], means.sel(scale="standard"), color=colour)
        with_bars(axes, [k + 0.2], means.sel(scale="adjusted"), color=colour, mfc="white")
    axes.set(ylabel=_signal_label(one))


def _curves(axes: Axes, one: xr.Dataset) -> None:
    seen = one.dropna("level", subset=["level_mean"])
    for name, colour in names_and_colours(one):
        curve = seen["curve"].sel(series=name)
        with_band(axes, seen["level_mean"], curve, color=colour, alpha=0.12, marker="o")
    axes.set(xlabel=_signal_label(one), ylabel="Probability of the state", ylim=(0, None))


def _weight(axes: Axes, one: xr.Dataset) -> None:
    seen = one.dropna("level", subset=["level_mean"])
    with_band(axes, seen["level_mean"], seen["curve"], color=ACCENT, alpha=0.12, marker="o")
    axes.set(xlabel=_signal_label(one), ylabel=short(one["series"].item(), 30))


def _row(one: xr.Dataset, is_first: bool) -> Row:
    samples = "subjects" if one.attrs["are_subjects"] else "sessions"
    shown = [
        (
            _by_state,
            "The signal in each state, in standard deviations within a session: as it is (filled), "
            f"and less what the trial's stimulus, choice and outcome explain (open). Dots are "
            f"{samples}.",
        ),
        (_curves, f"Each state's probability, {_LEVELS}."),
    ]
    n_states = one.sizes["state"]
    panels = [Panel(draw, text * is_first, data=[one]) for draw, text in shown if n_states]
    if weights := [one.isel(series=n) for n in range(n_states, one.sizes["series"])]:
        text = f"The drifting weights, in logits, {_LEVELS}."
        panels.append(Panel(_weight, text * is_first, data=weights))
    return Row(panels, 1.9, columns=4)


def _tests(summary: xr.Dataset, what: str) -> Table:
    tests = summary[["correlation", "p", "p_corrected"]].stack(test=["signal", "tested", "shape"])
    return table(
        f"{what}: tests, with Holm's correction for all of them",
        ("Signal", tests["signal"], ""),
        ("State or weight", tests["tested"], ""),
        ("Shape", tests["shape"], ""),
        (
            "Partial r",
            [with_interval(a, b, c, "+.3f") for a, b, c in tests["correlation"].values.T],
            "",
        ),
        ("p", tests["p"], ".2g"),
        ("Corrected p", tests["p_corrected"], ".2g"),
    )


def _means(summary: xr.Dataset, what: str) -> Table:
    own = summary["by_state"].sel(scale="own").transpose("state", "signal", "estimate").values
    columns = [
        (state, [with_interval(a, b, c, ".3g") for a, b, c in means], "")
        for state, means in zip(labels(summary["state"]), own, strict=True)
    ]
    title = f"{what} by state, in their own units"
    return table(title, ("Signal", summary["signal"], ""), *columns)


def signal_rows(summary: xr.Dataset) -> list[Row]:
    drawn = np.flatnonzero(summary["level_mean"].notnull().any("level")).tolist()
    return [_row(summary.isel(signal=n), n == drawn[0]) for n in drawn]


def signal_tables(summary: xr.Dataset, what: str) -> list[Table]:
    return [_tests(summary, what), *([_means(summary, what)] if summary.sizes["state"] else [])]


def _clearest_tests(axes: Axes, summary: xr.Dataset) -> str:
    tests = summary[["correlation", "p", "p_corrected"]].stack(test=["signal", "tested", "shape"])
    n_tests = int(tests["p"].count())
    tests = tests.isel(
        test=np.argsort(tests["p"].values, kind="stable")[: min(n_tests, _MOST_TESTS)]
    )
    (value, low, high), places = tests["correlation"].values, np.arange(tests.sizes["test"])
    colours = np.where(tests["p_corrected"] < LEVEL, ACCENT, "black").tolist()
    axes.axvline(0, color=GREY, lw=0.5)
    axes.hlines(places, low, high, colors=colours, lw=0.8)
    axes.scatter(value, places, 9, colours)
    names = [
        f"{axis_label(signal)} ({shape})\n{short(tested)}"
        for signal, tested, shape in tests["test"].values
    ]
    axes.set_yticks(places, names)
    axes.locator_params("x", nbins=5)
    axes.set(xlabel="Partial correlation", ylim=(len(places) - 0.5, -0.5))
    return (
        f"The {len(places)} clearest of the {n_tests} tests of a signal against a state or a "
        "drifting weight, with 95% intervals. Those in purple pass the correction for all of them."
    )


def opening(summary: xr.Dataset) -> Sheet:
    height = 0.6 + 0.3 * min(int(summary["p"].count()), _MOST_TESTS)
    return opening_sheet(summary, [Row([Panel(_clearest_tests)], height, columns=1)])


def sheet(summary: xr.Dataset) -> Sheet:
    if "curve" not in summary:
        return Sheet(_TITLE, summary)
    intervals = f"Each row is a signal, with 95% intervals {summary.attrs['intervals']}."
    return Sheet(
        _TITLE,
        summary,
        signal_rows(summary),
        key=state_key(summary) if summary.sizes["state"] else (),
        footnote=f"{intervals} {_FOOTNOTE}",
        tables=signal_tables(summary, "Signals"),
    )
