"""A simulated recording, saved in each of the formats that are read."""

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
