"""A study's designs and cross-validated fits on disk."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.datasets import design_from
from statewise.choice.design import Design
from statewise.io.store import PathLike, load_dataset, save_dataset
from statewise.jobs import log


def load_design(path: PathLike) -> Design:
    return design_from(load_dataset(path))


def fit_warnings(fits: xr.Dataset) -> list[str]:
    """Each distinct warning of cross-validated fits, with the fits that it concerns."""
    places: dict[str, list[str]] = {}
    warnings = fits["warnings"]
    for index in np.argwhere(warnings.values != ""):
        one = warnings[tuple(index)]
        place = " ".join(f"{dim} {one[dim].item()}" for dim in warnings.dims)
        for message in one.item().splitlines():
            places.setdefault(message, []).append(place)
    return [
        f"{message} ({', '.join(where[:3])}{f' and {len(where) - 3} more' * (len(where) > 3)})"
        for message, where in places.items()
    ]


def save_fits(
    fits: xr.Dataset, path: PathLike, settings: Mapping[str, Any], inputs: Iterable[PathLike]
) -> None:
    """Write `fits`, and log every reason to distrust one."""
    for message in fit_warnings(fits):
        log.warning("%s: %s", path, message)
    save_dataset(fits, path, settings=settings, inputs=inputs)
