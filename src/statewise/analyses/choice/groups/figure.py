"""Groups of subjects, quantity by quantity."""

import textwrap

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from statewise.analyses.choice.answer_figures import interval, left_out, panels, section
from statewise.plots.marks import categories
from statewise.plots.section import Section, Table

_TITLE = "Groups of subjects"
_COLOURS = ("#332288", "#CC6677", "#117733", "#DDAA33", "#88CCEE", "#882255", "#44AA99", "#777777")
_MAX_PANELS = 18
_MAX_ROWS = 12


def _quantity(axes: Axes, one: xr.Dataset) -> None:
    states, groups = np.arange(one.sizes["measure"]), one["group"].values
    width = 0.8 / len(groups)
    for n, group in enumerate(groups):
        colour = (
            _COLOURS[n] if len(groups) <= len(_COLOURS) else colormaps["turbo"](width * n + 0.1)
        )
        x, own = states + (n + 0.5) * width - 0.4, one.sel(group=group)
        values = one["value"].values[one["subject_group"] == group]
        beside = np.tile(x - width / 4, len(values))
        axes.plot(beside, values.ravel(), "o", color=colour, ms=2, mew=0, alpha=0.5)
        label = f" {group} (n = {int(own['n_subjects'])})"  # a leading _ would hide it
        axes.errorbar(x, own["mean"], own["margin"], fmt="_", ms=6, color=colour, label=label)
    for state in states[(one["p_corrected"] < 0.05).any("pair")]:
        axes.text(
            state, 1, "*", transform=axes.get_xaxis_transform(), ha="center", va="top", size=10
        )
    axes.margins(y=0.12)
    categories(axes, one["state_name"].values, room=28)
    axes.set(title=textwrap.fill(str(one["quantity"].values[0]), 36))


def _clearest(summary: xr.Dataset) -> Table:
    p, rows = summary["p"].values, []
    for place in np.argsort(p, axis=None, kind="stable")[:_MAX_ROWS]:
        pair, measure = np.unravel_index(place, p.shape)
        one = summary.isel(pair=pair, measure=measure)
        difference, margin = float(one["difference"]), float(one["difference_margin"])
        rows.append(
            [
                one["quantity"].item(),
                one["state_name"].item(),
                f"{one['second'].item()} − {one['first'].item()}",
                interval(difference, difference - margin, difference + margin, "+.3g"),
                *(
                    f"{v:.2g}" if np.isfinite(v) else ""
                    for v in (one["p"].item(), one["p_corrected"].item())
                ),
            ]
        )
    return Table(
        title=f"The {len(rows)} clearest of {p.size} differences; the summary's file has them all",
        columns=["Quantity", "State", "Groups", "Difference (95% interval)", "p", "Corrected p"],
        rows=rows,
    )


def draw(summary: xr.Dataset) -> tuple[Figure, Section]:
    if "mean" not in summary:
        return left_out(_TITLE, summary)
    names = list(dict.fromkeys(summary["quantity"].values.tolist()))
    figure, axes = panels(min(len(names), _MAX_PANELS), height=1.7)
    for one, name in zip(axes, names, strict=False):
        _quantity(one, summary.isel(measure=summary["quantity"] == name))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    caption = (
        "Each group's mean, with a 95% interval across its subjects (dots). A star marks where "
        "two groups differ, by a permutation test on the largest of all the t statistics; the "
        "intervals are not corrected. Each dot is from a lightly shrunk fit to that subject, which "
        "has its own side bias and knows nothing of the groups. Weights are in logits. In dwell "
        "time, a step of 1 is a doubling."
    )
    described = section(_TITLE, summary, caption, _clearest(summary))
    if len(names) > _MAX_PANELS:
        described.notes.append(
            f"The figure shows the first {_MAX_PANELS} of {len(names)} quantities."
        )
    return figure, described
