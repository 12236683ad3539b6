"""Scores on held-out trials. Each fold learns its neurons, scaling, penalties and start anew."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from statewise.errors import FitWarning
from statewise.spikes.arguments import require_folds
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Bools
from statewise.support.parallel import seeded
from statewise.validation.folds import deal_in_runs
from statewise.validation.selection import fewest_states


class Fold(NamedTuple):
    number: int  # from 1
    held_out: Bools  # (trial,)
    training: SpikeDesign
    test: SpikeDesign
    model: SpikeGLMHMM  # unfitted, with the fold's own seed


def fit_fold(
    training: SpikeDesign,
    state_counts: Iterable[int],
    model: SpikeGLMHMM,
    glm: SpikeGLMHMM | None = None,
) -> dict[int, SpikeGLMHMM]:
    """With `model`'s settings: the one-state `glm` unless given, and from it `state_counts`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)  # `score` records what the report needs
        models = {1: glm or model.unfitted_copy(n_states=1).fit(training)}
        for n_states in sorted(set(state_counts) - {1}):
            models[n_states] = model.unfitted_copy(n_states=n_states).fit(training, start=models[1])
    return models


def with_one_start(fitting: Fitting, seed: int) -> SpikeGLMHMM:
    return SpikeGLMHMM(**fitting.plain()).set_params(n_starts=1, seed=seed)


def score(model: SpikeGLMHMM, test: SpikeDesign) -> dict[str, Any]:
    """The bits gained on `test` over constant rates, their divisors, and the fit's health."""
    return {
        "bits": (model.log_likelihood(test) - model.null_log_likelihood(test)) / np.log(2),
        "seconds": test.scored.sum() * test.bin_width,
        "spikes": test.totals()[model.positions_in(test)].sum(),
        "iterations": len(model.trace_) - 1,
        "converged": model.converged_,
        "largest_fall": np.max(-np.diff(model.trace_[:, 1]), initial=0),
        "nonfinite_share": np.mean(~np.isfinite(model.weights_)),
    }


def _as_dataset(rows: list[dict[str, Any]], dims: list[str]) -> xr.Dataset:
    return pd.DataFrame(rows).set_index(dims).to_xarray() if rows else xr.Dataset()


def _fold_seed(seed: int, *keys: object) -> int:
    return int(seeded(seed, *keys).integers(2**62))


def trial_folds(
    design: SpikeDesign, model: SpikeGLMHMM, n_folds: int, share: slice = slice(None)
) -> Iterator[Fold]:
    """Folds of whole trials, or a `share` of those folds."""
    require_folds(design, n_folds)
    folds = deal_in_runs(len(design.lengths), n_folds, seeded(model.seed, "spike folds"))
    for fold in range(n_folds)[share]:
        reseeded = model.unfitted_copy(seed=_fold_seed(model.seed, "fold", fold))
        yield Fold(fold + 1, folds == fold, *design.split(folds == fold), reseeded)


def score_counts(models: Mapping[int, SpikeGLMHMM], fold: Fold) -> xr.Dataset:
    """`score` by (fold, n_states), for one fold's models."""
    rows = [{"fold": fold.number, "n_states": k, **score(m, fold.test)} for k, m in models.items()]
    return _as_dataset(rows, ["fold", "n_states"])


def compare_state_counts(
    design: SpikeDesign, n_states: list[int], folds: int, **settings: Any
) -> xr.Dataset:
    """`statewise.cross_validate` for spikes. The folds are the samples, as trials are alike."""
    model = SpikeGLMHMM(n_starts=1).set_params(**settings)
    parts = [
        score_counts(fit_fold(fold.training, n_states, fold.model), fold)
        for fold in trial_folds(design, model, folds)
    ]
    scores = xr.concat(parts, "fold").sel(n_states=n_states)
    if count := int((~scores["converged"]).sum()):
        warnings.warn(f"{count} of the folds' fits did not converge.", FitWarning, stacklevel=3)
    gain, spikes = scores["bits"], scores["spikes"].isel(n_states=0, drop=True)
    units = {"units": "bits a spike"}
    return scores.assign(
        bits=(gain.sum("fold") / spikes.sum()).assign_attrs(units),
        fold_bits=(gain / spikes).assign_attrs(units),
        preferred=fewest_states(np.array(n_states), gain.values, spikes.values),
    ).assign_attrs(simulated=int(design.simulated))


def leave_one_out(
    design: SpikeDesign,
    n_states: int,
    fitting: Fitting,
    seed: int = 0,
    share: slice = slice(None),
) -> xr.Dataset:
    """`score` by (trial, model), for every trial of `design` or for a `share` of them.

    The models are "real", "shuffled" (trained on bins permuted within each trial; the test trial
    is left as it is) and "one_state".
    """
    rows = []
    for trial in design.trials.index[share]:
        training, test = design.split(np.asarray(design.trials.index == trial))
        fold_seed = _fold_seed(seed, "trial", trial)
        model = with_one_start(fitting, fold_seed)
        real = fit_fold(training, [n_states], model)
        shuffled = fit_fold(training.shuffled(seeded(fold_seed)), [n_states], model)
        models = {"real": real[n_states], "shuffled": shuffled[n_states], "one_state": real[1]}
        rows += [{"trial": trial, "model": name, **score(m, test)} for name, m in models.items()]
    return _as_dataset(rows, ["trial", "model"])
