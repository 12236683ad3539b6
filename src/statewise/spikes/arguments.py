"""Checks of what the model's methods are given."""

import numpy as np
from numpy.typing import ArrayLike

from statewise.data.columns import matching
from statewise.errors import InputError
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.held_out_settings import HeldOut
from statewise.support.arrays import Bools, Floats, Ints, as_finite


def _require_design(design: object) -> None:
    if not isinstance(design, SpikeDesign):
        raise InputError("Pass a SpikeDesign, as `bin_recording` or `from_counts` builds it.")


def as_probabilities(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Floats:
    array = as_finite(values, name, ("state",) * len(shape)).copy()
    if array.shape != shape or (array < 0).any() or not np.allclose(array.sum(axis=-1), 1):
        raise InputError(
            f"{name} must have shape {shape}, and rows of probabilities that sum to 1."
        )
    return array


def require_regressors(
    design: SpikeDesign, regressors: tuple[str, ...], basis: Floats, bin_width: float
) -> None:
    _require_design(design)
    same_basis = design.basis.shape == basis.shape and np.allclose(design.basis, basis)
    if design.regressors == regressors and design.bin_width == bin_width and not same_basis:
        raise InputError(
            f"The design's basis ({len(design.basis)} lags) differs from the model's "
            f"({len(basis)}). For a model fitted by statewise 0.1 with its default basis, build "
            "the design with `basis: {offset: 10, last_peak: 1500}`."
        )
    if design.regressors != regressors or design.bin_width != bin_width or not same_basis:
        raise InputError("The design's regressors, basis or bin width differ from the model's.")


def active_neurons(design: SpikeDesign, min_rate: float) -> Ints:
    """The neurons that fire in the scored bins, at `min_rate` Hz or more."""
    _require_design(design)
    if not design.scored.any():
        raise InputError("No bin is left to train on: the trials are too few or too short.")
    rates = design.totals() / (design.scored.sum() * design.bin_width)
    active = np.flatnonzero((rates >= min_rate) & (rates > 0))
    if not len(active):
        raise InputError(
            f"No neuron reaches min_rate, {min_rate:g} Hz; the fastest fires at "
            f"{rates.max():.3g} Hz. Are the times and the bin width in seconds?"
        )
    return active


def require_folds(design: SpikeDesign, n_folds: int) -> None:
    n_trials = len(design.lengths)
    if n_folds < 2:
        raise InputError(f"`folds` is {n_folds}, but must be at least 2.")
    if n_trials < n_folds:
        raise InputError(f"{n_folds} folds need as many trials, but there are {n_trials}.")


def held_out_trials(design: SpikeDesign, held_out: HeldOut) -> Bools:
    """(trial,): which trials take part in the leave-one-trial-out test."""
    chosen = matching(design.trials, held_out.where, "spikes.held_out.where")
    chosen &= np.cumsum(chosen) <= (held_out.first or len(chosen))
    if chosen.sum() < 2:
        raise InputError(f"Leaving one trial out needs two trials, but there is {chosen.sum()}.")
    return chosen
