"""Each trial's states and predicted choice, beside the user's own row."""

import codecs
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet
import xarray as xr

from statewise.data.cells import fold
from statewise.data.trials import Trials
from statewise.errors import InputError
from statewise.store import PathLike, replacing


def results_table(trials: Trials, states: xr.Dataset, rows: pd.DataFrame | None = None) -> Any:
    """An Arrow table of `rows`, with results that are null where a row is not among `trials`.

    Args:
        trials: The trials that were fitted.
        states: Their `posterior(trial, state)`, `viterbi(trial)` and
            `choice_probability(trial, choice)`.
        rows: All of the user's rows, as `read_rows` gives them. Simulated trials have none.
    """
    positions = trials.table.index.to_numpy()
    if rows is None:
        rows, positions = _described(trials), np.arange(len(positions))
    if states.sizes["trial"] != len(positions) or positions.max() >= len(rows):
        raise InputError("The states, the trials and the rows are not from the same data.")
    posterior = states["posterior"].transpose("trial", "state").to_numpy()
    predicted = states["choice_probability"].transpose("trial", "choice").to_numpy()
    state_names, choice_names = (list(map(str, states[d].to_numpy())) for d in ("state", "choice"))
    results = {
        **{f"p_state_{name}": posterior[:, k] for k, name in enumerate(state_names)},
        "most_likely_state": pa.array(state_names).take(posterior.argmax(axis=1)),
        "viterbi_state": pa.array(state_names).take(states["viterbi"].to_numpy()),
        **{f"p_choice_{name}": predicted[:, c] for c, name in enumerate(choice_names)},
        "predicted_choice": pa.array(choice_names).take(predicted.argmax(axis=1)),
    }
    trial = np.full(len(rows), -1)
    trial[positions] = np.arange(len(positions))
    added = pa.table(results).take(pa.array(trial, mask=trial < 0))

    prefix = free_prefix(results, rows.columns)
    own = pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)
    names = [*own.column_names, *(prefix + name for name in results)]
    return pa.table([*own.columns, *added.columns], names=names)


def free_prefix(added: Collection[str], own: Iterable[str]) -> str:
    """What to put before the `added` columns' names, so that none is one of the user's `own`."""
    taken, prefix = {fold(name) for name in own}, ""
    while any(fold(prefix + name) in taken for name in added):
        prefix += "statewise_"
    return prefix


def write_parquet(table: Any, path: PathLike) -> None:
    with replacing(path) as temporary:
        parquet.write_table(table, temporary)


def write_csv(table: Any, path: PathLike) -> None:
    """Write `table` so that a spreadsheet shows its text as it is, and runs none of it."""
    names = _inert(pa.array(table.column_names))
    columns = [_inert(column) if _is_text(column) else column for column in table.columns]
    texts = filter(_is_text, [names, *columns])
    with replacing(path) as temporary, temporary.open("wb") as file:
        if any(pc.all(pc.string_is_ascii(text)).as_py() is False for text in texts):
            file.write(codecs.BOM_UTF8)  # without which Excel garbles accents
        arrow_csv.write_csv(pa.table(columns, names=names.to_pylist()), file)


def _is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _inert(text: Any) -> Any:
    """With an apostrophe before each cell that would be taken for a formula."""
    values = pc.unique(text)
    risky = pc.and_not(
        pc.match_substring_regex(values, r"^[-+=@\t\r]"),
        pc.match_substring_regex(values, r"^[-+]\d*\.?\d+$"),
    )
    if not pc.any(risky).as_py():
        return text
    marked = pc.utf8_replace_slice(text, 0, 0, "'")
    return pc.if_else(pc.is_in(text, values.filter(risky)), marked, text)


def _described(trials: Trials) -> pd.DataFrame:
    """The table of trials that came from no file, with their sessions and choices."""
    keys = trials.sessions[["subject", "session"]]
    rows = keys.take(np.repeat(np.arange(len(keys)), trials.lengths)).reset_index(drop=True)
    codes = np.nan_to_num(trials.choice, nan=-1).astype(np.int64)
    rows["choice"] = pd.array(trials.choices, dtype="str").take(codes, allow_fill=True)
    for name in trials.table.columns.difference(rows.columns, sort=False):
        rows[name] = trials.table[name].array
    return rows.assign(simulated=True) if trials.simulated else rows
