"""Panels of a choice model that several figures, or the notebook plots, share."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from statewise.plots import marks
from statewise.plots.marks import ACCENT, GREY, PALE, axis_label, by_state, labels, short, with_bars
from statewise.plots.section import with_interval
from statewise.support.arrays import Array
from statewise.validation.findings import finding_named


def without_bumps(summary: xr.Dataset) -> xr.Dataset:
    """The bumps have a panel of their own, unless there are no other inputs."""
    bumps = summary["is_bump"].values
    return summary.isel(input=~bumps | bumps.all())


def weight_axis(axes: Axes, weights: xr.DataArray, room: int = 0) -> Array:
    """Label an axis for W or V. Returns the places, (choice, covariate) or (1, input)."""
    marks.zero_line(axes)
    if "input" in weights.dims:
        axes.set_ylabel("Transition weight")
        return marks.categories(axes, map(axis_label, labels(weights["input"])), room)[None]
    names, choices = list(map(axis_label, labels(weights["covariate"]))), labels(weights["against"])
    if len(choices) == 1:
        axes.set_ylabel(f"Weight for {short(choices[0])}")
    else:
        axes.set_ylabel("Choice weight")
        names = [f"{name} → {short(choice, 12)}" for choice in choices for name in names]
    return marks.categories(axes, names, room).reshape(len(choices), -1)


def weight_lines(axes: Axes, places: Array, estimates: Array, **style: Any) -> None:
    """Points with their intervals, on one line that is broken between choices."""
    gap = np.full((len(places), 1), np.nan)
    x, *padded = (np.hstack([a.reshape(places.shape), gap]).ravel() for a in (places, *estimates))
    with_bars(axes, x, padded, **style)


def state_weights(axes: Axes, weights: xr.DataArray, shift: float = 0, **look: Any) -> None:
    """The states stand a little apart, so that their intervals do not hide each other."""
    places, K = weight_axis(axes, weights, room=45), weights.sizes["state"]
    for k, (estimates, style) in enumerate(by_state(weights)):
        x = places + shift + 0.3 * (k - (K - 1) / 2) / K
        weight_lines(axes, x, estimates, **style, **look)


def state_matrix(axes: Axes, values: xr.DataArray, title: str, rows: str, columns: str) -> None:
    """An (origin, state) table of probabilities or, if it has units, of logits."""
    names, cells = [short(name, 14) for name in labels(values["state"])], values.values
    margins = np.full(cells.shape[-2:], np.nan)
    if "estimate" in values.dims:
        cells, margins = cells[0], cells[2] - cells[0]
    are_logits = "units" in values.attrs
    low, high = (cells.min(), cells.max()) if are_logits else (0, 1)
    edges = np.arange(len(names) + 1) - 0.5
    axes.pcolormesh(edges, edges, cells, cmap="Greys", vmin=low, vmax=high + 0.25 * (high - low))
    texts = np.full(cells.shape, "", object)
    for place, cell in np.ndenumerate(cells):
        if np.isfinite(cell):
            margin = f"\n±{margins[place]:.1f}" if np.isfinite(margins[place]) else ""
            texts[place] = (f"{cell:z.1f}" if are_logits else marks.share_text(cell)) + margin
    marks.cell_labels(axes, texts, dark=cells - low > 0.65 * (high - low))
    axes.set_yticks(marks.categories(axes, names, room=38), names)
    axes.set(title=title, ylabel=rows, xlabel=columns, ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def state_axis(axes: Axes, counts: Array, shown: int | None = None) -> None:
    """Held-out scores against the number of states, with a band at the count that is `shown`."""
    axes.set(xlabel="States", ylabel="Held-out score (bits/trial)")
    axes.set_xlim(counts.min() - 0.4, counts.max() + 0.4)
    marks.whole_ticks(axes)
    if shown is not None:
        axes.axvspan(shown - 0.25, shown + 0.25, color="#EEEEEE", lw=0, zorder=0)


def state_scores(axes: Axes, scores: xr.Dataset, shown: int) -> None:
    counts = scores["n_states"].values
    if "bits_fixed" in scores:
        with_bars(axes, counts, scores["bits_fixed"], color=GREY, label="Fixed", marker="s", ms=2)
        with_bars(axes, counts, scores["bits"], color=ACCENT, label="Input-driven", ms=2)
        axes.legend(title="Transitions", loc="lower right", alignment="left")
    else:
        with_bars(axes, counts, scores["bits"], color="k")
    state_axis(axes, counts, shown)


def gains_by_subject(axes: Axes, summary: xr.Dataset, finding: str, over: str) -> str:
    """Each subject's held-out gain in rising order, on the interval of the cohort's `finding`."""
    _, _, value, low, high = finding_named(summary, finding)
    axes.axhspan(low, high, color=PALE, alpha=0.5, lw=0)
    axes.axhline(value, color=GREY)
    marks.zero_line(axes)
    axes.plot(np.sort(summary["subject_gain"].values), "o", color="black")
    axes.set(xticks=[], xlabel="Subjects", ylabel="Held-out gain (bits/trial)")
    return (
        f"The pooled model's gain over {over} on each subject's held-out choices, and on all "
        f"with its 95% interval (grey): {with_interval(value, low, high)} bits a trial."
    )


def session_title(axes: Axes, session: xr.Dataset, prefix: str = "Session") -> None:
    axes.set_title(f"{prefix} {short(session['example'].item(), 40)}", loc="right", size=6.5, pad=2)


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
    marks.spans(axes, likeliest, marks.colours_of_states(session), *strip)
    made, outcome = session["example_choice"].values, session["example_outcome"].values
    for among, colour in ((outcome > 0, PALE), (outcome < 0, "k"), (np.isnan(outcome), GREY)):
        chosen = among & (made >= 0)
        axes.plot(trials[chosen], rows[made[chosen].astype(int)], "|", c=colour, ms=4, mew=0.6)
    named = [short(choice, 10) for choice in choices] if len(choices) <= 6 else []
    axes.set_yticks([0, 0.5, 1, *rows[: len(named)]], ["0", "0.5", "1", *named])
    axes.set(ylim=(low, high), ylabel="P(state)")
    axes.spines["left"].set_bounds(0, 1)
    session_title(axes, session, title)


def outcome_key(summary: xr.Dataset) -> list[Artist]:
    if summary["example_outcome"].isnull().all():
        return []
    kinds = {"Rewarded": PALE, "Not rewarded": "k"}
    return [marks.key_line(kind, colour, ls="", marker="|", ms=5) for kind, colour in kinds.items()]
