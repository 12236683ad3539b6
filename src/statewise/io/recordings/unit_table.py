"""A table with a row for each unit, such as its region and its quality, joined to the spikes."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from statewise.data.cells import fold, label
from statewise.data.columns import find_column
from statewise.errors import InputError
from statewise.io.recordings.sessions import SessionTables, is_named
from statewise.io.recordings.tidy import UNIT_WORDS, columns_called

_REGION_NAMES = ("region", "brain_region", "brain_area", "area", "location", "acronym", "structure")


def _unit_column(table: pd.DataFrame, name: str, where: str) -> str:
    """The column called as the spikes' is, or else the only one whose name says `unit` or `id`."""
    found = [str(column) for column in table.columns if is_named(str(column), UNIT_WORDS)]
    found = found or columns_called(table, ("id",))
    if len(found) == 1 and fold(name) not in map(fold, table.columns):
        return found[0]
    return find_column(table, name, where)


def join_unit_table(
    known: pd.DataFrame,
    file: Path,
    keys: Sequence[str],
    probe: str | None,
    tables: SessionTables,
) -> pd.DataFrame:
    """`known`, which is indexed by the units' labels, with the columns of `file`.

    Args:
        keys: The columns whose values, joined by "/", make up a label.
        probe: The units' probe, if the file describes several.
    """
    where, table = str(file), tables.read(file, [*keys, "probe"])
    if probe is not None:
        table = table[table[find_column(table, "probe", where)].map(fold) == fold(probe)]
    columns = [find_column(table, key, where) for key in keys[:-1]]
    columns.append(_unit_column(table, keys[-1], where))
    table = table.drop_duplicates()
    for column in columns:
        if (empty := table[column].map(label) == "").any():
            raise InputError(f"{where}, row {table.index[empty][0]}: {column!r} has no value.")
    labels = pd.Index(["/".join(map(label, row)) for row in table[columns].to_numpy(object)])
    if (twice := labels.duplicated()).any():
        raise InputError(
            f"{where}, row {table.index[twice][0]}: column {columns[-1]!r} lists unit "
            f"{labels[twice][0]} again, with other values."
        )
    absent, spare = known.index.difference(labels), labels.difference(known.index)
    if len(absent) and (len(spare) or table.empty):  # as when one counts from 0 and one from 1
        whose = f" of {probe}" if probe else ""
        raise InputError(
            f"{where}: column {columns[-1]!r} does not number the units{whose} "
            f"as the spikes do. Unit {absent[0]} has spikes but no row"
            + (f", and unit {spare[0]} has a row but no spikes." if len(spare) else ".")
        )
    if len(absent):
        tables.notes.append(f"{where} has no row for {len(absent)} units, such as {absent[0]}.")
    own = table.set_axis(labels).reindex(known.index)
    replaced = set(map(fold, own.columns))
    return own.join(known[[column for column in known.columns if fold(column) not in replaced]])


def with_region(units: pd.DataFrame) -> pd.DataFrame:
    """With a column `region`, if the table has one under any usual name."""
    found = [column for name in _REGION_NAMES for column in columns_called(units, (name,))]
    return units.assign(region=units[found[0]]) if found and "region" not in units else units
