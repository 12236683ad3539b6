"""The spike model's state probabilities in each bin and each trial, as tables."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pandas.api.types import is_object_dtype

from statewise.data.cells import letters_of
from statewise.io.trials.export import free_prefix, write_csv, write_parquet
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.store import PathLike
from statewise.support.arrays import Array, Bools, Floats, first_rows

# The user's columns that say which trial a row is. A bin repeats only these.
_IDENTIFIER = r"subject|session|id|trial(number|num|nr|no|id|index|idx)?"


def write_state_tables(
    design: SpikeDesign,
    model: SpikeGLMHMM,
    folder: PathLike,
    state_names: Mapping[str, str] | None = None,
) -> None:
    """Write `spike_bins` and `spike_trials` into `folder`, each as Parquet and as CSV."""
    tables = state_tables(design, model, state_names)
    for name, table in zip(("bins", "trials"), tables, strict=True):
        write_parquet(table, Path(folder, f"spike_{name}.parquet"))
        write_csv(table, Path(folder, f"spike_{name}.csv"))


def state_tables(
    design: SpikeDesign, model: SpikeGLMHMM, state_names: Mapping[str, str] | None = None
) -> tuple[Any, Any]:
    """Arrow tables of the bins and of the trials, which `trial_position` joins.

    States count from 1, unless they have `state_names` by those numbers. Times are in seconds on
    the spikes' clock. A bin that is not scored has no state, and a trial's probabilities are the
    mean over its scored bins.
    """
    posterior, width = model.posterior(design), design.bin_width
    positions, trial = design.trials.index.to_numpy(), design.trial_of_bin
    states = np.arange(1, posterior.shape[1] + 1)
    if state_names:
        states = np.array([state_names.get(str(k), f"State {k}") for k in states])
    bins = {
        "trial_position": positions[trial],
        "bin_start": _to_nanoseconds(design.times),
        "bin_stop": _to_nanoseconds(design.times + width),
        "time_in_trial": _to_nanoseconds(design.times - design.starts[trial]),
        **_state_columns(posterior, design.scored, states),
        "viterbi_state": pa.array(states[model.viterbi(design)], mask=~design.scored),
    }
    sums = np.add.reduceat(posterior * design.scored[:, None], first_rows(design.lengths))
    n_scored = np.bincount(trial[design.scored], minlength=len(positions))
    trials = {
        "trial_position": positions,
        "first_bin_start": _to_nanoseconds(design.starts),
        "last_bin_stop": _to_nanoseconds(design.starts + width * design.lengths),
        "n_scored_bins": n_scored,
        **_state_columns(sums / np.maximum(n_scored, 1)[:, None], n_scored > 0, states),
    }
    own = _own_columns(design)
    prefix = free_prefix([*bins, *trials], own.column_names)
    naming = [name for name in own.column_names if re.fullmatch(_IDENTIFIER, letters_of(name))]
    repeated = {name: own[name].take(trial) for name in naming}
    if design.simulated:
        repeated["simulated"] = own["simulated"].take(trial)
    whole = dict(zip(own.column_names, own.columns, strict=True))
    return (
        pa.table(repeated | {prefix + name: values for name, values in bins.items()}),
        pa.table(whole | {prefix + name: values for name, values in trials.items()}),
    )


def _to_nanoseconds(seconds: Floats) -> Floats:
    """Rounded, so that a spreadsheet shows 0.15 and not 0.15000000000000002."""
    return seconds.round(9)


def _state_columns(probabilities: Floats, known: Bools, states: Array) -> dict[str, Any]:
    columns = {f"p_state_{k}": values for k, values in zip(states, probabilities.T, strict=True)}
    columns["most_likely_state"] = states[probabilities.argmax(axis=1)]
    return {name: pa.array(values, mask=~known) for name, values in columns.items()}


def _own_columns(design: SpikeDesign) -> Any:
    """The user's trial table, after the recording's subject and session if it lacks them."""
    rows = design.trials.copy()
    for name in rows.columns[rows.dtypes.map(is_object_dtype)]:
        column = rows[name].convert_dtypes()  # what has no one type, Parquet can hold only as text
        rows[name] = column.astype("string") if is_object_dtype(column) else column
    for name, value in (("session", design.session), ("subject", design.subject)):
        if value and name not in map(letters_of, map(str, rows.columns)):
            rows.insert(0, name, value)
    if design.simulated:
        rows["simulated"] = True
    return pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)
