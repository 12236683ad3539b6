"""Users' studies: other kinds than the demo's, and mistakes."""

import pandas as pd
import pytest
import yaml

from tests.workflow.studies import TINY, Project, simulated_table, tiny, with_every_stage


def test_three_choices_with_fixed_transitions_in_a_folder_with_other_files(tmp_path):
    ports = ["left", "centre", "right"]
    table = {"subject": "rat", "session": "day", "choice": "port", "choices": ports}
    covariates = {"stimulus": {"column": "tone"}}
    study = tiny(table=table, covariates=covariates, transition_inputs=None, checks=None)
    project = Project.create(tmp_path, study | {"trials": "."}, simulated_table(ports))
    (tmp_path / "notes.txt").write_text("Rat 2 was slow.\nSo it goes, on Mondays.\n")
    (tmp_path / "aborted.csv").write_text("rat,day,tone,port\n")
    project.run("--cores", "2")
    trials = pd.read_csv(project.results / "trials.csv")
    predicted = trials[[f"p_choice_{port}" for port in ports]]
    assert predicted.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-3)
    assert predicted["p_choice_left"].corr(trials["tone"]) < -0.3
    assert len(trials) == 1280
    report = (project.results / "report.html").read_text()
    assert "<img" in report
    assert "aborted.csv has no rows" in report
    assert "notes.txt" in report
    assert not project.plan()


def test_one_long_session_goes_through_every_stage(tmp_path):
    study = with_every_stage(folds=3) | {"spikes": None}
    project = Project.create(tmp_path, study, simulated_table().assign(rat=1, day=1, strain="wild"))
    project.run("--cores", "1")
    findings = pd.read_csv(project.results / "findings.csv", index_col="finding")["value"]
    assert findings["n_sessions"] == 1
    assert findings["n_trials"] == 1280
    assert findings["gain_over_glm"] > 0.05
    assert "3 contiguous blocks" in (project.results / "report.html").read_text()


@pytest.mark.parametrize(
    ("study", "words"),
    [
        (tiny(pooled_start=2), ["unknown key 'pooled_start'", "pooled_starts"]),
        (tiny(table=TINY["choice"]["table"] | {"choice": "prot"}), ["trials.csv", "'prot'"]),
    ],
)
def test_a_mistake_stops_the_run_before_any_fit(tmp_path, study, words):
    project = Project.create(tmp_path, study)
    printed = project.run("--cores", "1", succeeds=False)
    for word in words:
        assert word in printed
    assert "Traceback" not in printed
    assert not (project.results / "pooled").exists()


def test_the_demos_keys_do_not_leak_into_a_study(tmp_path):
    project = Project.create(tmp_path, tiny(state_counts=None, n_states=None, taus=None, tau=None))
    demo = project.folder / "config/config.yaml"
    demo.write_text(yaml.safe_dump(yaml.safe_load(demo.read_text()) | {"leaked": True}))
    fits = {job for job in project.plan() if job.startswith("fit_pooled")}
    grid = ["fixed", "tau-2", "tau-4", "tau-8", "tau-16"]
    assert fits == {"fit_pooled 1 fixed"} | {f"fit_pooled {k} {t}" for k in "234" for t in grid}
