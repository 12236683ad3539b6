"""Each figure arranges panels, and describes itself for the report."""

import json
from collections.abc import Callable

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from statewise.analyses.spikes import panels
from statewise.plots.section import Section, Table
from statewise.plots.style import PAGE_WIDTH, STATE_COLOURS, letter_in_order
from statewise.validation.findings import findings_in

_VARIANTS = {
    "reference": "Reference",
    "unpenalised_start": "Unpenalised start",
    "random_start": "Random start",
    "no_penalty": "No penalty",
    "large_noise": "Authors' start noise",
    "newton": "Plain Newton",
    "newton_large_noise": "Plain Newton, authors' noise",
    "staged_start": "Staged start",
}


def _table(title: str, columns: dict[str, tuple[xr.DataArray, str]]) -> Table:
    """From each heading's values and format."""
    cells = [[format(v, spec) for v in values.values.tolist()] for values, spec in columns.values()]
    return Table(
        title=title, columns=list(columns), rows=[list(row) for row in zip(*cells, strict=True)]
    )


def validation(summary: xr.Dataset) -> tuple[Figure, Section]:
    figure = Figure((PAGE_WIDTH, 4.3))
    (a, b, c), (d, e, f) = grid = figure.subplots(2, 3)
    panels.convergence(a, summary)
    panels.parameter_change(b, summary)
    panels.correlation(c, summary["correlation"], "Weight correlation")
    panels.held_out(d, summary["bits_per_s"], "Held-out gain (bits/s)")
    panels.held_out(e, summary["bits_per_spike"], "Held-out gain (bits/spike)")
    panels.correlation(f, summary["kernel_correlation"], "Without the intercept")
    letter_in_order(grid.flat)
    found = {finding.name: finding.value for finding in findings_in(summary)}
    verdicts = [
        f"The model scores {abs(margin := found[f'{name}_margin_bits_per_s']):.3g} bits/s "
        f"{'above' if margin > 0 else 'below'} {other} (signed-rank p = {found[f'{name}_p']:.2g})."
        for name, other in (("shuffle", "its shuffle"), ("one_state", "the one-state GLM"))
    ]
    return figure, Section(
        title="Spikes: convergence and held-out trials",
        caption=(
            "(a, b) The best start's EM iterations. (c, f) Correlation between two states' "
            "weights, averaged over neurons. (d, e) Gain over constant rates on each of "
            f"{summary.sizes['trial']} trials, left out in turn, with the mean and SD. The shuffle "
            "permutes the bins of each training trial. "
            "Only a lead over the one-state GLM shows that states help. " + " ".join(verdicts)
        ),
        notes=json.loads(summary.attrs["notes"]),
        warnings=json.loads(summary.attrs["warnings"]),
    )


def selection(summary: xr.Dataset) -> tuple[Figure, Section]:
    figure = Figure((PAGE_WIDTH, 2.2))
    a, b, c = row = figure.subplots(1, 3)
    panels.fold_scores(a, summary)
    panels.criteria(b, summary)
    panels.convergence_by_count(c, summary)
    letter_in_order(row)
    columns = {
        "States": (summary["n_states"], "d"),
        "Held-out bits/s": (summary["pooled_bits_per_s"], ".2f"),
        "Log-likelihood": (summary["log_likelihood"], ",.0f"),
        "AIC": (summary["aic"], ",.0f"),
        "BIC": (summary["bic"], ",.0f"),
    }
    return figure, Section(
        title="Spikes: how many states",
        caption=(
            f"(a) Gain over constant rates in each of {summary.sizes['fold']} folds of whole "
            "trials (grey) and over all of them (black). (b) AIC and BIC count every weight in "
            "full, although the penalty shrinks them. (c) The best start for each count."
        ),
        warnings=json.loads(summary.attrs["warnings"]),
        tables=[_table("State counts", columns)],
    )


