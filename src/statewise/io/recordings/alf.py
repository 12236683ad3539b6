"""The IBL's ALF folders: a session's probes, their sortings, and each file's revisions."""

from pathlib import Path

import numpy as np
import pandas as pd

from statewise.errors import InputError
from statewise.io.recordings.parts import Parts
from statewise.io.recordings.settings import RecordingSource
from statewise.io.recordings.sorters import load_array, read_spike_arrays
from statewise.io.tables.frames import tidy_frame
from statewise.io.tables.read import read_table


def read_alf(files: dict[str, Path], _: RecordingSource) -> Parts:
    """A cluster is `good` if it passes all of the IBL's metrics, which its `label` of 1 says."""
    parts = read_spike_arrays(files)
    if "metrics" not in files:
        return parts
    metrics = read_table(files["metrics"])
    ids = metrics["cluster_id"] if "cluster_id" in metrics else np.arange(len(metrics))
    metrics = metrics.set_axis(pd.Index(ids))
    if "label" in metrics:
        metrics["quality"] = np.where(metrics["label"] == 1, "good", "failed")
    return parts._replace(unit_table=metrics)


def read_alf_trials(files: dict[str, Path]) -> pd.DataFrame:
    """The `trials` object: its table, and each attribute that has a file of its own."""
    table = read_table(files["table"]) if "table" in files else pd.DataFrame()
    columns = {name: table[name].to_numpy() for name in table}
    arrays = {name: load_array(file) for name, file in files.items() if name != "table"}
    n_trials = len(table) or len(arrays.get("intervals", ()))
    for name, array in arrays.items():
        if len(array) != n_trials:
            raise InputError(f"{files[name]} has {len(array)} rows, for {n_trials} trials.")
        values = array.reshape(n_trials, -1).T
        names = [name] if len(values) == 1 else [f"{name}_{i}" for i in range(len(values))]
        for column, value in zip(names, values, strict=True):
            columns.setdefault(column, value)  # as in ONE, the table comes first
    return tidy_frame(pd.DataFrame(columns), str(next(iter(files.values()))))
