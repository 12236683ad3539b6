"""Tidy tables: a row for each spike, event or position."""

from pathlib import Path

import numpy as np
import pandas as pd

from statewise.data.cells import as_labels, first_appearances, fold
from statewise.data.columns import find_column, numbers
from statewise.errors import InputError
from statewise.io.recordings.parts import Parts
from statewise.io.recordings.sessions import (
    SESSION_WORDS,
    SessionTables,
    ask_for_session,
    has_word,
    is_named,
)
from statewise.io.undecided import Unset, quoted
from statewise.support.arrays import Floats, Ints

UNIT_WORDS = ("unit", "neuron", "cell", "cluster")
TIME_NAMES = (
    *("time", "times", "spike_time", "spike_times"),
    *("timestamp", "timestamps", "time_s", "time_ms"),
)
# A neuron lies in one of these, so the same number in two of them is two neurons.
_PLACES = (
    *("probe", "tetrode", "tt", "shank", "array", "headstage", "hemisphere", "insertion"),
    *("brain", "region", "area", "structure"),
)
# So it is with these, unless they give each spike's largest channel.
_CONTACTS = ("channel", "chan", "ch", "electrode", "elec", "site", "wire", "group")
_MEASURES = (
    *("spike", "peak", "amplitude", "amp", "depth", "width", "template", "x", "y", "z"),
    *("sample", "frame", "bin", "phase", "uv", "um"),
)
# Units that differ in one of these, as in a session's name, were not recorded together.
_STRETCHES = ("run", "file", "block", "visit")


def columns_called(table: pd.DataFrame, names: tuple[str, ...]) -> list[str]:
    return [str(column) for column in table.columns if fold(column).replace(" ", "_") in names]


def _labels(
    table: pd.DataFrame, name: str, where: str, strict_case: bool = True
) -> tuple[Ints, list[str]]:
    """Each row's code and the codes' labels, none of which may be missing or mistyped."""
    codes, names = as_labels(table[find_column(table, name, where)])
    if "" in names:
        raise InputError(
            f"{where}, row {table.index[codes == names.index('')][0]}: {name!r} has no value."
        )
    # The commonest spelling comes first. Units "a" and "A" may well be two.
    spellings: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        bare = names[code].strip(".,;:*")
        key = fold(bare) if strict_case and len(bare) > 1 else bare
        if (usual := spellings.setdefault(key, names[code])) != names[code]:
            raise InputError(
                f"{where}, row {table.index[codes == code][0]}: is {names[code]!r} meant to be "
                f"{usual!r}? Make them the same, or plainly different."
            )
    return codes, names


def _times(table: pd.DataFrame, name: str, where: str) -> Floats:
    times = numbers(table, name, where)
    if (missing := ~np.isfinite(times)).any():
        raise InputError(f"{where}, row {table.index[missing][0]}: {name!r} has no value.")
    return times


def _neurons(table: pd.DataFrame, columns: list[str], where: str) -> tuple[Ints, list[str]]:
    """Each spike's neuron, named by its values in `columns`, such as "probe0/12"."""
    codes, names = _labels(table, columns[0], where)
    for column in columns[1:]:
        inner, labels = _labels(table, column, where)
        codes, pairs = pd.factorize(codes * len(labels) + inner)
        names = [f"{names[pair // len(labels)]}/{labels[pair % len(labels)]}" for pair in pairs]
    return codes, names


def _varies(column: pd.Series, neurons: Ints) -> bool:
    """Whether some neuron's spikes have more than one value in the column."""
    values = pd.factorize(column)[0]
    one_of_each = np.empty(neurons.max() + 1, values.dtype)
    one_of_each[neurons] = values
    return bool((one_of_each[neurons] != values).any())


def _numbering_restarts(column: pd.Series, units: pd.Series) -> bool:
    """Whether most values of the column have the unit number that is most widely used.

    One neuron's largest channel wanders too, so it takes several units to tell.
    """
    pairs = pd.DataFrame({"place": column, "unit": units}).drop_duplicates()
    spread, n_places = pairs["unit"].value_counts(), column.nunique()
    is_clear = (spread > 1).sum() > 1 or (len(spread) > 1 and n_places > 4)
    return bool(is_clear and spread.max() > 0.75 * n_places)


def _has_few_values(column: pd.Series, neurons: Ints) -> bool:
    """Whether each neuron has a few values, where a measure of each spike would have many."""
    n_pairs = len(pd.DataFrame({"value": column, "neuron": neurons}).drop_duplicates())
    return bool(n_pairs <= min(5 * (neurons.max() + 1), len(column) / 10))


