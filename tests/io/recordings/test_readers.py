from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import yaml

from statewise import SpikeGLMHMM
from statewise.analyses.spikes.timing import summary as timing
from statewise.errors import InputError
from statewise.io.recordings.draft import draft_spike_study, is_recording
from statewise.io.recordings.read import read_recording
from statewise.io.undecided import undecided
from statewise.pipeline.study import Study
from statewise.spikes.arguments import held_out_trials
from statewise.spikes.design.binning import bin_recording
from tests.io.recordings import files
from tests.spikes.conftest import CUE
from tests.spikes.test_binning import same


@pytest.fixture
def study(pytestconfig):
    folder = pytestconfig.rootpath / "config"
    return lambda name: Study.parse(yaml.safe_load((folder / f"{name}.yaml").read_text())).spikes


def test_tables_in_milliseconds_with_their_own_names(recording, design, tmp_path):
    spikes = pd.DataFrame(
        {"Cell": [f"n{2 * u}" for u in recording.units], "t": 1000 * recording.times}
    )
    spikes[::-1].to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    (recording.trials * [1000, 1000, 1000, 1]).drop(columns="cue").to_parquet(
        tmp_path / "b.parquet"
    )
    pd.DataFrame({"event": "cue", "t": 1000 * recording.trials["cue"]}).to_csv(tmp_path / "c.csv")
    source = {"unit_column": "cell", "time_column": "t", "spike_clock": 1000, "task_clock": 1000}
    source |= {"trials": str(tmp_path / "b.parquet"), "events": str(tmp_path / "c.csv")}
    read = read_recording(tmp_path / "a.csv", source)
    assert read.names == ("n0", "n2", "n4", "n6", "n8", "n10")
    assert same(bin_recording(read, CUE), design)


def test_phy(recording, design, tmp_path):
    np.save(
        tmp_path / "spike_times.npy",
        np.rint(np.r_[recording.times, 1] * 30_000).astype("u8")[:, None],
    )
    np.save(tmp_path / "spike_clusters.npy", np.r_[recording.units, 99].astype("i4"))
    recording.trials.to_csv(tmp_path / "trials.csv", index=False)
    with pytest.raises(InputError, match="in samples"):
        read_recording(tmp_path)
    (tmp_path / "params.py").write_text("raise SystemExit\nsample_rate = 30000.\n")
    (tmp_path / "cluster_group.tsv").write_text("cluster_id\tgroup\n")
    assert len(read_recording(tmp_path).names) == 7
    (tmp_path / "cluster_group.tsv").write_text("cluster_id\tgroup\n1\tgood\n2\tmua\n99\tnoise\n")
    assert same(bin_recording(read_recording(tmp_path), CUE), design)
    assert read_recording(tmp_path, {"labels": ["good"]}).names == ("1",)


def test_alf(recording, design, tmp_path):
    probe = tmp_path / "alf/probe00/pykilosort"
    probe.mkdir(parents=True)
    np.save(probe / "spikes.times.npy", recording.times)
    np.save(probe / "spikes.clusters.npy", recording.units)
    trials = recording.trials.rename(columns={"start": "intervals_0", "stop": "intervals_1"})
    trials.to_parquet(tmp_path / "alf/_ibl_trials.table.pqt")
    assert same(bin_recording(read_recording(probe), CUE), design)
    np.save(probe / "spikes.clusters.npy", recording.units[1:])
    with pytest.raises(InputError, match=r"spikes, but spikes\.clusters\.npy has"):
        read_recording(probe)


def test_nwb(recording, design, tmp_path):
    import pynwb

    nwb = pynwb.NWBFile("simulated", "x", datetime(2020, 1, 1, tzinfo=UTC))
    nwb.add_trial_column("cue", "")
    nwb.add_trial_column("side", "")
    for row in recording.trials.itertuples():
        nwb.add_trial(row.start, row.stop, tags=["ragged"], cue=row.cue, side=row.side)
    for unit in range(6):
        nwb.add_unit(spike_times=recording.times[recording.units == unit])
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb", "w") as stream:
        stream.write(nwb)
    assert same(bin_recording(read_recording(tmp_path / "a.nwb"), CUE), design)


