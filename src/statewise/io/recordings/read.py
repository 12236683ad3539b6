"""Reading a recording, whatever its format."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from statewise.errors import InputError
from statewise.io.cells import as_labels, fold, label
from statewise.io.files import natural_key
from statewise.io.recordings.layout import locate
from statewise.io.recordings.nwb import read_nwb
from statewise.io.recordings.published import read_matlab, read_pfc6
from statewise.io.recordings.sorters import read_alf, read_phy
from statewise.io.recordings.tidy import read_events, read_positions, read_spike_table
from statewise.io.tables import read_table
from statewise.spikes.recording import Recording
from statewise.spikes.settings import Source

_READERS = {
    "tables": read_spike_table,
    "nwb": read_nwb,
    "phy": read_phy,
    "alf": read_alf,
    "pfc6": read_pfc6,
    **dict.fromkeys(("matlab", "insula", "pmd1"), read_matlab),
}
# What NWB and ALF call a trial's start and stop.
_SYNONYMS = {"start": ("start_time", "intervals_0"), "stop": ("stop_time", "intervals_1")}


def _with_start_and_stop(trials: pd.DataFrame) -> pd.DataFrame:
    for name, synonyms in _SYNONYMS.items():
        for synonym in synonyms:
            if synonym in trials and name not in map(fold, trials.columns):
                trials = trials.assign(**{name: trials[synonym]})
    return trials


def read_recording(
    path: str | os.PathLike[str], source: Source | Mapping[str, Any] | None = None
) -> Recording:
    """The recording in a file or folder. `source` is the config's `spikes.source` block."""
    source = Source.parse(source or {}, "the recording's source")
    kind, files = locate(path, source)
    parts = _READERS[kind](files, source)
    trials = read_table(files["trials"]) if "trials" in files else parts.trials
    if trials is None:
        raise InputError(f"{path} has no trials: name a table of them as `spikes.source.trials`.")
    if (missing := np.flatnonzero(~np.isfinite(parts.times))).size:
        raise InputError(f"{path}: spike {missing[0] + 1} has no finite time.")
    codes, labels = as_labels(pd.Series(parts.units))
    names = pd.Index(
        sorted({*labels, *map(label, parts.silent)}, key=lambda n: (natural_key(n), n))
    )
    events = read_events(files["events"], source) if "events" in files else {}
    positions = read_positions(files["positions"], source) if "positions" in files else None
    return Recording(
        times=parts.times / (source.spike_clock or parts.clock),
        units=names.get_indexer(pd.Index(labels))[codes].astype(np.int64),
        names=tuple(names),
        trials=_with_start_and_stop(trials),
        events=(parts.events or {}) | events,
        positions=parts.positions if positions is None else positions,
        task_clock=source.task_clock,
        trials_source=str(files.get("trials", path)),
    )
