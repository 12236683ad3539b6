"""A study's designs and cross-validated fits on disk."""

from collections.abc import Iterable, Mapping
from typing import Any

import xarray as xr

from statewise.choice.cohort.stored_warnings import fit_warnings
from statewise.choice.covariates.design import Design
from statewise.choice.storage import design_from
from statewise.pipeline.jobs import log
from statewise.store import PathLike, load_dataset, save_dataset


def load_design(path: PathLike) -> Design:
    return design_from(load_dataset(path))


def save_fits(
    fits: xr.Dataset, path: PathLike, settings: Mapping[str, Any], inputs: Iterable[PathLike]
) -> None:
    """Write `fits`, and log every reason to distrust one."""
    for message in fit_warnings(fits):
        log.warning("%s: %s", path, message)
    save_dataset(fits, path, settings=settings, inputs=inputs)