def test_a_real_nwb_file_whose_trials_have_other_names(shared):
    file = shared / "data/nwb/zheng2022.nwb"
    with pytest.raises(InputError, match=r"no interval table 'trials'.*encoding_table"):
        read_recording(file)
    config = yaml.safe_load(draft_spike_study([file])[0])
    assert list(undecided(config)) == ["spikes.source.intervals", "spikes.design.events"]
    recording = read_recording(file, {"intervals": ["encoding_table", "recognition_table"]})
    design = bin_recording(
        recording, {"events": [{"name": "boundary1_time"}, {"name": "recognition_table"}]}
    )
    assert (len(design.neurons), len(design.lengths)) == (35, 270)
    model = SpikeGLMHMM(2, n_starts=1, tolerance=1e-4).fit(design)
    assert model.log_likelihood(design) > model.null_log_likelihood(design)


def test_the_prefrontal_layout_and_config(recording, tmp_path, study):
    spikes = study("mpfc")
    design = bin_recording(
        read_recording(files.pfc6(tmp_path, recording), spikes.source), spikes.design
    )
    assert (design.lengths.tolist(), len(design.regressors), len(design.neurons)) == (
        [220] * 9,
        36,
        7,
    )
    assert design.totals().tolist() == [*np.bincount(recording.units[recording.times < 99]), 0]
    summary = timing.summarise(design, SpikeGLMHMM(2, n_starts=1).fit(design), spikes.figures)
    assert len(set(summary["path_trial"].values)) == 6


def test_the_premotor_layout_and_config(tmp_path, study):
    spikes, counts = study("premotor"), np.random.default_rng(0).poisson(0.2, (3, 1300))
    design = bin_recording(
        read_recording(files.pmd1(tmp_path / "a.mat", counts), spikes.source), spikes.design
    )
    np.testing.assert_array_equal(design.counts.toarray().T, counts[:, :1220])
    assert design.lengths.tolist() == [120] + [100] * 11  # the earlier reach stays whole
    assert len(design.regressors) == 26
    assert design.events[:, [5]].toarray()[:, 0].nonzero()[0][0] == 130
    assert np.flatnonzero(held_out_trials(design, spikes.held_out)).tolist() == [1, 5, 9]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("spikes.csv", "unit,time\n1,0.5\n2,\n", "row 3: 'time' has no value"),
        ("spikes.csv", "unit,time\n1,0.5\n,0.7\n", "row 3: 'unit' has no value"),
        ("spikes.csv", "unit,time\na,0.5\na.,0.7\n", r"row 3: is 'a\.' meant to be 'a'"),
        ("spikes.csv", "probe,unit,time\nv1,1,1\nv1,1,2\nV1,1,3\n", "row 4: is 'V1' meant to be"),
        ("spikes.csv", "units,time\n1,0.5\n", "no column 'unit'"),
        ("a.nwb", "text", "not a readable NWB"),
        ("a.mat", "text", "not a readable MATLAB"),
        ("spike_times.npy", "text", "no file like spike_clusters"),
    ],
)
def test_bad_files_are_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_recording(tmp_path / name)


def test_a_draft_runs_once_its_decisions_are_made(recording, design, tmp_path):
    trials = recording.trials.rename(columns={"start": "t_start", "stop": "done: #1"})
    folder = files.tables(tmp_path, replace(recording, times=1000 * recording.times, trials=trials))
    paths = [folder / "trials.csv", folder / "spikes.csv"]
    assert is_recording(paths)
    assert is_recording([folder])
    assert not is_recording(paths[:1])
    config = yaml.safe_load(draft_spike_study(paths)[0])
    keys = ["source.spike_clock", "source.task_clock", "design.epoch.stop", "design.events"]
    assert list(undecided(config["spikes"])) == keys
    config["spikes"]["source"] |= {"spike_clock": 1000, "task_clock": 1}
    config["spikes"]["design"] |= CUE
    config["spikes"]["design"]["epoch"]["stop"] = "done: #1"
    study = Study.parse(config | {"name": "mine"})
    assert same(
        bin_recording(read_recording(study.recording, study.spikes.source), study.spikes.design),
        design,
    )
