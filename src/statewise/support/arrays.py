"""Array types, and the checks that every model makes of its array arguments."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from statewise.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Array = NDArray[Any]


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Masked entries and pandas' missing values become NaN."""
    try:
        if hasattr(values, "filled"):
            values = values.astype(np.float64).filled(np.nan)  # type: ignore[union-attr]
        elif hasattr(values, "isna"):
            values = values.to_numpy(np.float64, na_value=np.nan)  # type: ignore[union-attr]
        return np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None


def as_finite(values: ArrayLike, name: str, dims: tuple[str, ...]) -> Floats:
    """`values` as a finite float array with one axis for each of `dims`."""
    array = as_floats(values, name)
    if array.ndim != len(dims):
        raise InputError(f"{name} must have shape ({', '.join(dims)}), not {array.shape}.")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0]
        place = ", ".join(f"{dim} {i}" for dim, i in zip(dims, index, strict=True))
        raise InputError(f"{name} must be finite, but is {array[tuple(index)]} at {place}.")
    return array


def as_lengths(lengths: ArrayLike | None, n_rows: int) -> Ints:
    """The lengths of the sequences in `n_rows` concatenated rows; None is one sequence."""
    if n_rows == 0:
        raise InputError("The data have no rows.")
    if type(lengths) is np.ndarray and lengths.dtype == np.int64 and lengths.ndim == 1:
        listed = lengths.tolist()  # the usual case, cleared for the cost of one NumPy call
        if sum(listed) == n_rows and min(listed) >= 1:
            return lengths.copy()
    values = as_finite([n_rows] if lengths is None else lengths, "lengths", ("sequence",))
    whole = values.clip(1, 2.0**53).astype(np.int64)
    if (whole != values).any():
        raise InputError("lengths must be whole numbers of at least 1.")
    if values.sum() != n_rows:
        raise InputError(f"lengths add up to {values.sum():.0f}, but the data have {n_rows} rows.")
    return whole


def read_only(array: Array) -> Array:
    """A flat, read-only view. Numba then compiles once, whether or not `array` is writeable."""
    flat = array.ravel()
    flat.setflags(write=False)
    return flat


def first_rows(lengths: Ints) -> Ints:
    """The row at which each sequence begins."""
    return np.cumsum(lengths) - lengths
