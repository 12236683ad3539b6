"""Applying a fitted model to new files, which are read as its own were."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError
from statewise.estimator import Estimator
from statewise.io.models import model_in
from statewise.io.recordings.apply import OF_ONE_SESSION, apply_to_spikes
from statewise.io.recordings.read import read_recording
from statewise.io.trials.apply import apply_to_trials
from statewise.io.trials.settings import TableSettings
from statewise.spikes.design.binning import bin_recording
from statewise.spikes.model import SpikeGLMHMM
from statewise.store import PathLike, load_dataset

Keys = Mapping[str, Any]
_UNKNOWN = (
    "The model does not say how its data were read: it was saved from Python or by statewise 0.1, "
    "or was fitted to simulated trials. Add `--study STUDY.yaml`, with its study file or one that "
    "`statewise init` drafts for the new files. In Python, pass {}."
)


def apply_model(
    model: PathLike | Estimator,
    data: Any,
    settings: Keys | None = None,
    design: Keys | None = None,
    *,
    same_neurons: bool = False,
) -> dict[str, pd.DataFrame]:
    """Find the states in new sessions, with no new fit. No session is left out for being short.

    Args:
        model: A `ChoiceGLMHMM` or a `SpikeGLMHMM`, or its file. A study's file, such as
            `model.nc`, also holds the settings by which its data were read.
        data: What `read_trials` or `read_recording` takes.
        settings: Keys of a study's `choice.table` or `spikes.source`. They replace the file's.
        design: For spikes, keys of `spikes.design`, in the same way.
        same_neurons: Accept neurons whose rates or whose subject differ from the model's.

    Returns:
        For choices, "trials": the rows of `data` with their states and predicted choices. For
        spikes, "trials" and "bins". Their columns are those of the tables that a study writes.

    Example:
        >>> import pandas as pd, statewise as sw
        >>> table = pd.DataFrame({"subject": "r1", "session": 1, "choice": list("LRRLRLLR")})
        >>> settings = {"choices": ["L", "R"]}
        >>> design = sw.build_design(sw.read_trials(table, settings), {"choice_inputs": ["bias"]})
        >>> model = sw.ChoiceGLMHMM(n_states=1).fit(design)
        >>> sw.apply_model(model, table.head(3), settings)["trials"]["p_choice_R"].round(2).tolist()
        [0.5, 0.5, 0.5]
    """
    opened, stored = (model, {}) if isinstance(model, Estimator) else open_model(model)
    tables = applied_tables(opened, stored, data, settings or {}, design, same_neurons, {})
    return {name: table.to_pandas() for name, table in tables.items()}


def open_model(path: PathLike) -> tuple[Estimator, dict[str, Keys]]:
    """A model, and the blocks of settings by which its data were read, if the file has them."""
    dataset = load_dataset(path)
    if "subject" in dataset.dims and "model" in dataset.attrs:
        raise InputError(
            f"{path} holds a fit for each subject. Use the study's model.nc or, in Python, pick "
            "one with `statewise.load(path, subject=...)`."
        )
    return model_in(dataset, path), json.loads(dataset.attrs.get("data_settings", "{}"))


def applied_tables(
    model: Estimator,
    stored: Mapping[str, Keys],
    data: Any,
    settings: Keys,
    design: Keys | None,
    same_neurons: bool,
    state_names: Mapping[str, str],
) -> dict[str, Any]:
    """`apply_model`'s tables in Arrow's form, with the user's `state_names` by the fit's."""
    type(model).require_fitted(model, "model")
    if isinstance(model, ChoiceGLMHMM):
        if not (table := {**stored.get("table", {}), **dict(settings)}):
            raise InputError(_UNKNOWN.format("the keys of `choice.table` as `settings`"))
        parsed = TableSettings.parse(table, "the table's settings")
        return {"trials": apply_to_trials(model, data, parsed, state_names)}
    if not isinstance(model, SpikeGLMHMM):
        raise InputError(
            f"Only a ChoiceGLMHMM or a SpikeGLMHMM can be applied, not a {type(model).__name__}."
        )
    if design is None and "design" not in stored:
        raise InputError(_UNKNOWN.format("`spikes.source` as `settings`, and `design`"))
    source, settings = stored.get("source", {}), dict(settings)
    inherited = [key for key in OF_ONE_SESSION if source.get(key) and key not in settings]
    recording = read_recording(data, {**source, **settings, "download": None, "simulate": None})
    binned = bin_recording(recording, {**stored.get("design", {}), **dict(design or {})})
    bins, trials = apply_to_spikes(model, binned, inherited, same_neurons, state_names)
    return {"trials": trials, "bins": bins}
