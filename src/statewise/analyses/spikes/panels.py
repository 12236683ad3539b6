"""One function for each panel. Each draws part of a stored summary on the axes it is given."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from statewise.plots.style import log_scale, state_colour

GREY = "#666666"
MODELS = {"shuffled": "Shuffled", "one_state": "One state", "real": "Model"}


def _iterations(axes: Axes, label: str) -> None:
    axes.set(xlabel="EM iteration", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def _from_first(axes: Axes, trace: xr.DataArray, **style: object) -> None:
    """Iteration 0 is the noisy start, which would dwarf the rest."""
    axes.plot(np.arange(1, len(trace)), trace.values[1:], **style)  # type: ignore[arg-type]


def convergence(axes: Axes, summary: xr.Dataset) -> None:
    trace = -summary["trace"] / 1000
    _from_first(axes, trace.sel(quantity="penalised_log_likelihood"), color="k", label="Penalised")
    _from_first(axes, trace.sel(quantity="log_likelihood"), color=GREY, ls="--", label="Plain")
    _iterations(axes, "−Log-likelihood (1,000 nats)")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.legend()


def parameter_change(axes: Axes, summary: xr.Dataset) -> None:
    _from_first(axes, summary["trace"].sel(quantity="squared_change"), color="k")
    log_scale(axes, "y")
    _iterations(axes, "Squared parameter change")


def correlation(axes: Axes, matrix: xr.DataArray, title: str) -> None:
    n = len(matrix)
    axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, extent=(0.5, n + 0.5, n + 0.5, 0.5))
    for (row, column), value in np.ndenumerate(matrix.values if n <= 8 else []):
        colour = "w" if abs(value) > 0.6 else "k"
        axes.text(
            column + 1,
            row + 1,
            f"{value:.2f}",
            ha="center",
            va="center",
            color=colour,
            size=min(7, 32 / n),
        )
    ticks = range(1, n + 1)
    axes.set(xticks=ticks, yticks=ticks, xlabel="State", ylabel="State", title=title)


def held_out(axes: Axes, scores: xr.DataArray, label: str) -> None:
    values = scores.sel(model=list(MODELS)).dropna("trial").transpose("model", ...).values
    places = np.arange(len(MODELS))
    axes.plot(places, values, "o-", color=GREY, alpha=0.35, lw=0.4, ms=2, mew=0)
    axes.errorbar(
        places + 0.15, values.mean(axis=1), values.std(axis=1, ddof=1), fmt="o", color="k"
    )
    axes.axhline(0, color="k", lw=0.5, ls=":")
    axes.set_xticks(places, MODELS.values())
    axes.set(ylabel=label, xlim=(-0.3, 2.5))


def fold_scores(axes: Axes, summary: xr.Dataset) -> None:
    counts, scores = summary["n_states"], summary["bits_per_s"].transpose("n_states", ...)
    axes.plot(counts, scores, color=GREY, alpha=0.5, lw=0.5)
    axes.plot(counts, summary["pooled_bits_per_s"], "o-", color="k")
    axes.set(xticks=counts, xlabel="States", ylabel="Held-out gain (bits/s)")


def criteria(axes: Axes, summary: xr.Dataset) -> None:
    for name, style in (("aic", "o-"), ("bic", "s--")):
        excess = (summary[name] - summary[name].min()) / 1000
        axes.plot(
            summary["n_states"],
            excess,
            style,
            color="k" if name == "aic" else GREY,
            label=name.upper(),
        )
    axes.set(xticks=summary["n_states"], xlabel="States", ylabel="Above the lowest (1,000s)")
    axes.legend()


def convergence_by_count(axes: Axes, summary: xr.Dataset) -> None:
    counts = summary["n_states"].values[1:]
    for count, shade in zip(counts, np.linspace(0.7, 0, len(counts)), strict=True):
        trace = -summary["trace"].sel(n_states=count) / 1000
        _from_first(axes, trace, color=str(shade), label=f"{count} states")
    axes.axhline(-float(summary["log_likelihood"][0]) / 1000, color="k", ls=":", label="1 state")
    _iterations(axes, "−Log-likelihood (1,000 nats)")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.legend()


def weight_sizes(axes: Axes, summary: xr.Dataset, styles: Mapping[str, dict[str, str]]) -> None:
    for variant, style in styles.items():
        density = summary["density"].sel(variant=variant)
        axes.plot(density["log_weight"], density.where(density > 0), **style)  # type: ignore[arg-type]
    axes.axvline(1, color="k", lw=0.5, ls=":")
    axes.set(xlabel="log₁₀ |weight|", ylabel="Density")
    if summary["density"].any():
        log_scale(axes, "y")


def shortfall(axes: Axes, summary: xr.Dataset, styles: Mapping[str, dict[str, str]]) -> None:
    """The traces span many orders of magnitude, so each is drawn below the best of all."""
    traces = summary["trace"].sel(quantity="log_likelihood")
    for variant, style in styles.items():
        below = (traces.max() - traces.sel(variant=variant)).dropna("iteration") + 1
        below = below.clip(max=1e9)  # a failed run would otherwise flatten all the others
        axes.plot(below["iteration"], below, marker="x" if len(below) < 3 else "", **style)  # type: ignore[arg-type]
    log_scale(axes, "y")
    _iterations(axes, "Nats below the best + 1 (cut at 10⁹)")


def nonfinite(axes: Axes, summary: xr.Dataset, styles: Mapping[str, dict[str, str]]) -> None:
    for variant, style in styles.items():
        share = (
            summary["trace"].sel(variant=variant, quantity="nonfinite_share").dropna("iteration")
        )
        failed = [len(share) - 1] if share[-1] > 0 else []
        axes.plot(share["iteration"], share, marker="x", markevery=failed, **style)  # type: ignore[arg-type]
    axes.set_ylim(-0.03, 1.03)
    _iterations(axes, "Share of weights not finite")


def example_posterior(axes: Axes, summary: xr.Dataset) -> None:
    for state, values in enumerate(summary["example"].values.T):
        axes.plot(
            summary["example_time"],
            values,
            color=state_colour(state),
            lw=0.8,
            label=f"State {state + 1}",
        )
    for name, time in zip(
        summary["mark_name"].values[:12], summary["mark_time"].values, strict=False
    ):
        axes.axvline(time, color="k", lw=0.5, ls=":")
        axes.annotate(
            name,
            (time, 1.03),
            (2, 0),
            textcoords="offset points",
            rotation=30,
            size=5.5,
            annotation_clip=False,
        )
    align, trial = summary.attrs["example_align"], summary.attrs["example_trial"]
    axes.set(
        xlabel=f"Time from {align} in trial {trial} (s)",
        ylabel="Posterior probability",
        ylim=(-0.02, 1.02),
    )


def _band(axes: Axes, lags: xr.DataArray, mean: xr.DataArray, sem: xr.DataArray) -> None:
    for state, (centre, half) in enumerate(zip(mean.values, sem.values, strict=True)):
        axes.fill_between(
            lags, centre - half, centre + half, color=state_colour(state), alpha=0.2, lw=0
        )
        axes.plot(lags, centre, color=state_colour(state))
    axes.axhline(0, color="k", lw=0.5, ls=":")
    axes.set_ylabel("Change in log rate")


def history_kernels(axes: Axes, summary: xr.Dataset) -> None:
    lags = summary["history_lag"]
    _band(axes, lags, summary["history_kernel"], summary["history_kernel_sem"])
    differ = lags.values[summary["history_p"].values < 0.05]
    axes.plot(
        differ, np.full_like(differ, 0.99), "k.", ms=1.5, transform=axes.get_xaxis_transform()
    )
    axes.set_xlabel("Time from own spike (s)")


def event_kernels(axes: Axes, summary: xr.Dataset, group: int) -> None:
    used = summary["event_kernel"].any(["group", "state"]).values
    kernels = summary.isel(group=group, lag=used if used.any() else slice(None))
    _band(axes, kernels["lag"], kernels["event_kernel"], kernels["event_kernel_sem"])
    axes.set_xlabel(f"Time from {summary.attrs['align']} (s)")


def state_map(axes: Axes, summary: xr.Dataset, group: int) -> None:
    rows, n_states = (
        summary["state_map"].values[summary["row_group"].values == group],
        summary.sizes["state"],
    )
    times = summary["time"].values
    axes.imshow(
        rows,
        cmap=ListedColormap([state_colour(state) for state in range(n_states)]),
        vmin=0.5,
        vmax=n_states + 0.5,
        aspect="auto",
        interpolation="nearest",
        extent=(times[0], times[-1] + summary.attrs["bin_width"], len(rows) + 0.5, 0.5),
    )
    axes.axvline(0, color="k", lw=0.6)
    order = "" if summary.attrs["sort_by"] == "trial" else f", by {summary.attrs['sort_by']}"
    axes.set(
        xlabel=f"Time from {summary.attrs['align']} (s)",
        ylabel=f"Trials{order}",
        title=summary["group"].values[group],
    )
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))


def state_shares(axes: Axes, summary: xr.Dataset, group: int) -> None:
    for state, share in enumerate(summary["share"].values[group].T):
        axes.plot(summary["time"], share, color=state_colour(state), lw=0.8)
    axes.axvline(0, color="k", lw=0.5, ls=":")
    axes.set(
        xlabel=f"Time from {summary.attrs['align']} (s)",
        ylabel="Share of trials",
        ylim=(-0.02, 1.02),
    )


def paths(axes: Axes, summary: xr.Dataset, group: int) -> None:
    names = ("trial", "x", "y", "state")
    mine = summary["path_group"].values == group
    trial, x, y, state = (summary[f"path_{name}"].values[mine] for name in names)
    points, joined = np.column_stack([x, y]), np.diff(trial) == 0
    segments = np.stack([points[:-1], points[1:]], axis=1)[joined]
    colours = [state_colour(int(s) - 1) if s > 0 else "#CCCCCC" for s in state[:-1][joined]]
    axes.add_collection(LineCollection(list(segments), colors=colours, capstyle="round", lw=1.2))
    axes.autoscale()
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="x", ylabel="y")
