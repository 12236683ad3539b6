"""From the fits of jobs that each had a share of the work, to those of one job that had it all."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from statewise.choice.storage import GAPS
from statewise.support.arrays import Array
from statewise.validation.folds import ALL


def join_fits(pieces: Sequence[xr.Dataset]) -> xr.Dataset:
    """Of `fit_pooled`'s or `cross_validate_subjects`'s results for every share, in order."""
    pieces = [piece for piece in pieces if "stop" in piece]  # a share may hold no fit
    first = pieces[0]
    every = {
        "subject": list(dict.fromkeys(first["session_subject"].values.tolist())),
        "fold": [ALL, *map(str, np.unique(first["session_fold"]))],
    }
    axes = {str(dim): every[str(dim)] for dim in first["stop"].dims}
    joined = first.drop_dims(list(axes)).assign_coords(axes)
    for name, variable in first.data_vars.items():
        if variable.dims[: len(axes)] == tuple(axes):
            joined[name] = variable.dims, _laid_out(pieces, str(name), axes), variable.attrs
    for name in ("heldout", "n_predicted"):  # NaN in the sessions of the other shares
        joined[name] = first[name].copy(data=np.fmax.reduce([one[name].values for one in pieces]))
    return joined


def _laid_out(pieces: list[xr.Dataset], name: str, axes: Mapping[str, list[str]]) -> Array:
    like = pieces[0][name].values
    gap, kind = GAPS.get(like.dtype.kind, GAPS["U"])
    whole: Array = np.full((*map(len, axes.values()), *like.shape[len(axes) :]), gap, kind)
    for piece in pieces:
        made = np.nonzero(piece["stop"].values != "")
        places = (
            pd.Index(labels).get_indexer(piece.indexes[dim])[own]
            for (dim, labels), own in zip(axes.items(), made, strict=True)
        )
        whole[tuple(places)] = piece[name].values[made]
    return whole.astype(str) if kind is object else whole
