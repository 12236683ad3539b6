"""The three data sets of Lawrence et al.: their insula file, and CRCNS pfc-6 and pmd-1."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from statewise.errors import InputError
from statewise.io.recordings.parts import Parts
from statewise.io.recordings.settings import RecordingSource
from statewise.support.arrays import Floats

_STRUCTS = {"insula": "RAW", "pmd1": "Data"}
_PMD_BIN = 0.01


def _matlab_struct(file: Path, wanted: str) -> tuple[str, Any]:
    """Which of the two MATLAB layouts `file` has, and its struct."""
    try:
        variables = loadmat(file, variable_names=list(_STRUCTS.values()))
    except (OSError, ValueError, IndexError, NotImplementedError, MatReadError) as error:
        raise InputError(
            f"{file} is not a readable MATLAB file (version 7 or older): {error}"
        ) from None
    for kind, name in _STRUCTS.items():
        if wanted in ("auto", kind) and name in variables and variables[name].dtype.names:
            return kind, variables[name].flat[0]
    raise InputError(
        f"{file} has neither the insula data's layout (a struct RAW) nor pmd-1's (Data). Export "
        "other MATLAB data as tables of spikes and trials."
    )


def read_matlab(files: dict[str, Path], source: RecordingSource) -> Parts:
    kind, struct = _matlab_struct(files["spikes"], source.format)
    try:
        return _insula(struct) if kind == "insula" else _premotor(struct)
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"{files['spikes']} does not have the {kind} layout: {error}") from None


def _cells(struct: Any, field: str) -> list[Floats]:
    return [np.asarray(cell, float).ravel() for cell in struct[field].flat]


def _insula(raw: Any) -> Parts:
    """Epochs run from 5 s before the lever goes in to 30 s after the reward, or else for 95 s."""
    spikes = _cells(raw, "Nrast")
    insert, retract, entry, press, number, latency, idle_insert, idle_retract, idle_entry = _cells(
        raw, "Erast"
    )
    seek = {
        "lever_insert": insert,
        "lever_press": press,
        "lever_retract": retract,
        "port_entry": entry,
    }
    abstain = {"lever_insert": idle_insert, "lever_retract": idle_retract}
    trials = pd.concat(
        [
            pd.DataFrame(seek).assign(type="seek", stop=entry + 30),
            pd.DataFrame(abstain).assign(type="abstain", stop=idle_insert + 90),
        ]
    ).sort_values("lever_insert", ignore_index=True)
    trials = trials.assign(start=trials["lever_insert"] - 5, trial=number, latency=latency)
    units = np.repeat(np.arange(len(spikes)), [len(times) for times in spikes])
    events = {"port_entry_unrewarded": idle_entry}
    return Parts(
        np.concatenate(spikes), units, trials=trials.set_axis(trials.index + 1), events=events
    )


def _premotor(data: Any) -> Parts:
    """A trial is one reach. Its counts become spikes at their bins' centres."""
    edges = _cells(data, "timestamps")
    counts = np.hstack([np.asarray(cell, float) for cell in data["neural_data_PMd"].flat])
    if counts.shape[1] != sum(map(len, edges)) or (counts % 1 != 0).any():
        raise ValueError("neural_data_PMd must hold whole counts, neurons by timestamps.")
    stamps = np.concatenate(edges)
    # Consecutive reaches' windows overlap, and a bin must be counted once.
    _, once = np.unique(np.rint((stamps - stamps[0]) / _PMD_BIN), return_index=True)
    units, bins = np.nonzero(counts[:, once])
    repeats = counts[:, once][units, bins].astype(int)
    columns = {"onset": "reach_st", "reach": "reach_num", "trial": "trial_num"}
    trials = pd.DataFrame(
        {name: np.concatenate(_cells(data, field)) for name, field in columns.items()}
    )
    starts, stops = np.array([(times[0], times[-1] + _PMD_BIN) for times in edges]).T
    # As in the authors' code, the earlier of two overlapping reaches stays whole.
    starts[1:] = np.maximum(starts[1:], stops[:-1])
    trials = trials.assign(onset=trials["onset"].round(2), start=starts, stop=stops)
    return Parts(
        np.repeat(stamps[once][bins] + _PMD_BIN / 2, repeats),
        np.repeat(units + 1, repeats),
        silent=tuple(range(1, len(counts) + 1)),
        trials=trials.set_axis(trials.index + 1),
    )


def _numbers(file: Path, n_columns: int) -> Floats:
    try:
        return np.loadtxt(file, usecols=range(n_columns), ndmin=2)
    except ValueError as error:
        raise InputError(
            f"{file} must have {n_columns} or more columns of numbers: {error}"
        ) from None


def read_pfc6(files: dict[str, Path], _: RecordingSource) -> Parts:
    """An epoch runs to the next trial's start, so the last trial is dropped. Files are in ms."""
    spikes, behaviour = _numbers(files["spikes"], 2), _numbers(files["behaviour"], 4)
    start, end, __, correct = behaviour.T
    times = {"start": start[:-1], "stop": start[1:], "end": end[:-1]}
    trials = pd.DataFrame(times, pd.RangeIndex(1, len(start))) / 1000
    trials["outcome"] = np.where(correct[:-1] == 1, "correct", "incorrect")
    n_cells = len(_numbers(files["cells"], 1)) if "cells" in files else 0
    positions = None
    if "path" in files:
        positions = pd.DataFrame(
            _numbers(files["path"], 3) / [1000, 1, 1], columns=["time", "x", "y"]
        )
    cells = tuple(range(1, n_cells + 1))
    return Parts(spikes[:, 0], spikes[:, 1], 1000.0, cells, trials, positions=positions)
