"""Which of the choice model's trials are a recording's. Their order is never relied on."""

import numpy as np
import pandas as pd

from statewise.analyses.joint.neurons.settings import Neurons
from statewise.data.cells import as_labels, fold
from statewise.data.columns import comparable, find_column
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.io.recordings.sessions import is_named
from statewise.io.trials.guesses import numbers_and_words
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.support.arrays import Ints

_TOLERANCE = 1e-3  # between times that two files have rounded differently
_STARTS = ("start", "start_time", "intervals_0")
_LEAST_AGREEMENT = 0.98  # a few choices may have been corrected in one table


def name_of(recording: SpikeDesign) -> str:
    return " ".join(filter(None, [recording.subject, recording.session])) or "with no name"


def find_session(trials: Trials, recording: SpikeDesign) -> int | None:
    """The recording's position in `trials.sessions`, or None if it is not there."""
    fits = np.ones(len(trials.sessions), bool)
    for key, value in (("subject", recording.subject), ("session", recording.session)):
        names = trials.sessions[key].map(comparable)
        # A table with no column of subjects has one, whose name is ours and not the user's.
        is_unnamed = names.nunique() == 1 and not any(
            (column.iloc[:1].map(comparable) == names.iloc[0]).any()
            for _, column in trials.table.items()
        )
        if value and not is_unnamed:
            fits &= (names == comparable(value)).to_numpy(bool)
    if fits.sum() > 1:
        raise InputError(
            f"The recording {name_of(recording)} could be any of {fits.sum()} sessions of the "
            "trials. Give its trial table the columns `subject` and `session`, or set "
            "`spikes.source.subject` and `spikes.source.session_name`."
        )
    return int(fits.argmax()) if fits.any() else None


def key_column(choices: pd.DataFrame, recorded: pd.DataFrame, settings: Neurons) -> str:
    if settings.match_by:
        return settings.match_by
    shared = [str(name) for name in recorded if fold(name) in map(fold, choices.columns)]
    times = [
        name for usual in (settings.event, *_STARTS) for name in shared if fold(name) == fold(usual)
    ]
    if found := times or [name for name in shared if is_named(name, ("trial",))]:
        return found[0]
    raise InputError(
        "The trials and the recording's trial table share no column of times or trial numbers, and "
        "the order of rows is not safe to go by. Give both such a column, and name it as "
        "`neurons.match_by`."
    )


def match_trials(trials: Trials, rows: slice, recording: SpikeDesign, settings: Neurons) -> Ints:
    """(recorded trial,): its position among the `rows` of its session in `trials`, or −1."""
    choices, recorded = trials.table.iloc[rows], recording.trials
    key, where = key_column(choices, recorded, settings), f"the recording {name_of(recording)}"
    ours = choices[find_column(choices, key, "For `neurons.match_by`, the trial table")]
    theirs = recorded[find_column(recorded, key, f"For `neurons.match_by`, {where}")]
    left, right = _sorted_keys(theirs, ours)
    if any((np.diff(keys["key"]) <= 2 * _TOLERANCE).any() for keys in (left, right)):
        raise InputError(
            f"Column {key!r} has the same value in two trials of the session of {where}. Name one "
            "that tells them apart as `neurons.match_by`."
        )
    pairs = pd.merge_asof(left, right, on="key", direction="nearest", tolerance=_TOLERANCE).dropna()  # type: ignore[arg-type]
    if len(pairs) < min(len(left), len(right)) / 2 or pairs.empty:
        raise InputError(
            f"By column {key!r}, only {len(pairs)} of the {len(recorded)} trials of {where} are "
            f"among the {len(choices)} of its session. If the tables have different clocks, name a "
            "column of trial numbers as `neurons.match_by`."
        )
    position = np.full(len(recorded), -1)
    position[pairs["row_x"]] = pairs["row_y"]
    for name in trials.role_columns.get("choice", []):
        for own in (column for column in recorded if fold(column) == fold(name)):
            made = recorded[own][position >= 0], choices[name].iloc[position[position >= 0]]
            if (share := _agreement(*made)) < _LEAST_AGREEMENT:
                raise InputError(
                    f"Matched by {key!r}, {where} and the trial table agree on {name!r} in only "
                    f"{share:.0%} of the trials. They may number their trials differently, or be "
                    "of different sessions: see `neurons.match_by`."
                )
    return position


def _sorted_keys(*columns: pd.Series) -> list[pd.DataFrame]:
    """Each column's `key` as a number, with its `row`. Empty cells are left out."""
    values = [numbers_and_words(column)[0] for column in columns]
    if any(one is None for one in values):
        names = np.concatenate([column.map(comparable).to_numpy(str) for column in columns])
        codes = pd.Series(np.where(names == "", np.nan, np.unique(names, return_inverse=True)[1]))
        values = [codes[: len(columns[0])], codes[len(columns[0]) :]]
    keys = [np.asarray(one, float) for one in values]
    frames = (pd.DataFrame({"key": key, "row": np.arange(len(key))}) for key in keys)
    return [frame.dropna().sort_values("key") for frame in frames]


def _agreement(first: pd.Series, second: pd.Series) -> float:
    """The share of rows on which two columns agree, however each one codes its values."""
    counts = pd.crosstab(as_labels(first)[0], as_labels(second)[0]).to_numpy()
    return float(min(counts.max(axis=0).sum(), counts.max(axis=1).sum()) / counts.sum())
