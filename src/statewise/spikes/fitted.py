"""What a spike model holds once it has parameters, and how that is saved."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from statewise.errors import InputError
from statewise.estimator import CONVERGED, StateModel
from statewise.spikes.distributions.base import CountDistribution, find_distribution
from statewise.spikes.fitting.em import TRACES, Parameters
from statewise.spikes.fitting.neuron_glms import Scaling
from statewise.spikes.fitting.ridge import PENALTIES
from statewise.support.arrays import Floats

WEIGHT_DIMS = ("neuron", "state", "regressor")
# Each fitted array's dimensions.
_ARRAYS = {
    "weights": WEIGHT_DIMS,
    "transitions": ("origin", "destination"),
    "initial": ("state",),
    "mean": ("neuron", "regressor"),
    "sd": ("neuron", "regressor"),
    "mean_count": ("neuron",),
    "basis": ("lag", "bump"),
    "penalty": ("neuron",),
    "occupancy": ("state",),
    "trace": ("iteration", "quantity"),
    "start_objectives": ("start",),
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
        return Parameters(self.weights_, self.transitions_, self.initial_)

    @property
    def raw_weights_(self) -> Floats:
        """(neuron, state, regressor): log gain for each unit of the raw regressors."""
        return Scaling(self.mean_, self.sd_).raw(self.weights_)

    @property
    def n_parameters_(self) -> int:
        """The weights of regressors that vary, the transitions and the initial distribution."""
        K = len(self.initial_)
        return int(K * np.count_nonzero(self.sd_) + K**2 - 1)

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
            if hasattr(self, f"{name}_")
        }
        scalars = ("subject", "session", "bin_width", "stop_reason", "gradient_norm")
        dataset = xr.Dataset(arrays, coords, {name: getattr(self, f"{name}_") for name in scalars})
        dataset["weights"].attrs["units"] = "log count a bin, for each SD of the regressor"
        return dataset.assign_attrs(self.dataset_attributes(), distribution=self.distribution_.name)

    def _restore(self, dataset: xr.Dataset, **labels: Any) -> None:
        if labels:
            raise InputError(f"This is one spike model, with no {min(labels)} to choose by.")
        for name in _ARRAYS:
            if name in dataset:
                setattr(self, f"{name}_", dataset[name].values)
        self.neurons_ = tuple(dataset["neuron"].values.tolist())
        self.regressors_ = tuple(dataset["regressor"].values.tolist())
        self.bin_width_ = dataset.attrs["bin_width"]
        self.subject_ = dataset.attrs.get("subject", "")
        self.session_ = dataset.attrs.get("session", "")
        self.distribution_ = find_distribution(dataset.attrs.get("distribution", "poisson"))()
        if "trace" in dataset:
            self._record_end(dataset.attrs["stop_reason"], dataset.attrs["gradient_norm"])
        else:
            self._record_status()
