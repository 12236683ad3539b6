"""`Trials` in a NetCDF file. Text is stored as codes, so a million rows load at once."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from statewise.data.trials import TrialCondition, Trials
from statewise.errors import InputError
from statewise.store import PathLike, check_format, reading, save_dataset

_CODED_ROLES = ("choice", "answer", "outcome", "block")
# Each frame of `Trials`, and the dimension of its rows.
_FRAMES = {"table": "trial", "sessions": "session", "excluded": "exclusion", "origin": "run"}


def save_trials(
    trials: Trials,
    path: PathLike,
    *,
    settings: Mapping[str, Any] | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write `trials`. A user's column names need not be NetCDF names: they go in `long_name`."""
    variables: dict[str, Any] = {"position": ("trial", trials.table.index.to_numpy(np.int64))}
    for role in _CODED_ROLES:
        if (values := getattr(trials, role)) is not None:
            variables[role] = ("trial", values.astype(np.float32))
    if trials.response_time is not None:
        variables["response_time"] = ("trial", trials.response_time, {"units": "s"})
    if trials.forced is not None:
        variables["forced"] = ("trial", trials.forced)
    if trials.reward_probabilities is not None:
        variables["reward_probabilities"] = (("trial", "option"), trials.reward_probabilities)
    if trials.condition is not None:
        column, levels, level = trials.condition
        names = {"long_name": column, "levels": json.dumps(levels)}
        variables["condition"] = ("trial", level.astype(np.float32), names)
    columns = {}
    for frame, dimension in _FRAMES.items():
        content = getattr(trials, frame)
        columns[frame] = list(content.columns)
        for place, (name, cells) in enumerate(content.items()):
            variables |= _encode(cells, f"{frame}_{place}", dimension, {"long_name": name})
    attributes = {
        "choices": json.dumps(trials.choices),
        "columns": json.dumps(columns),
        "role_columns": json.dumps(trials.role_columns),
        "simulated": int(trials.simulated),
        "baited": int(trials.baited),
        "miss": trials.miss or "",
        "go": trials.go or "",
    }
    save_dataset(xr.Dataset(variables, attrs=attributes), path, settings=settings, inputs=inputs)


def load_trials(path: PathLike, *, table: bool = True) -> Trials:
    """Read what `save_trials` wrote; the user's own columns only with `table`."""
    with reading(path), xr.open_dataset(path, engine="netcdf4", decode_cf=False) as dataset:
        if "role_columns" not in dataset.attrs:
            raise InputError(f"{path} does not hold trials that statewise saved.")
        check_format(dataset, path)
        stored = json.loads(dataset.attrs["columns"]) | ({} if table else {"table": []})
        frames: dict[str, Any] = {
            frame: pd.DataFrame(
                {name: _decode(dataset, f"{frame}_{place}") for place, name in enumerate(names)},
                index=dataset["position"].to_numpy() if frame == "table" else None,
                copy=False,
            )
            for frame, names in stored.items()
        }
        roles: dict[str, Any] = {
            role: dataset[role].to_numpy().astype(np.float64, copy=False)
            for role in (*_CODED_ROLES, "response_time", "reward_probabilities")
            if role in dataset
        }
        return Trials(
            choices=tuple(json.loads(dataset.attrs["choices"])),
            role_columns=json.loads(dataset.attrs["role_columns"]),
            simulated=bool(dataset.attrs["simulated"]),
            baited=bool(dataset.attrs.get("baited")),
            miss=dataset.attrs.get("miss") or None,
            go=dataset.attrs.get("go") or None,
            forced=_decode(dataset, "forced") if "forced" in dataset else None,
            condition=_condition(dataset["condition"]) if "condition" in dataset else None,
            **frames,
            **roles,
        )


def _condition(stored: xr.DataArray) -> TrialCondition:
    levels = tuple(json.loads(stored.attrs["levels"]))
    return TrialCondition(stored.attrs["long_name"], levels, stored.to_numpy().astype(np.float64))


def _encode(column: pd.Series, key: str, dimension: str, attrs: dict[str, str]) -> dict[str, Any]:
    if pd.api.types.is_numeric_dtype(column):
        values = (
            column.to_numpy(np.float64, na_value=np.nan) if column.hasnans else column.to_numpy()
        )
        return {key: (dimension, values, attrs)}
    codes, labels = pd.factorize(column)
    return {
        key: (dimension, codes.astype(np.int32), attrs),
        f"{key}_labels": (f"{key}_label", np.array(["", *labels.astype("str")], dtype=object)),
    }


def _decode(dataset: xr.Dataset, key: str) -> Any:
    values = dataset[key].to_numpy()
    if f"{key}_labels" not in dataset:
        return values.astype(bool) if dataset[key].attrs.get("dtype") == "bool" else values
    labels = pd.array(dataset[f"{key}_labels"].to_numpy()[1:], dtype="str")
    return labels.take(values, allow_fill=True)
