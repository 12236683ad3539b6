"""A study's designs and cross-validated fits on disk."""

from collections.abc import Iterable, Mapping
from typing import Any

import xarray as xr

from statewise.choice.datasets import design_from
from statewise.choice.design import Design
from statewise.choice.stored_warnings import fit_warnings
from statewise.io.store import PathLike, load_dataset, save_dataset
from statewise.jobs import log


def load_design(path: PathLike) -> Design:
    return design_from(load_dataset(path))


def save_fits(
    fits: xr.Dataset, path: PathLike, settings: Mapping[str, Any], inputs: Iterable[PathLike]
) -> None:
    """Write `fits`, and log every reason to distrust one."""
    for message in fit_warnings(fits):
        log.warning("%s: %s", path, message)
    save_dataset(fits, path, settings=settings, inputs=inputs)
