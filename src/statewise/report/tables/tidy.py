"""From labelled arrays to tables with a row for each combination of labels."""

import numpy as np
import pandas as pd
import xarray as xr


def tidy(dims: list[str], **columns: xr.DataArray) -> pd.DataFrame:
    """A column for each of `dims`, the last changing fastest, and then the other `columns`."""
    arrays = xr.broadcast(*(array.reset_coords(drop=True) for array in columns.values()))
    flat = [array.transpose(*dims).values.ravel() for array in arrays]
    places = np.indices([arrays[0].sizes[dim] for dim in dims]).reshape(len(dims), len(flat[0]))
    labels = {dim: arrays[0][dim].values[own] for dim, own in zip(dims, places, strict=True)}
    return pd.DataFrame(labels | dict(zip(columns, flat, strict=True)))


def with_ends(name: str, estimates: xr.DataArray) -> dict[str, xr.DataArray]:
    """The columns of a value and of its interval, from an array along `estimate`."""
    names = name, f"{name}_low", f"{name}_high"
    return {column: estimates.isel(estimate=n, drop=True) for n, column in enumerate(names)}
