"""Opening a saved model, whichever kind it is."""

from importlib import import_module
from typing import Any

import xarray as xr

from statewise.errors import InputError
from statewise.estimator import Estimator
from statewise.store import PathLike, load_dataset


def load(path: PathLike, **labels: str) -> Any:
    """Open a model that `model.save` or a study wrote.

    Args:
        path: The NetCDF file.
        **labels: Pick one of a study's choice fits, as in `subject="m1"` or `fold="2"`.

    Returns:
        A model of the class that was saved, with its settings and all that was fitted.

    Example:
        >>> import statewise as sw
        >>> sw.ChoiceGLMHMM.from_parameters(weights=[[4.0], [0.5]]).save("fit.nc")
        >>> sw.load("fit.nc").weights_.tolist()
        [[4.0], [0.5]]
    """
    return model_in(load_dataset(path), path, **labels)


def model_in(dataset: xr.Dataset, path: PathLike, **labels: str) -> Any:
    """The model in a `dataset` that was read from `path`."""
    kind = getattr(import_module("statewise"), str(dataset.attrs.get("model")), None)
    if not (isinstance(kind, type) and issubclass(kind, Estimator)):
        raise InputError(f"{path} does not hold a model; open it with xarray.")
    return kind.from_dataset(dataset, **labels)