def _names_sessions(column: pd.Series) -> bool:
    """Of a column with a value for each unit: `session_file` does, `recording_site` does not."""
    name = str(column.name)
    is_measure = column.dtype.kind == "b" or (column.dtype.kind == "f" and column.is_unique)
    return (
        has_word(name, SESSION_WORDS + _STRETCHES)
        and not has_word(name, UNIT_WORDS + _PLACES + _CONTACTS + _MEASURES)
        and not is_measure
        and column.nunique() > 1
    )


def _interleaves(column: pd.Series, times: Floats) -> bool:
    """Whether the column's values are labels that take turns from one spike to the next.

    Those of simultaneous neurons do, and so do those of sessions that each start at 0 s. A trial's
    number or its condition stays the same for many spikes.
    """
    codes, values = pd.factorize(column, use_na_sentinel=False)
    is_measure = pd.api.types.is_float_dtype(column) and (column.dropna() % 1 != 0).any()
    if (is_measure and len(values) > 20) or len(values) > len(column) / 10:
        return False
    changes = np.count_nonzero(np.diff(codes[np.argsort(times, kind="stable")]))
    return bool(changes > 0.4 * (len(codes) - np.bincount(codes).max()) + 2)


def _unclear(file: Path, column: str, unit_columns: list[str]) -> Unset:
    both = quoted([column, *unit_columns])
    return Unset(
        f"{file}: one unit's spikes have several values in column {column!r}, and may not belong "
        f"together. In `spikes.source`, set `unit_column: {both}` if it tells neurons apart, or "
        "choose one value as `session` if it tells sessions apart. If it is only a property of "
        "each spike, list it in `ignore_columns`. Times must count from the recording's start.",
        "ignore_columns",
        f"column {quoted(column)} varies within a unit. List it here only if it tells neither "
        "neurons (add it to unit_column) nor sessions (choose one as session) apart",
        [column],
    )


def read_spike_table(file: Path, tables: SessionTables) -> Parts:
    """Spikes are pooled only across columns that tell neither neurons nor sessions apart."""
    source, where = tables.source, str(file)
    given = [source.unit_column] if isinstance(source.unit_column, str) else source.unit_column
    table = tables.read(file, given)
    keys = [find_column(table, name, where) for name in given]
    neurons, names = _neurons(table, keys, where)
    times, notes = _times(table, source.time_column, where), []
    known = set(map(fold, [*keys, source.time_column, *source.ignore_columns]))
    others = [str(column) for column in table.columns if fold(column) not in known]
    for column in others:
        if _varies(table[column], neurons) and (
            is_named(column, _PLACES)
            or (is_named(column, _CONTACTS) and _numbering_restarts(table[column], table[keys[-1]]))
        ):
            keys.insert(len(keys) - len(given), column)
            neurons, names = _neurons(table, keys, where)
            notes.append(f"The same unit with another {column!r} is another neuron.")
    constant = [column for column in others if not _varies(table[column], neurons)]
    for column in (column for column in others if column not in constant):
        is_position = has_word(column, ("depth",)) or is_named(column, ("x", "y", "z", "um"))
        if (
            is_named(column, _CONTACTS + UNIT_WORDS)
            or (is_position and _has_few_values(table[column], neurons))
            or (not is_named(column, _MEASURES) and _interleaves(table[column], times))
        ):
            raise _unclear(file, column, keys)
    firsts = first_appearances(neurons)
    unit_table = table[list(dict.fromkeys(keys + constant))].iloc[firsts].set_axis(pd.Index(names))
    for column in constant:
        if _names_sessions(unit_table[column]):
            labels = [name for name in as_labels(unit_table[column])[1] if name]
            raise ask_for_session(file, column, labels, source)
    units = pd.Categorical.from_codes(neurons, pd.Index(names))
    return Parts(times, units, unit_table=unit_table, unit_keys=tuple(keys), notes=tuple(notes))  # type: ignore[arg-type]


def time_column(table: pd.DataFrame, name: str, where: str) -> str:
    """The column that the settings name, or else the table's only usual one."""
    usual = columns_called(table, TIME_NAMES)
    is_usual = len(usual) == 1 and fold(name) not in map(fold, table.columns)
    return usual[0] if is_usual else find_column(table, name, where)


def read_events(file: Path, tables: SessionTables) -> dict[str, Floats]:
    source, where = tables.source, str(file)
    table = tables.read(file, [source.event_column])
    # A design finds an event whatever its letter case.
    codes, names = _labels(table, source.event_column, where, strict_case=False)
    times = _times(table, time_column(table, source.time_column, where), where) / source.task_clock
    return {name: times[codes == code] for code, name in enumerate(names)}


def read_positions(file: Path, tables: SessionTables) -> pd.DataFrame:
    table, source = tables.read(file, []), tables.source
    columns = time_column(table, source.time_column, str(file)), "x", "y"
    time, x, y = (numbers(table, name, str(file)) for name in columns)
    return pd.DataFrame({"time": time / source.task_clock, "x": x, "y": y})
