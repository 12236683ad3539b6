"""Are the states needed: held-out scores, predictive checks and calibration."""

from functools import partial

import xarray as xr
from matplotlib.axes import Axes

from statewise.plots import marks
from statewise.plots.marks import axis_label, categories, whole_ticks, with_bars, zero_line
from statewise.plots.section import table, with_interval
from statewise.plots.sheet import Draw, Panel, Row, Sheet
from statewise.plots.style import log_scale

_COLOURS = ("#999933", "#AA4499", "#117733")  # GLM, lapse, GLM-HMM
_RAREST = 3e-4  # the share of runs below which a curve is mostly noise
_FEW = 30  # predictions: a bin with fewer is not drawn


def _scores(axes: Axes, summary: xr.Dataset) -> str:
    names, (value, low, high) = summary["model"].values, summary["gain_over_lapse"].values.T
    colours = dict(zip(summary["candidate"].values, _COLOURS, strict=False))
    shades = [colours.get(name, "#555555") for name in names]
    zero_line(axes)
    axes.vlines(range(len(names)), low, high, colors=shades)
    axes.scatter(range(len(names)), value, 12, shades)
    categories(axes, names)
    axes.set(ylabel="Held-out gain over lapse (bits/trial)")
    return "Pooled models on the same folds, with paired 95% intervals."


def _against_data(axes: Axes, summary: xr.Dataset, name: str, x: str) -> None:
    for candidate, colour in zip(summary["candidate"].values, _COLOURS, strict=False):
        one = summary.sel(candidate=candidate)
        mean, sd = one[f"simulated_{name}"], one[f"spread_{name}"]
        band = mean, mean - 2 * sd, mean + 2 * sd
        marks.with_band(axes, summary[x], band, 0.25, color=colour, label=candidate)
    axes.plot(summary[x], summary[f"observed_{name}"], "o", color="black", ms=2, label="Data")


def _psychometric(axes: Axes, summary: xr.Dataset) -> str:
    choices = summary["choice"].values.tolist()
    for choice in choices[1:] if len(choices) == 2 else choices:
        one = summary.sel(choice=choice)
        _against_data(axes, one, "psychometric", "stimulus")
        if len(choices) > 2:
            curve = one["observed_psychometric"]
            peak = float(curve.idxmax()), float(curve.max())
            axes.annotate(choice, peak, (0, 4), textcoords="offset points", ha="center")
    ylabel = f"p({choices[1] if len(choices) == 2 else 'choice'})"
    axes.set(xlabel=axis_label(summary.attrs["stimulus_name"]), ylabel=ylabel, ylim=(-0.02, 1.02))
    return "Psychometric curves."


def _runs(name: str, of: str, axes: Axes, summary: xr.Dataset) -> str:
    observed = summary[f"observed_{name}"].values
    shown = summary.isel(run_length=slice(max(int((observed >= _RAREST).sum()), 3)))
    _against_data(axes, shown, name, "run_length")
    axes.set(xlabel=f"Run of {of} (trials)", ylabel="Share of runs at least this long")
    log_scale(axes, "y")
    axes.set_ylim(_RAREST / 3, 1.3)
    whole_ticks(axes)
    if name == "repeats":  # the one curve that every study has
        axes.legend(loc="upper right")
    return f"Runs of {of}."


def _adaptation(axes: Axes, summary: xr.Dataset) -> str:
    marks.event_line(axes, -0.5)
    _against_data(axes, summary, "adaptation", "lag")
    axes.set(xlabel="Trials since the block switch", ylabel="p(new block's choice)")
    weak = ", on the weaker half of the stimuli" if summary.attrs["weak_only"] else ""
    return f"Adaptation to a new block{weak}."


def _staying(axes: Axes, summary: xr.Dataset) -> str:
    places = categories(axes, summary["history"].values, 40)
    _against_data(axes, summary.assign_coords(history=places), "staying", "history")
    axes.set(xlabel="Last two outcomes", ylabel="p(same choice again)")
    return "Staying after a reward (+) or none (−), with the later outcome written second."


def _calibration(axes: Axes, summary: xr.Dataset) -> str:
    zero_line(axes)
    for candidate, colour in zip(summary["candidate"].values, _COLOURS, strict=False):
        one = summary.sel(candidate=candidate)
        one = one.isel(bin=one["calibration_count"] >= _FEW)
        with_bars(axes, one["calibration_predicted"], one["calibration_gap"], color=colour)
    axes.set(xlabel="Held-out probability", ylabel="Frequency − probability", xlim=(0, 1))
    return "Calibration: a calibrated model lies on zero, within its 95% intervals (bars)."


def sheet(summary: xr.Dataset) -> Sheet:
    checks: dict[str, Draw] = {
        "psychometric": _psychometric,
        "repeats": partial(_runs, "repeats", "one choice"),
        "errors": partial(_runs, "errors", "errors"),
        "staying": _staying,
        "adaptation": _adaptation,
    }
    measured = [panel for name, panel in checks.items() if f"observed_{name}" in summary]
    panels = [Panel(draw) for draw in (_scores, *measured, _calibration)]
    footnote = (
        "Beside the data (dots), lines and bands are the mean and two SDs of "
        f"{summary.attrs['n_simulations']} closed-loop simulations of every session, from each "
        "pooled fit's best parameters."
    )
    gains = [
        "" if model == "Lapse" else with_interval(*gain)
        for model, gain in zip(summary["model"], summary["gain_over_lapse"].values, strict=True)
    ]
    scores = table(
        "Held-out scores, in bits a trial",
        ("Model", summary["model"], ""),
        ("Over a coin", summary["bits"], ".4f"),
        ("Over the lapse model (95% interval)", gains, ""),
    )
    rows = [Row(panels, 2.25, columns=3)]
    return Sheet("Are the states needed?", summary, rows, footnote=footnote, tables=[scores])
