"""The signals' values, with NaN in their gaps."""

import numpy as np

from statewise.analyses.choice.signals.settings import SignalColumn, fitted_columns, why_refused
from statewise.choice.covariates.design import Design
from statewise.data.cells import as_numbers, fold
from statewise.data.columns import find_column
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.support.arrays import Floats


def require_same_trials(trials: Trials, design: Design) -> None:
    keys = (trials.sessions["subject"], design.subject), (trials.lengths, design.data.lengths)
    if not all(
        np.array_equal(*pair) for pair in (*keys, (trials.sessions["session"], design.session))
    ):
        raise InputError("The design was not built from these trials: their sessions differ.")


def read_signals(trials: Trials, design: Design, signals: list[SignalColumn]) -> dict[str, Floats]:
    """Each signal's (trial,) values. One that the model was fitted to is refused."""
    fitted = fitted_columns(design.recipe.inputs)
    fitted += [name for role in ("choice", "outcome") for name in trials.role_columns.get(role, [])]
    if design.data.Z.shape[1]:
        fitted += ["response_time", *trials.role_columns.get("response_time", [])]
    if reason := why_refused(signals, fitted):
        raise InputError(reason[0].upper() + reason[1:])
    return {signal.column: signal_values(trials, signal) for signal in signals}


def signal_values(trials: Trials, signal: SignalColumn) -> Floats:
    timed = ["response_time", *trials.role_columns.get("response_time", [])[:1]]
    if trials.response_time is not None and fold(signal.column) in map(fold, timed):
        is_timed = ~np.isnan(trials.choice) & (trials.response_time > 0)  # a time-out is none
        values = np.where(is_timed, trials.response_time, np.nan)
    else:
        column = find_column(trials.table, signal.column, "In `signals`: the trial table")
        trials.check_files_have(column, may_lack=True)
        values = as_numbers(trials.table[column], trials.locate)
    known = np.isfinite(values)
    if signal.valid is not None:
        known &= signal.valid.hold(values)
    elif "pupil" in fold(signal.column) and not (values < 0).any() and len(np.unique(values)) > 10:
        known &= values != 0  # what eye trackers write in a blink
    return np.where(known, values, np.nan)
