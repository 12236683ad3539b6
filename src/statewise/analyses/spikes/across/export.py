"""recordings.csv, with a row for each recording."""

import pyarrow as pa
import xarray as xr

from statewise.analyses.spikes.across.summary import GAIN, MEASURES
from statewise.io.trials.export import write_csv
from statewise.store import PathLike


def write_recordings(summary: xr.Dataset, path: PathLike) -> None:
    first = ("recording", "subject", "session", "folder", "n_units", "n_trials", "verdict")
    columns = {name: summary[name].values for name in first}
    for name in MEASURES:
        value, low, high = summary[name].values.T
        columns[name] = value
        if name == GAIN:
            columns |= {f"{name}_low": low, f"{name}_high": high}
    last = ("best", "rival", "lacks", "left_out_because", "fit_warnings")
    columns |= {name: summary[name].values for name in last}
    arrays = {name: pa.array(values.tolist(), from_pandas=True) for name, values in columns.items()}
    write_csv(pa.table(arrays), path)
