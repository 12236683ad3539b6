"""What a spike model holds once it has parameters, and how that is saved."""

import json
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from statewise.errors import InputError
from statewise.estimator import CONVERGED, StateModel
from statewise.spikes.design.form import Form
from statewise.spikes.design.spike_design import HISTORY
from statewise.spikes.distributions.base import CountDistribution, find_distribution
from statewise.spikes.fitting.em import TRACES, Parameters
from statewise.spikes.fitting.neuron_glms import Scaling
from statewise.spikes.fitting.ridge import PENALTIES
from statewise.support.arrays import Floats, as_finite

WEIGHT_DIMS = ("neuron", "state", "regressor")
# Each fitted array's dimensions.
_ARRAYS = {
    "weights": WEIGHT_DIMS,
    "transitions": ("origin", "destination"),
    "initial": ("state",),
    "mean": ("neuron", "regressor"),
    "sd": ("neuron", "regressor"),
    "mean_count": ("neuron",),
    "dispersion": ("neuron",),
    "history_scale": ("neuron", "history_bump"),
    "ceiling": ("neuron",),
    "drift_knots": ("knot",),
    "drift_weights": ("neuron", "spline"),
    "basis": ("lag", "bump"),
    "penalty": ("neuron",),
    "occupancy": ("state",),
    "trace": ("iteration", "quantity"),
    "start_objectives": ("start",),
}
# The paper's model, which is what a file that does not name these settings holds.
PAPER_MODEL: dict[str, Any] = {
    "distribution": "poisson",
    "history": "linear",
    "drift": False,
    "state_penalty": None,
}


