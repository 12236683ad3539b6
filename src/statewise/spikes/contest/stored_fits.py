"""The folds' common fits as one dataset, so that a state count that is added later reuses them.

NetCDF is slow with hundreds of variables, so all the models' arrays are laid end to end in one.
"""

import json
from collections.abc import Mapping

import numpy as np
import xarray as xr

from statewise.spikes.contest.contenders import LATENTS, Contender, Fits
from statewise.spikes.latents.model import SpikeLatents
from statewise.spikes.model import SpikeGLMHMM


def fits_to_dataset(by_fold: Mapping[int, Fits]) -> xr.Dataset:
    entries, values = [], [np.empty(0)]
    for fold, fits in by_fold.items():
        for contender, model in fits.items():
            stored = model.to_dataset()
            arrays = {name: (array.dims, array.shape) for name, array in stored.items()}
            coords = {name: labels.values.tolist() for name, labels in stored.coords.items()}
            entries.append((fold, contender, arrays, coords, stored.attrs))
            values += [array.values.ravel() for array in stored.values()]
    layout = json.dumps(entries, default=lambda number: number.item())
    return xr.Dataset({"values": ("value", np.concatenate(values))}, attrs={"layout": layout})


def fits_from_dataset(dataset: xr.Dataset) -> dict[int, Fits]:
    by_fold: dict[int, Fits] = {}
    rest = dataset["values"].values
    for fold, (kind, size), arrays, coords, attributes in json.loads(dataset.attrs["layout"]):
        for name, (dims, shape) in arrays.items():
            own, rest = np.split(rest, [np.prod(shape, dtype=int)])
            arrays[name] = dims, own.reshape(shape)
        family = SpikeLatents if kind == LATENTS else SpikeGLMHMM
        model = family.from_dataset(xr.Dataset(arrays, coords, attributes))
        by_fold.setdefault(fold, {})[Contender(kind, size)] = model
    return by_fold
