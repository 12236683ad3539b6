"""A study of a few tiny recordings, from its folders to its report."""

import re
import shutil

import pandas as pd
import pytest

from statewise import load
from statewise.spikes.example_recording import simulate_recording
from statewise.store import load_dataset
from tests.io.recordings import files
from tests.workflow.studies import Project

STUDY = {
    "name": "tiny",
    "recordings": "data",
    "spikes": {"design": {"events": [{"name": "cue"}]}, "n_states": 2, "folds": 2},
}


def add(project, name, seed, trials=10):
    settings = {"neurons": 4, "trials": trials, "trial_duration": 6}
    (project.folder / "data").mkdir(exist_ok=True)
    files.tables(project.folder / "data" / name, simulate_recording(settings, seed)[0])


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("many"), STUDY)
    add(project, "{rat1} <b>day1", 1)
    add(project, "aborted", 2, trials=3)
    project.run("--cores", "1")
    return project


def test_each_recording_has_its_files_and_the_report_names_the_one_left_out(ran):
    table = pd.read_csv(ran.results / "recordings.csv", index_col="recording")
    folder = ran.results / "recordings" / table.loc["{rat1} <b>day1", "folder"]
    assert len(load(folder / "model.nc").initial_) == 2
    assert len(pd.read_parquet(folder / "spike_trials.parquet")) == 10
    assert (folder / "report.html").exists()
    assert not (ran.results / "recordings/aborted/figures").exists()
    page = (ran.results / "report.html").read_text("utf-8")
    assert "It has 3 of the 10 trials" in page
    assert "<b>day1" not in page
    findings = pd.read_csv(ran.results / "findings.csv", index_col="finding")["value"]
    assert findings["spike_gain_over_rival"] == pytest.approx(table["spike_gain_over_rival"].max())
    states = pd.read_csv(ran.results / "tables/spike_states.csv")
    assert states["recording"].tolist() == ["{rat1} <b>day1"] * 2
    assert states["occupancy"] @ states["dwell_s"] == pytest.approx(findings["spike_state_dwell_s"])
    rates = pd.read_csv(ran.results / "tables/spike_rates.csv").groupby("state")["rate_hz"].mean()
    assert rates.values == pytest.approx(states["rate_hz"].values)
    scores = pd.read_csv(ran.results / "tables/spike_scores.csv", index_col="model")["bits_per_s"]
    assert scores["the reported model"] == pytest.approx(findings["heldout_bits_per_s"])
    tests = pd.read_csv(ran.results / "tables/tests.csv", index_col="question")["estimate"]
    assert tests["spike_verdict"] == pytest.approx(findings["spike_gain_over_rival"])


def test_a_new_recording_and_new_figures_refit_no_other(ran, tmp_path):
    project = ran.copy(tmp_path / "project")
    add(project, "new", 3)
    project.configure(STUDY | {"spikes": STUDY["spikes"] | {"figures": {"group_by": "side"}}})
    jobs = project.dry_run("--profile", "workflow/profiles/slurm")
    fitted = [job["wildcards"] for rule, job in jobs if re.search("_(design|folds|fits)", rule)]
    assert [wildcards.split(",")[0] for wildcards in fitted] == ["recording=new"] * 3
    assert all(re.search(r"\bmem_mb=.*\bruntime=", job["resources"]) for _, job in jobs)


def test_a_new_state_count_goes_on_from_the_fits_that_are_there(ran, tmp_path):
    project = ran.copy(tmp_path / "project")
    project.configure(STUDY | {"spikes": STUDY["spikes"] | {"compare_states": [5]}})
    folds = [job["wildcards"] for rule, job in project.dry_run() if rule == "spike_folds"]
    assert len(folds) == 2
    assert all("spike_counts=5," in wildcards for wildcards in folds)
    project.run("--cores", "1", "--until", "recording_fits")
    (scores,) = map(load_dataset, project.results.glob("recordings/*day1*/scores.nc"))
    assert scores["n_states"].values.tolist() == [1, 2, 5]
    assert not {"spike_folds", "recording_fits"} & {rule for rule, _ in project.dry_run()}


def test_a_recording_s_deleted_table_is_made_again_with_no_fit(ran, tmp_path):
    project = ran.copy(tmp_path / "project")
    (table,) = project.results.glob("recordings/*/spike_bins.csv")
    table.unlink()
    jobs = [rule for rule, _ in project.dry_run() if rule.startswith("recording_")]
    assert jobs == ["recording_figures"]


def test_other_recordings_under_the_same_name_are_refused(ran, tmp_path):
    project = ran.copy(tmp_path / "project")
    shutil.rmtree(project.folder / "data")
    add(project, "other", 4)
    assert "holds the results of other data" in project.run("--dry-run", succeeds=False)
