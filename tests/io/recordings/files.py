"""A simulated recording, saved in each of the formats that are read."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
from scipy.io import savemat


def tables(folder, recording):
    folder.mkdir(exist_ok=True)
    pd.DataFrame({"unit": recording.units, "time": recording.times}).to_csv(
        folder / "spikes.csv", index=False
    )
    recording.trials.to_csv(folder / "trials.csv", index=False)
    return folder


def cells(values):
    column = np.empty((len(values), 1), object)
    for row, value in enumerate(values):
        column[row, 0] = np.atleast_2d(value)
    return column


def pfc6(folder, recording):
    folder.mkdir(exist_ok=True)
    trials, path = recording.trials, recording.positions
    behaviour = [
        1000 * trials["start"],
        1000 * trials["stop"] - 2000,
        trials["side"],
        trials["side"] > 0,
    ]
    np.savetxt(folder / "150628_SpikeData.dat", np.c_[1000 * recording.times, recording.units + 1])
    np.savetxt(folder / "150628_Behavior.dat", np.column_stack(behaviour))
    np.savetxt(folder / "150628_CellType.dat", np.ones(len(recording.names) + 1))
    np.savetxt(folder / "150628_Pos.dat", path.to_numpy() * [1000, 1, 1])
    return folder


def pmd1(file, counts):
    """Twelve reaches of 1.2 s, one every second, cut from (neuron, 1300) counts."""
    windows = [np.arange(120) + 100 * reach for reach in range(12)]
    data = {
        "neural_data_PMd": [counts[:, bins] for bins in windows],
        "timestamps": [(5 + bins[:, None] / 100) for bins in windows],
        "reach_st": [5.3004 + reach for reach in range(12)],
        "reach_num": [1 + reach % 4 for reach in range(12)],
        "trial_num": [1 + reach // 4 for reach in range(12)],
    }
    savemat(file, {"Data": {name: cells(values) for name, values in data.items()}})
    return file


def insula(file, recording):
    """Two seek and two abstain trials."""
    insert, idle = np.array([6.0, 30.0]), np.array([18.0, 42.0])
    events = [
        insert,
        insert + 3,
        insert + 4,
        insert + 2,
        [1, 2, 3, 4],
        [2, 0, 2, 0],
        idle,
        idle + 5,
        idle + 1,
    ]
    spikes = [
        recording.times[recording.units == unit, None] for unit in range(len(recording.names))
    ]
    savemat(file, {"RAW": {"Nrast": cells(spikes), "Erast": cells(events)}})
    return file


TRIALS = pd.DataFrame({"start": 2.0 + 5 * np.arange(20)}).eval("stop = start + 4")


def regular(n_units=6, stop=104.0, phase=0.0):
    """A table of units that each fire at exactly 5 Hz."""
    times = np.arange(0.01 + phase, stop, 0.2) + 0.0071 * np.arange(n_units)[:, None]
    units = np.repeat(np.arange(n_units), times.shape[1])
    return pd.DataFrame({"unit": units, "time": times.ravel().round(5)})


def folder_of(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, table in ({"trials": TRIALS} | tables).items():
        if table is not None:
            table.to_csv(folder / f"{name}.csv", index=False)
    return folder


def phy(folder, texts=None, **spikes):
    spikes = regular(**spikes)
    np.save(folder_of(folder) / "spike_times.npy", np.rint(spikes["time"] * 30_000).astype("u8"))
    np.save(folder / "spike_clusters.npy", spikes["unit"])
    for name, text in ({"params.py": "sample_rate = 30000.\n"} | (texts or {})).items():
        (folder / name).write_text(text)
    return folder


def alf_sorting(folder, n_units=6, labels=None, **spikes):
    folder.mkdir(parents=True, exist_ok=True)
    spikes = regular(n_units, **spikes)
    np.save(folder / "spikes.times.npy", spikes["time"])
    np.save(folder / "spikes.clusters.npy", spikes["unit"])
    if labels:
        metrics = pd.DataFrame({"cluster_id": range(n_units), "label": labels})
        metrics.to_parquet(folder / "clusters.metrics.pqt")
    return folder


def alf_trials(folder, delay=0.5):
    folder.mkdir(parents=True, exist_ok=True)
    trials = TRIALS.set_axis(["intervals_0", "intervals_1"], axis=1)
    trials.assign(stimOn_times=TRIALS["start"] + delay).to_parquet(folder / "_ibl_trials.table.pqt")


def nwb(file, units=None, trials=None, edit=None):
    """Six units, with the columns in `units` and `trials`. Spikes fall only where observed."""
    import pynwb

    content = pynwb.NWBFile("simulated", "x", datetime(2020, 1, 1, tzinfo=UTC))
    units, trials = dict(units or {}), {} if trials is None else trials
    if edit:
        units |= edit(content) or {}
    for name in units.keys() - {"obs_intervals", "electrodes", "electrode_group", "id"}:
        content.add_unit_column(name, "")
    for unit, own in regular().groupby("unit")["time"]:
        row = {name: values[unit] for name, values in units.items()}
        spans = row.get("obs_intervals", [(0, 104)])
        content.add_unit(spike_times=[t for t in own if any(a <= t < b for a, b in spans)], **row)
    if trials is not False:
        for name in trials:
            content.add_trial_column(name, "", index=True)
        for trial, start, stop in TRIALS.itertuples():
            content.add_trial(start, stop, **{name: rows[trial] for name, rows in trials.items()})
    with pynwb.NWBHDF5IO(file, "w") as stream:
        stream.write(content)
    return file
