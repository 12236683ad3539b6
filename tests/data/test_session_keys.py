"""A recording and a trial table name their subjects and sessions alike."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.store import load_dataset, save_dataset
from tests.io.recordings import files


def keys(of):
    return of.subject, of.session


def test_a_recordings_trials_join_the_trial_table(tmp_path):
    rng = np.random.default_rng(0)
    sessions = [(mouse, day) for mouse in ("m2", "m1") for day in ("01", "02")]
    table = pd.DataFrame(
        [(*names, n, rng.choice(["L", "R"])) for names in sessions for n in range(20)],
        columns=["subject", "session", "trial", "choice"],
    )
    table.to_csv(tmp_path / "choices.csv", index=False)
    trials = sw.read_trials(tmp_path / "choices.csv", {"choices": {"left": "L", "right": "R"}})
    timed = files.TRIALS.assign(trial=range(20), date="2024-05-06", subject="m2", session="02")
    folder = files.folder_of(tmp_path / "day", spikes=files.regular(), trials=timed)
    recording = sw.read_recording(folder)

    joined = recording.trials.merge(trials.session_table(*keys(recording)), on="trial")
    assert joined["choice"].tolist() == table["choice"][20:40].tolist()
    assert joined["start"].tolist() == timed["start"].tolist()
    with pytest.raises(sw.InputError, match="'m1' has no session '3'"):
        trials.session_table("m1", "3")
    with pytest.raises(sw.InputError, match="no subject 'm3'"):
        trials.session_table("m3", "02")


def test_an_alf_path_gives_the_keys_unless_the_settings_do(tmp_path):
    session = tmp_path / "KS01" / "2020-01-02" / "001"
    files.alf_sorting(session / "alf" / "probe00")
    files.alf_trials(session / "alf")
    assert keys(sw.read_recording(session)) == ("KS01", "2020-01-02/001")
    assert keys(sw.read_recording(session, {"subject": 7, "session_name": "a"})) == ("7", "a")


def test_an_nwb_file_gives_the_keys(tmp_path):
    pynwb = pytest.importorskip("pynwb")

    def name_subject(content):
        content.subject = pynwb.file.Subject(subject_id="rat 4")

    file = files.nwb(tmp_path / "a.nwb", edit=name_subject)
    assert keys(sw.read_recording(file)) == ("rat 4", "x")


def test_the_keys_reach_stored_designs_and_models(tmp_path):
    folder = files.folder_of(tmp_path / "day", spikes=files.regular())
    assert keys(sw.read_recording(folder)) == ("", "")
    design = sw.bin_recording(sw.read_recording(folder, {"subject": "m1", "session_name": "d1"}))
    save_dataset(design.to_dataset(), tmp_path / "design.nc")
    assert keys(SpikeDesign.from_dataset(load_dataset(tmp_path / "design.nc"))) == ("m1", "d1")
    weights = np.zeros((6, 1, len(design.regressors)))
    model = sw.SpikeGLMHMM.from_parameters(design, weights=weights, transitions=[[1]])
    model.save(tmp_path / "fit.nc")
    loaded = sw.load(tmp_path / "fit.nc")
    assert (loaded.subject_, loaded.session_) == ("m1", "d1")
