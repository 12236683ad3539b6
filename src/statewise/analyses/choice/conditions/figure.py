"""The levels of a condition: psychometric curves, and each quantity with its single subjects."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from statewise.analyses.choice.conditions.measures import DECODED, OCCUPANCY, OVERALL
from statewise.analyses.choice.difference_panels import (
    by_quantity,
    clearest,
    label_quantity,
    set_colours,
)
from statewise.plots.marks import PALE, axis_label, key_line, short, with_bars
from statewise.plots.sheet import Panel, Row, Sheet, opening_sheet
from statewise.validation.significance import LEVEL

_ONE_STATE = "One-state weight"
_MOST_CURVES = 3  # choices
_MOST_LINES = 60  # samples; more would only hide each other


def _curves(axes: Axes, one: xr.Dataset) -> None:
    x = one["stimulus"].values
    for n, colour in enumerate(set_colours(one, "level")):
        own = one.isel(level=n)
        axes.plot(x, own["sample_curve"][:_MOST_LINES].T, color=colour, lw=0.3, alpha=0.3)
        axes.plot(x, own["predicted_curve"], color=colour)
        with_bars(axes, x, own["observed_curve"], color=colour, ls="", zorder=3)
    label = f"P({short(one['choice'].item())})"
    axes.set(xlabel=axis_label(one["stimulus_name"].item()), ylabel=label, ylim=(0, 1))


def _quantity(axes: Axes, one: xr.Dataset) -> None:
    n_levels, values = one.sizes["level"], one["value"].values[:_MOST_LINES]
    colours = set_colours(one, "level")
    x = np.arange(one.sizes["measure"]) + np.linspace(-0.25, 0.25, n_levels)[:, None]
    # A gap after each sample's levels lets one line draw them all.
    joined = np.full((2, len(values), x.shape[1], n_levels + 1), np.nan)
    joined[0, ..., :-1], joined[1, ..., :-1] = x.T, values.swapaxes(1, 2)
    axes.plot(*joined.reshape(2, -1), color=PALE, lw=0.5, marker="o", ms=1.2, mew=0)
    axes.plot(x[0], one["value"].isel(level=0).mean("sample"), "o", color=colours[0])
    for n in range(1, n_levels):
        pair = one.isel(pair=n - 1)
        mean, margin = pair["reference_mean"] + pair["difference"], pair["difference_margin"]
        style = {"color": colours[n], "ls": "", "zorder": 3}
        with_bars(axes, x[n], [mean, mean - margin, mean + margin], **style)
    label_quantity(axes, one, x[1:][one["p_corrected"].values < LEVEL])


def _gathered(summary: xr.Dataset) -> xr.Dataset:
    """With the one-state weights side by side as one quantity, each in the place of a state."""
    kind, _, covariate = np.char.partition(summary["quantity"].values.astype(str), ": ").T
    plain = np.char.startswith(kind, _ONE_STATE)
    labels = [axis_label(name) for name in covariate.tolist()]
    gathered = summary.assign_coords(
        quantity=("measure", np.where(plain, kind, summary["quantity"])),
        state_name=("measure", np.where(plain, labels, summary["state_name"])),
        needs_states=("measure", summary["state_name"].values != OVERALL),
    )
    # The two counts of each state's trials stand side by side.
    early = ~gathered["needs_states"] | gathered["quantity"].isin([OCCUPANCY, DECODED])
    return gathered.isel(measure=np.argsort(~early.values, kind="stable"))


def _level_key(summary: xr.Dataset) -> list[Artist]:
    column, levels = summary.attrs["condition"], summary["level"].values.tolist()
    return [
        key_line(f" {short(column)} = {short(level)}", colour)
        for level, colour in zip(levels, set_colours(summary, "level"), strict=True)
    ]


def opening(summary: xr.Dataset) -> Sheet:
    """What needs no states: the curves and the accuracy, above the weights of one state."""
    gathered = _gathered(summary)
    *shares, weights = by_quantity(gathered.isel(measure=~gathered["needs_states"].values))[0][:3]
    top = [Panel(_quantity, f"{one.quantity.values[0]}.", 0.6, [one]) for one in shares[:1]]
    if "observed_curve" in summary:
        top.insert(0, Panel(_curves, "Psychometric curves.", data=[summary.isel(choice=1)]))
    caption = (
        f"The weights of a plain GLM. Thin lines are single {summary.attrs['samples']}, bars are "
        "95% intervals of the change, and a star marks a change that passes the correction."
    )
    rows = [Row(top, 1.8), Row([Panel(_quantity, caption, data=[weights])], 2.0, columns=1)]
    return opening_sheet(summary, rows, _level_key(summary))


def sheet(summary: xr.Dataset) -> Sheet:
    if "value" not in summary:
        return Sheet("Conditions", summary)
    column, samples = summary.attrs["condition"], summary.attrs["samples"]
    shown, notes = by_quantity(_gathered(summary))
    plain = [one for one in shown if not one["needs_states"].any()]
    panels, lines = [], f"Thin lines are single {samples}"
    if summary.sizes["sample"] > _MOST_LINES:
        lines += f", the first {_MOST_LINES} of them"
    if "observed_curve" in summary:
        choices = range(1, min(summary.sizes["choice"], _MOST_CURVES + 1))
        caption = (
            "Psychometric curves. Points are the data, with 95% intervals, and thick lines are the "
            f"predictions of the fits below. {lines}."
        )
        panels.append(Panel(_curves, caption, data=[summary.isel(choice=c) for c in choices]))
    caption = (
        f"What needs no states, at each level of {column}. {lines}, and points are their means. A "
        "bar is the 95% interval of the paired difference from the first level, and is not "
        "corrected. A star marks a difference that passes the correction for all the tests here."
    )
    rows = [Row([*panels, Panel(_quantity, caption, data=plain)], 2.0, columns=3)]
    if in_states := shown[len(plain) :]:
        caption = (
            "The same for the states, from a lightly shrunk fit to each sample in which "
            f"{column} may change both the weights and the transitions. The share of trials "
            "under the pooled weights needs no such fit, but a change of weights moves it too. "
            "Weights are in logits. On a log2 scale, a step of 1 is a doubling. If the study does "
            "not support its states, read these panels as a description only."
        )
        rows.append(Row([Panel(_quantity, caption, data=in_states)], 1.8, columns=3))
    key, tables = _level_key(summary), [clearest(summary, column)]
    if "crossed_p" in summary:
        names = {n: str(n).removeprefix("crossed_") for n in [*summary.variables, *summary.dims]}
        names = {old: new for old, new in names.items() if old != new}
        crossed = summary.drop_vars(set(summary.variables) - set(names)).rename(names)
        crossed["state_name"] = crossed["state_name"].str + crossed["at_level"]
        tables.append(
            clearest(crossed, "Groups", f"differences between groups in {column}'s effect")
        )
    return Sheet(f"The effect of {column}", summary, rows, key, tables=tables, notes=notes)
