"""Recordings that are folders of NumPy arrays: those of Phy and Kilosort, and the IBL's ALF."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from statewise.data.cells import label
from statewise.errors import InputError
from statewise.io.files import EmptyTable
from statewise.io.recordings.parts import Parts
from statewise.io.recordings.settings import RecordingSource
from statewise.io.tables.frames import tidy_frame
from statewise.io.tables.read import read_sheets, read_table
from statewise.io.undecided import Unset
from statewise.support.arrays import Array


def load_array(file: Path) -> Array:
    try:
        return np.atleast_1d(np.load(file, allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{file} is not a readable NumPy file: {error}") from None


def _vector(file: Path) -> Array:
    array = np.atleast_1d(load_array(file).squeeze())
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise InputError(f"{file} must hold one number for each spike.")
    return array


def _read_spikes(files: dict[str, Path]) -> Parts:
    times, clusters = _vector(files["times"]), _vector(files["clusters"])
    if len(times) != len(clusters):
        raise InputError(
            f"{files['times']} has {len(times):,} spikes, but {files['clusters'].name} has "
            f"{len(clusters):,}."
        )
    return Parts(times.astype(float), clusters)


def _sampling_rate(files: dict[str, Path], given: float | None) -> float:
    """From Phy's params.py, which is read as text and never run. `given` may refine it."""
    text = files["params"].read_text("utf-8-sig", "replace") if "params" in files else ""
    found = re.search(r"^\s*sample_rate\s*=\s*(\d+\.?\d*(?:[eE]\+?\d+)?)\s*(#.*)?$", text, re.M)
    stated = float(found[1]) if found else None
    if given and stated and abs(given / stated - 1) > 0.01:
        raise InputError(
            f"`spikes.source.spike_clock` is {given:g}, but {files['params']} gives a sample_rate "
            f"of {stated:g}. Remove the setting, or correct the file if it is wrong."
        )
    if rate := given or stated:
        return rate
    raise Unset(
        f"{files['times'].parent} has no params.py with a sample_rate, and its spike times are in "
        "samples. Set `spikes.source.spike_clock` to the sampling rate.",
        "spike_clock",
        "the sampling rate in Hz, as no params.py gives it",
        30_000,
    )


def _cluster_fields(file: Path) -> dict[str, pd.Series]:
    """The filled columns of one of Phy's tables, by cluster. Any other table has none."""
    keys = ["cluster_id", "id"] if file.stem == "cluster_info" else ["cluster_id"]  # older Phy's
    found: list[str] = []

    def find_key(header: Sequence[str]) -> None:
        found.extend(key for key in keys if key in map(label, header))
        if not found:
            raise InputError(f"{file} has no column 'cluster_id'.")

    try:
        table = read_sheets(file, [], [], find_key)[0][""]
    except InputError as error:
        if isinstance(error, EmptyTable) or not (found or file.stem.startswith("cluster_group")):
            return {}
        raise InputError(f"{file} is not a table of clusters as Phy writes it: {error}") from None
    table = table.set_axis(pd.Index(table.pop(found[0]).map(label)))
    table = table[~table.index.duplicated(keep="last")]
    return {str(name): cells for name, cells in table.items() if cells.notna().any()}


def _cluster_table(files: dict[str, Path], clusters: Array, notes: list[str]) -> pd.DataFrame:
    """Every field that Phy would show. `quality` is the curator's label, or else Kilosort's."""
    tables = {f: _cluster_fields(f) for f in files.values() if f.suffix in (".csv", ".tsv")}
    has_groups = any(tables[file] for file in tables if file.stem.startswith("cluster_group"))
    fields: dict[str, pd.Series] = {}
    # Later files override earlier ones, and the file that Phy saves labels to comes last.
    for file in sorted(
        tables, key=lambda f: (f.stem != "cluster_info", f.suffix, f.stem == "cluster_group")
    ):
        if file.stem == "cluster_info" and has_groups and "group" in tables[file]:
            del tables[file]["group"]  # only an export, which Phy does not read back
            notes.append(f"As in Phy, labels are read from cluster_group, not from {file}.")
        fields |= tables[file]
    table = pd.DataFrame(fields).reindex([label(cluster) for cluster in pd.unique(clusters)])
    if (name := next((name for name in ("group", "KSLabel") if name in table), None)) is None:
        return table
    if "quality" in table:  # a curator's own field
        table["phy_quality"] = table["quality"]
    return table.assign(quality=table[name].fillna("unsorted"))


def read_phy(files: dict[str, Path], source: RecordingSource) -> Parts:
    parts, rate = _read_spikes(files), _sampling_rate(files, source.spike_clock)
    notes: list[str] = []
    table = _cluster_table(files, parts.units, notes)
    return parts._replace(clock=rate, unit_table=table, notes=tuple(notes))


def read_alf(files: dict[str, Path], _: RecordingSource) -> Parts:
    """A cluster is `good` if it passes all of the IBL's metrics, which its `label` of 1 says."""
    parts = _read_spikes(files)
    metrics = read_table(files["metrics"]) if "metrics" in files else pd.DataFrame()
    ids = metrics["cluster_id"] if "cluster_id" in metrics else np.arange(len(metrics))
    metrics = metrics.set_axis(pd.Index(ids))
    if "label" in metrics:
        metrics["quality"] = np.where(metrics["label"] == 1, "good", "failed")
    if "regions" in files:
        try:
            regions = pd.Series(load_array(files["regions"]).ravel(), name="region").map(label)
        except InputError as error:  # text is often saved as a pickle, which is never run
            return parts._replace(unit_table=metrics, notes=(f"No regions are read. {error}",))
        metrics = metrics.drop(columns="region", errors="ignore").join(regions, how="outer")
    return parts._replace(unit_table=metrics)


def read_alf_trials(files: dict[str, Path], notes: list[str]) -> pd.DataFrame:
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
        if names[0] in table:
            notes.append(f"As in ONE, {name} is read from {files['table']}, not {files[name]}.")
        else:
            columns |= zip(names, values, strict=True)
    return tidy_frame(pd.DataFrame(columns), str(next(iter(files.values()))))