class FittedSpikeModel(StateModel):
    """The attributes of a `SpikeGLMHMM` that end in `_`. Given parameters have only some."""

    neurons_: tuple[str, ...]
    regressors_: tuple[str, ...]
    distribution_: CountDistribution
    weights_: Floats
    transitions_: Floats
    initial_: Floats
    mean_: Floats
    sd_: Floats
    mean_count_: Floats
    dispersion_: Floats
    history_scale_: Floats
    ceiling_: Floats
    drift_knots_: Floats
    drift_weights_: Floats
    history_: str
    states_differ_in_: str
    basis_: Floats
    bin_width_: float
    subject_: str
    session_: str
    penalty_: Floats
    occupancy_: Floats
    trace_: Floats
    start_objectives_: Floats

    @property
    def parameters_(self) -> Parameters:
        """As fitting holds them, with the drift's weights after each state's own."""
        return Parameters(self._with_drift(self.weights_), self.transitions_, self.initial_)

    @property
    def form_(self) -> Form:
        if self.history_ == "linear":
            return Form(knots=self.drift_knots_)
        return Form(self.history_scale_, self.drift_knots_, self.ceiling_)

    @property
    def history_kernels_(self) -> Floats:
        """(neuron, state, lag): what one more spike adds to the log rate, 1 + lag bins later.

        Where history saturates, that is on top of the neuron's mean history.
        """
        own = [i for i, name in enumerate(self.regressors_) if name == f"{HISTORY} 1"]
        if not own:
            return np.zeros((*self.weights_.shape[:2], len(self.basis_)))
        weights = self.raw_weights_[..., own[0] : own[0] + self.basis_.shape[1]]
        if self.history_ == "linear":
            return weights @ self.basis_.T
        usual = self.history_scale_ + np.outer(self.mean_count_, self.basis_.sum(axis=0))
        return np.asarray(weights @ np.log1p(self.basis_.T / usual[..., None]))

    def _with_drift(self, weights: Floats) -> Floats:
        shared = np.repeat(self.drift_weights_[:, None], weights.shape[1], axis=1)
        return np.concatenate([weights, shared], axis=2)

    def drift_at(self, times: ArrayLike) -> Floats:
        """(time, neuron): what drift adds to the log rate at those times, in seconds."""
        splines = self.form_.splines(as_finite(times, "times", ("time",)))
        return np.asarray(splines @ self.drift_weights_.T)

    @property
    def raw_weights_(self) -> Floats:
        """(neuron, state, regressor): log gain for each unit of the raw regressors."""
        return Scaling(self.mean_, self.sd_).raw(self.weights_)

    @property
    def n_parameters_(self) -> int:
        """The weights of regressors that vary, the drift, the dispersions and the chain."""
        K, N, varying = len(self.initial_), len(self.neurons_), np.count_nonzero(self.sd_)
        each_further_state = N if self.states_differ_in_ == "rates" else varying
        drift = N * len(self.drift_knots_)  # one spline fewer, since they sum to the intercept
        shared = drift + N * self.distribution_.fits_dispersion
        return int(varying + (K - 1) * each_further_state + shared + K**2 - 1)

    def _record_end(self, stop_reason: str, gradient_norm: float) -> None:
        messages = self._diagnose(stop_reason)
        self._record_status(stop_reason, float(self.trace_[-1, 0]), gradient_norm, messages)

    def _diagnose(self, stop_reason: str) -> Iterator[str]:
        name = f"The {len(self.initial_)}-state spike model"
        if stop_reason != CONVERGED:
            yield f"{name} did not converge in {len(self.trace_) - 1} iterations."
        if unused := int(np.sum(self.occupancy_ < 1e-3)):
            yield f"{name} hardly uses {unused} of its states, so they are not identified."
        if self.settings()["penalty"] == "cv" and (edge := np.sum(self.penalty_ == PENALTIES[-1])):
            yield f"{name}: {edge} neurons chose the weakest penalty, {PENALTIES[-1]:g}."

    def to_dataset(self) -> xr.Dataset:
        coords = {
            "neuron": list(self.neurons_),
            "regressor": list(self.regressors_),
            "state": np.arange(1, len(self.initial_) + 1),
            "quantity": list(TRACES),
        }
        arrays = {
            name: (dims, getattr(self, f"{name}_"))
            for name, dims in _ARRAYS.items()
            if np.size(getattr(self, f"{name}_", ())) or name == "basis"
        }
        scalars: tuple[str, ...] = (
            "subject",
            "session",
            "bin_width",
            "stop_reason",
            "gradient_norm",
        )
        scalars += ("history", "states_differ_in")
        dataset = xr.Dataset(arrays, coords, {name: getattr(self, f"{name}_") for name in scalars})
        dataset["weights"].attrs["units"] = "log count a bin, for each SD of the regressor"
        return dataset.assign_attrs(self.dataset_attributes(), distribution=self.distribution_.name)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, **labels: Any) -> Self:
        settings = json.dumps(PAPER_MODEL | json.loads(dataset.attrs["model_settings"]))
        return super().from_dataset(dataset.assign_attrs(model_settings=settings), **labels)

    def _restore(self, dataset: xr.Dataset, **labels: Any) -> None:
        if labels:
            raise InputError(f"This is one spike model, with no {min(labels)} to choose by.")
        N = dataset.sizes["neuron"]
        self.dispersion_, self.ceiling_, self.history_scale_ = (
            np.zeros(N),
            np.empty(0),
            np.empty((N, 0)),
        )
        self.drift_knots_, self.drift_weights_ = np.empty(0), np.empty((N, 0))
        for name in _ARRAYS:
            if name in dataset:
                setattr(self, f"{name}_", dataset[name].values)
        self.neurons_ = tuple(dataset["neuron"].values.tolist())
        self.regressors_ = tuple(dataset["regressor"].values.tolist())
        self.bin_width_ = dataset.attrs["bin_width"]
        self.subject_ = dataset.attrs.get("subject", "")
        self.session_ = dataset.attrs.get("session", "")
        self.distribution_ = find_distribution(dataset.attrs.get("distribution", "poisson"))()
        if self.distribution_.fits_dispersion:
            self.distribution_.dispersion = self.dispersion_
        self.history_ = dataset.attrs.get("history", "linear")
        self.states_differ_in_ = dataset.attrs.get("states_differ_in", "weights")
        if "trace" in dataset:
            self._record_end(dataset.attrs["stop_reason"], dataset.attrs["gradient_norm"])
        else:
            self._record_status()
