"""The tables of a Neurodata Without Borders file. Only what is asked for is read from disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.errors import InputError
from statewise.support.arrays import Array, Ints


class Ragged(NamedTuple):
    """A column with any number of values in a row: all the values, and the row of each."""

    values: Array
    rows: Ints


@contextmanager
def open_nwb(file: Path) -> Iterator[Any]:
    """The file's root group. A part that is missing or broken is reported as bad input."""
    try:
        import h5py
    except ImportError:
        raise InputError(f"Reading {file} needs: pip install 'statewise[nwb]'") from None
    try:
        with h5py.File(file, "r") as root:
            yield root
    except (OSError, KeyError) as error:
        raise InputError(f"{file} is not a readable NWB file: {error}") from None


def has_spikes(file: Path) -> bool:
    with open_nwb(file) as root:
        return "units/spike_times" in root


def values_of(dataset: Any) -> Any:
    """A dataset's contents, with text decoded."""
    from h5py import check_string_dtype

    is_text = check_string_dtype(dataset.dtype)
    return dataset.asstr("utf-8", "replace")[()] if is_text else dataset[()]


def column_names(table: Any) -> list[str]:
    return [n.decode() if isinstance(n, bytes) else str(n) for n in table.attrs["colnames"]]


def plain_columns(table: Any) -> pd.DataFrame:
    """The columns with one number or word in each row."""
    flat = (n for n in column_names(table) if table[n].ndim == 1 and f"{n}_index" not in table)
    return pd.DataFrame({n: values_of(table[n]) for n in flat if table[n].dtype.names is None})


def ragged_column(table: Any, name: str) -> Ragged:
    """Any column as a ragged one. NWB's `<name>_index` holds where each row's values end."""
    values, index = values_of(table[name]), f"{name}_index"
    rows = np.arange(len(values))
    while index in table:  # an index may have an index
        rows = np.searchsorted(table[index][()].astype(np.int64), rows, "right")
        index += "_index"
    return Ragged(values, rows)


def session_ids(root: Any) -> dict[str, str]:
    """The file's `subject_id` and `session_id`, where it has them."""
    ids: dict[str, str] = {}
    for name, place in (
        ("subject_id", "general/subject/subject_id"),
        ("session_id", "general/session_id"),
        ("session_id", "identifier"),
    ):
        if place in root:
            ids.setdefault(name, str(values_of(root[place])))
    return ids
