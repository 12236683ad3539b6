"""Spike sorters' folders: Phy (Kilosort) and the IBL's ALF."""

import re
from pathlib import Path

import numpy as np

from statewise.arrays import Array
from statewise.errors import InputError
from statewise.io.cells import fold
from statewise.io.recordings.parts import Parts
from statewise.io.tables import numbers, read_table
from statewise.spikes.settings import Source


def _vector(file: Path) -> Array:
    try:
        array: Array = np.atleast_1d(np.load(file, allow_pickle=False).squeeze())
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{file} is not a readable NumPy file: {error}") from None
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise InputError(f"{file} must hold one number for each spike.")
    return array


def read_alf(files: dict[str, Path], _: Source) -> Parts:
    times, clusters = _vector(files["times"]), _vector(files["clusters"])
    if len(times) != len(clusters):
        raise InputError(
            f"{files['times']} has {len(times):,} spikes, but {files['clusters'].name} has "
            f"{len(clusters):,}."
        )
    return Parts(times.astype(float), clusters)


def _sampling_rate(files: dict[str, Path]) -> float | None:
    """From Phy's params.py, which is read as text and never run."""
    text = files["params"].read_text(errors="replace") if "params" in files else ""
    found = re.search(r"^\s*sample_rate\s*=\s*(\d+\.?\d*(?:[eE]\+?\d+)?)\s*(#.*)?$", text, re.M)
    return float(found[1]) if found else None


def read_phy(files: dict[str, Path], source: Source) -> Parts:
    times, clusters, *_ = read_alf(files, source)
    rate, folder = source.spike_clock or _sampling_rate(files), files["times"].parent
    if not rate:
        raise InputError(
            f"{folder} has no params.py with a sample_rate, and its spike times are in samples. "
            "Set `spikes.source.spike_clock` to the sampling rate."
        )
    keep = np.ones(len(times), bool)
    # Phy writes a table with only its header until a cluster is labelled.
    if "labels" in files and len(files["labels"].read_bytes().split()) > 2:
        table = read_table(files["labels"])
        ids, labels = (
            numbers(table, "cluster_id", str(files["labels"])),
            table.iloc[:, -1].map(fold),
        )
        if source.labels is None:
            keep = ~np.isin(clusters, ids[labels == "noise"])
        else:
            keep = np.isin(clusters, ids[labels.isin(map(fold, source.labels))])
    elif source.labels is not None:
        raise InputError(f"`spikes.source.labels` is set, but {folder} has no cluster labels.")
    if not keep.any():
        raise InputError(f"No cluster in {folder} has a label that `spikes.source.labels` keeps.")
    return Parts(times[keep], clusters[keep], rate)