def states(summary: xr.Dataset) -> tuple[Figure, Section]:
    columns = [panels.state_map, panels.state_shares]
    shown = ["the likeliest state on each trial", "the share of trials in each state"]
    if "event_kernel" in summary:
        columns.append(panels.event_kernels)
        shown.append("the event's whole kernel on such trials (mean ± SEM over neurons)")
    if summary.sizes.get("point"):
        columns.append(panels.paths)
        shown.append("the first three paths, coloured by state")
    n_groups = summary.sizes["group"]
    figure = Figure((PAGE_WIDTH, 2.1 + 1.8 * n_groups))
    history, cells = "history_kernel" in summary, figure.add_gridspec(1 + n_groups, len(columns))
    first = [figure.add_subplot(cells[0, : len(columns) - history])]
    panels.example_posterior(first[0], summary)
    figure.legend(loc="outside lower center", ncols=8)
    if history:
        first.append(figure.add_subplot(cells[0, -1]))
        panels.history_kernels(first[1], summary)
    rest: list[Axes] = []
    for group in range(n_groups):
        for column, panel in enumerate(columns):
            above = rest[column] if group and panel is panels.event_kernels else None
            rest.append(figure.add_subplot(cells[1 + group, column], sharey=above))
            panel(rest[-1], summary, group)
    letter_in_order([*first, *rest])
    test = "signed-rank" if summary.sizes["state"] == 2 else "Friedman"
    table = {
        "State": (summary["state"], "d"),
        "Share of time": (summary["occupancy"], ".1%"),
        "Expected stay (s)": (summary["dwell"], ".3g"),
        "Mean rate (Hz)": (summary["rate"], ".3g"),
    }
    return figure, Section(
        title="Spikes: the states",
        caption=(
            "(a) The states' posterior on one trial. "
            + (
                "(b) The spike-history kernel (mean ± SEM over neurons); dots mark lags at which "
                f"the states differ ({test} test across neurons, Holm-corrected p < 0.05). "
            )
            * history
            + f"Below, a row for each group of trials: {'; '.join(shown)}."
        ),
        notes=[]
        if summary.sizes.get("point")
        else ["No positions fall in these trials, so no paths are drawn."],
        tables=[_table("States", table)],
    )


def ablations(summary: xr.Dataset) -> tuple[Figure, Section]:
    summary = summary.sel(variant=[name for name in _VARIANTS if name in summary["variant"]])
    colours = dict(zip(_VARIANTS, ("k", *STATE_COLOURS), strict=False))
    styles = {
        name: {
            "color": colours[name],
            "label": _VARIANTS[name],
            "ls": "--" if "newton" in name else "-",
        }
        for name in summary["variant"].values.tolist()
    }
    figure = Figure((PAGE_WIDTH, 2.7))
    a, b, c = row = figure.subplots(1, 3)
    panels.weight_sizes(a, summary, styles)
    panels.shortfall(b, summary, styles)
    panels.nonfinite(c, summary, styles)
    figure.legend(*a.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    letter_in_order(row)
    columns = {
        "Variant": (xr.DataArray([style["label"] for style in styles.values()]), ""),
        "Ended": (summary["stop_reason"], ""),
        "Iterations": (summary["iterations"], "d"),
        "Training log-likelihood": (summary["final"].sel(quantity="log_likelihood"), ",.8g"),
        "Largest finite weight": (summary["largest_weight"], ".3g"),
        "Weights over 10": (summary["n_implausible"], ",d"),
        "Not finite": (summary["final"].sel(quantity="nonfinite_share"), ".1%"),
    }
    return figure, Section(
        title="Spikes: what each part of the method does",
        caption=(
            "Each variant changes one thing, but for Newton with large noise, which changes both. "
            "Plain Newton takes up to 50 steps in each M-step, and the trust region one. All run "
            "EM without momentum from the same random draws. "
            "(a) The final standardised weights, intercepts aside; the line marks 10. "
            "(b) Training log-likelihood, which is higher without a penalty whether or not the "
            "model is better. (c) A run stops (×) at its first non-finite weight."
        ),
        tables=[_table("Variants", columns)],
    )


FIGURES: dict[str, Callable[[xr.Dataset], tuple[Figure, Section]]] = {
    figure.__name__: figure for figure in (validation, selection, states, ablations)
}
