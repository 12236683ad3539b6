"""The warnings that cross-validated fits carry."""

from collections.abc import Iterator

import numpy as np
import xarray as xr


def each_warning(fits: xr.Dataset) -> Iterator[tuple[list[str], str]]:
    """Each warning of cross-validated fits, after its place, such as ["subject m1", "fold 2"]."""
    warnings = fits["warnings"]
    for index in np.argwhere(warnings.values != ""):
        one = warnings[tuple(index)]
        place = [f"{dim} {one[dim].item()}" for dim in warnings.dims]
        for message in one.item().splitlines():
            yield place, message


def fit_warnings(fits: xr.Dataset) -> list[str]:
    """Each distinct warning of cross-validated fits, with the fits that it concerns."""
    places: dict[str, list[str]] = {}
    for place, message in each_warning(fits):
        places.setdefault(message, []).append(" ".join(place))
    lines = []
    for message, where in places.items():
        more = f" and {len(where) - 3} more" if len(where) > 3 else ""
        lines.append(f"{message} ({', '.join(where[:3])}{more})")
    return lines
