"""Panels that follow one session, trial by trial."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from statewise.plots import marks
from statewise.plots.marks import ACCENT, GREY, axis_label, by_state, labels, short


def block_structure(axes: Axes, task: xr.Dataset) -> None:
    trials, choices = marks.trial_axis(axes, task), labels(task["choice"])
    if "example_rewarded" not in task:
        axes.set_yticks([])
        return
    two = len(choices) == 2
    for n in range(two, len(choices)):
        style = marks.pattern(n - two)["ls"]
        shares = task["example_rewarded"].values[:, n]
        axes.step(trials, shares, where="mid", color="k", ls=style, label=short(choices[n]))
    axes.set(ylabel=f"P({short(choices[1]) if two else 'choice'} is rewarded)", ylim=(0, 1))
    if not two:
        axes.legend(axes.lines, map(short, choices), ncols=4, loc="upper left")


def _title(axes: Axes, session: xr.Dataset, prefix: str = "Session") -> None:
    axes.set_title(f"{prefix} {short(session['example'].item(), 40)}", loc="right", size=6.5, pad=2)


def stimuli_and_choices(axes: Axes, session: xr.Dataset) -> None:
    """The choices stand in rows above and below the stimuli, the first choice lowest."""
    trials, stimulus = marks.trial_axis(axes, session), session["example_stimulus"].values
    axes.plot(trials, stimulus, "o", color="k", ms=1.8, mew=0)
    axes.set(xlabel="", ylabel=axis_label(session.attrs["stimulus"]))
    axes.tick_params(labelbottom=False)
    low, span, choices = stimulus.min(), np.ptp(stimulus), session["choice"]
    heights = low + (span or 1) * np.append(-0.15, 1.15 + 0.15 * np.arange(len(choices) - 1))
    made = session["example_choice"].values
    rows = heights[made[made >= 0].astype(int)]
    axes.plot(trials[made >= 0], rows, "o", color=ACCENT, mfc="none", ms=2.2, mew=0.5)
    for height, name in zip(heights, labels(choices), strict=True):
        place = axes.get_yaxis_transform()
        axes.text(1.005, height, short(name, 12), color=ACCENT, va="center", transform=place)
    axes.set_ylim(heights[0] - 0.1 * (span or 1), heights[-1] + 0.1 * (span or 1))


def transition_inputs(axes: Axes, session: xr.Dataset) -> None:
    trials, bumps = marks.trial_axis(axes, session), session["is_bump"].values
    inputs = session["example_inputs"].isel(input=np.flatnonzero(~bumps | bumps.all())[:6])
    looks = [(colour, dashes) for dashes in ("-", ":") for colour in (ACCENT, "k", "#999999")]
    lines = [
        axes.plot(trials, values, color=colour, ls=dashes, lw=0.8)[0]
        for values, (colour, dashes) in zip(inputs.values.T, looks, strict=False)
    ]
    axes.set_ylabel("Transition input")
    names = list(map(axis_label, labels(inputs["input"])))
    axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.2)


def outcome_key(summary: xr.Dataset) -> list[Artist]:
    if summary["example_outcome"].isnull().all():
        return []
    kinds = {"Rewarded": marks.PALE, "Not rewarded": "k"}
    return [Line2D([], [], color=c, ls="", marker="|", ms=5, label=k) for k, c in kinds.items()]


def posterior(
    axes: Axes, session: xr.Dataset, name: str = "example_posterior", title: str = "Session"
) -> None:
    """The states' probabilities, under a strip of the likeliest and a row of ticks a choice."""
    choices, probabilities = labels(session["choice"]), session[name]
    rows = 1.22 + min(0.17, 0.7 / len(choices)) * np.arange(len(choices))
    low, high = -0.03, rows[-1] + 0.1
    strip = (np.array([1.03, 1.11]) - low) / (high - low)
    trials = marks.trial_axis(axes, session, strip[0])
    for values, style in by_state(probabilities):
        axes.plot(trials, values, lw=0.8, **style)
    likeliest = probabilities.values.argmax(axis=1)
    marks.spans(axes, likeliest, [colour for _, colour in marks.states(session)], *strip)
    made, outcome = session["example_choice"].values, session["example_outcome"].values
    for among, colour in ((outcome > 0, marks.PALE), (outcome < 0, "k"), (np.isnan(outcome), GREY)):
        chosen = among & (made >= 0)
        axes.plot(trials[chosen], rows[made[chosen].astype(int)], "|", c=colour, ms=4, mew=0.6)
    named = [short(choice, 10) for choice in choices[: 6 if len(choices) <= 6 else 0]]
    axes.set_yticks([0, 0.5, 1, *rows[: len(named)]], ["0", "0.5", "1", *named])
    axes.set(ylim=(low, high), ylabel="P(state)")
    axes.spines["left"].set_bounds(0, 1)
    _title(axes, session, title)


def transition_drive(axes: Axes, session: xr.Dataset) -> None:
    trials = marks.trial_axis(axes, session)
    for values, style in by_state(session["example_drive"]):
        axes.plot(trials, values, lw=0.7, **style)
    axes.set_ylabel("V · U (logits)")
    _title(axes, session)
