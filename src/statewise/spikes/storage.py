"""A model's fitted attributes as a labelled dataset, and back. Their names end in `_`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from statewise.spikes.fitting.em import TRACES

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
_SCALARS = ("bin_width", "stop_reason", "gradient_norm")


def as_dataset(attributes: Mapping[str, Any]) -> xr.Dataset:
    """A model that was given its parameters has only some of the attributes."""
    held = {name[:-1]: value for name, value in attributes.items() if name.endswith("_")}
    coords = {
        "neuron": list(held["neurons"]),
        "regressor": list(held["regressors"]),
        "state": np.arange(1, len(held["initial"]) + 1),
        "quantity": list(TRACES),
    }
    arrays = {name: (dims, held[name]) for name, dims in _ARRAYS.items() if name in held}
    dataset = xr.Dataset(arrays, coords, {name: held[name] for name in _SCALARS if name in held})
    dataset["weights"].attrs["units"] = "log count a bin, for each SD of the regressor"
    return dataset


def attributes_in(dataset: xr.Dataset) -> dict[str, Any]:
    held: dict[str, Any] = {name: dataset[name].values for name in _ARRAYS if name in dataset}
    held |= {name: dataset.attrs[name] for name in _SCALARS if name in dataset.attrs}
    held |= {f"{dim}s": tuple(dataset[dim].values.tolist()) for dim in ("neuron", "regressor")}
    return {f"{name}_": value for name, value in held.items()}
