"""Gathering a study's tables from its summaries, and writing them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import xarray as xr

from statewise.errors import InputError
from statewise.io.trials.export import write_csv
from statewise.plots.settings import Looks
from statewise.report.summaries import Summaries, load_summaries
from statewise.report.tables.choice_scores import score_tables
from statewise.report.tables.choice_states import state_tables
from statewise.report.tables.names import FOLDER
from statewise.report.tables.spikes import spike_tables
from statewise.store import PathLike
from statewise.validation.findings import significance_tests_in

_TEST_COLUMNS = ["question", "family", "measure", "estimate", "p", "corrected_p", "low", "high"]


def _tests(summaries: Summaries) -> pd.DataFrame:
    rows = [(name, *test) for name, one in summaries.items() for test in significance_tests_in(one)]
    table = pd.DataFrame(rows, columns=_TEST_COLUMNS).dropna(subset="p")
    table = table[[*_TEST_COLUMNS[:4], "low", "high", "p", "corrected_p"]]
    simulated = table["question"].isin(
        [n for n in summaries if summaries[n].attrs.get("simulated")]
    )
    return table.assign(simulated=simulated) if simulated.any() else table


def _marked(tables: dict[str, pd.DataFrame], source: xr.Dataset) -> dict[str, pd.DataFrame]:
    """With a last column that says so, if the data behind `source` are simulated."""
    mark = {"simulated": True} if source.attrs["simulated"] else {}
    return {name: table.assign(**mark) for name, table in tables.items()}


def tables_of(summaries: Summaries) -> dict[str, pd.DataFrame]:
    """By the stem of their files."""
    tables: dict[str, pd.DataFrame] = {}
    if behaviour := summaries.get("behaviour"):
        tables |= _marked(state_tables(behaviour) | score_tables(summaries), behaviour)
    if states := summaries.get("spike_states"):
        tables |= _marked(spike_tables(summaries), states)
    return tables | {"tests": _tests(summaries)}


def recordings_in(
    folder: PathLike, across: xr.Dataset, names: Collection[str], looks: Looks
) -> Iterator[tuple[dict[str, str], Summaries]]:
    """Each fitted recording of a study of many: the columns that name it, and its summaries."""
    for n in range(across.sizes["recording"]):
        one = across.isel(recording=n)
        if not one["left_out_because"].item():
            own = Path(folder, "recordings", one["folder"].item())
            try:
                summaries = load_summaries((own / f"summaries/{n}.nc" for n in names), looks)
            except FileNotFoundError as error:
                advice = f"Delete {own / 'overview.nc'} and run the study again, to make it anew."
                raise InputError(f"{error.filename} is missing. {advice}") from None
            yield {key: one[key].item() for key in ("recording", "subject")}, summaries


def _labelled(table: pd.DataFrame, labels: Mapping[str, str]) -> pd.DataFrame:
    return table.assign(**labels)[[*labels, *table.columns]]


def write_tables(
    summaries: Summaries,
    folder: PathLike,
    of_each: Collection[str] = (),
    looks: Looks | None = None,
) -> None:
    """Write the folder tables/ within a study's results `folder`.

    In a study of many recordings, `of_each` names the summaries that every recording has. Their
    tables are stacked.
    """
    parts = defaultdict(list)
    if across := summaries.get("spike_recordings"):
        for labels, own in recordings_in(folder, across, of_each, looks or Looks()):
            for name, table in tables_of(own).items():
                parts[name].append(_labelled(table, labels))
    for name, table in tables_of(summaries).items():
        parts[name].append(table)
    for name, tables in parts.items():
        arrow = pa.Table.from_pandas(pd.concat(tables), preserve_index=False, nthreads=1)
        write_csv(arrow, Path(folder, FOLDER, f"{name}.csv"))
