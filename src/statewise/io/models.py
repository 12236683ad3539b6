"""Opening a saved model, whichever kind it is."""

from importlib import import_module
from typing import Any

from statewise.errors import InputError
from statewise.store import PathLike, load_dataset


def load(path: PathLike, **labels: str) -> Any:
    """The `ChoiceGLMHMM` or `SpikeGLMHMM` that `model.save(path)` or a study wrote.

    `labels` pick one of a study's choice fits, as in `subject="m1"` or `fold="2"`.
    """
    dataset = load_dataset(path)
    kind = dataset.attrs.get("model")
    if kind not in ("ChoiceGLMHMM", "SpikeGLMHMM"):
        raise InputError(f"{path} does not hold a model; open it with xarray.")
    return getattr(import_module("statewise"), kind).from_dataset(dataset, **labels)
