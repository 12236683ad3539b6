"""A results folder holds one study, as it now stands."""

import shutil
import subprocess

import pandas as pd
import pytest

from statewise.errors import InputError
from statewise.pipeline.results_folder import RECORD, ResultsFolder
from statewise.pipeline.study import Study
from tests.workflow.studies import FINISHED, TINY, simulated_table, snakemake_command

OWN = ["notes.txt", "figures/poster.png", "summaries/mine.nc", "tables/mine.csv"]


@pytest.fixture(params=["with its record", "older than records"])
def either(request, project):
    if request.param == "older than records":
        (project.results / RECORD).unlink()
    return project


@pytest.fixture
def project(project):
    for name in OWN:
        (project.results / name).write_text("the user's own")
    return project


def contents(project):
    files = (file for file in project.results.rglob("*") if file.is_file())
    return {str(file.relative_to(project.results)): file.read_bytes() for file in files}


def statewise_run(project, *options):
    command = snakemake_command([str(project.folder / "study.yaml"), "--cores", "1", *options])
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True)


def test_other_data_under_the_same_name_are_refused(either):
    other = simulated_table()
    other.assign(port=other["port"].to_numpy()[::-1]).to_csv(either.folder / "b.csv", index=False)
    either.configure(FINISHED | {"trials": "b.csv"})
    before = contents(either)
    assert "--config name=NEW" in either.run("--cores", "1", succeeds=False)
    assert "results of other data" in statewise_run(either).stderr
    assert statewise_run(either, "--dry-run", "--config", "name=NEW").returncode == 0
    assert contents(either) == before


@pytest.mark.parametrize("change", ["other folder", "saved over", "mended later", "renamed"])
def test_only_files_that_gave_trials_identify_the_data(project, monkeypatch, change):
    def start(*tables):
        study = Study.parse(FINISHED | {"trials": list(tables)})
        folder = ResultsFolder("results/tiny", study, tables, [])
        folder.refuse_another_study()
        folder.begin(planned=[], read=[], due=[], targets=["results/tiny/report.html"])

    monkeypatch.chdir(project.folder)
    table = simulated_table().eval("rat = rat + 10")
    table.head(0).to_csv("aborted.csv", index=False)
    start("trials.csv", "aborted.csv")
    if change == "mended later":
        table.drop(columns="port").to_csv("trials.csv", index=False)
        start("trials.csv", "aborted.csv")
        (project.results / "trials.nc").unlink()  # as that run would, when it fails
    name = "b.csv" if change == "other folder" else "trials.csv"
    if change == "renamed":
        table.to_csv(name, index=False)
        start(name, "aborted.csv")
        table = table.eval("rat = rat + 10")
    table.assign(port=table["port"].to_numpy()[::-1]).to_csv(name, index=False)
    with pytest.raises(InputError, match="other data"):
        start(name, "aborted.csv")


def test_a_simulation_does_not_replace_real_results(project):
    project.configure({"name": "tiny", "spikes": {"source": {"simulate": {}}}})
    assert "results of other data" in project.run("--dry-run", succeeds=False)


def test_a_recording_is_known_by_its_spikes_and_not_by_a_table_that_it_shares(tmp_path):
    def folder_for(name, spikes):
        (file := tmp_path / name).write_text(spikes * 100)
        study = Study.parse({"name": "one", "recording": [str(file)], "spikes": {}})
        return ResultsFolder(tmp_path / "one", study, [], [file, tmp_path / "trials.csv"])

    (tmp_path / "trials.csv").write_text("start,stop")
    fit = tmp_path / "one/spikes/fits/2_states.nc"
    folder_for("a.csv", "a").begin(planned=[fit], read=[], due=[fit], targets=[fit])
    folder_for("b.csv", "b").refuse_another_study()  # there is no fit to lose yet
    fit.parent.mkdir(parents=True)
    fit.touch()
    folder_for("moved.csv", "a").refuse_another_study()
    folder_for("a.csv", "sorted again").refuse_another_study()
    with pytest.raises(InputError, match="other data"):
        folder_for("b.csv", "b").refuse_another_study()


@pytest.mark.parametrize("change", ["corrected", "added", "moved", "exported again"])
def test_the_same_study_just_reruns(project, change):
    table, later = simulated_table(), simulated_table().assign(day=lambda rows: rows["day"] + 2)
    (data := project.folder / "data").mkdir()
    if change == "corrected":
        table.assign(port=table["port"].to_numpy()[::-1]).to_csv(project.folder / "trials.csv")
        source = "trials.csv"
    elif change == "added":
        later.to_csv(data / "later.csv", index=False)
        source = ["trials.csv", "data"]
    elif change == "moved":
        shutil.move(project.folder / "trials.csv", data)
        (project.results / "trials.nc").unlink()  # as after a rerun that failed
        source = "data"
    else:
        pd.concat([table, later]).to_parquet(data / "all.parquet")
        source = "data"
    project.configure(FINISHED | {"trials": source})
    assert "read_trials" in project.plan()


def test_what_is_removed_from_the_study_leaves_its_results(either):
    before = contents(either)
    either.configure(TINY)
    either.plan()
    assert contents(either) == before

    either.run("--cores", "2")
    after = contents(either)
    moved = {name.removeprefix("outdated/") for name in after if name.startswith("outdated/")}
    assert {"figures/pairwise.pdf", "summaries/pairwise.nc", "sections/pairwise.json"} < moved
    assert all(after[f"outdated/{name}"] == before[name] for name in moved)
    planned = {file for files in either.plan("--forceall").values() for file in files}
    shown = {name for name in after if not name.startswith(("outdated/", "logs/", "."))}
    assert shown == {file.removeprefix("results/tiny/") for file in planned} | {*OWN}
    assert not moved & shown


def test_a_failed_rerun_leaves_nothing_that_looks_current(project):
    before = contents(project)
    table = TINY["choice"]["table"] | {"choice": "prot"}
    project.configure(FINISHED | {"choice": FINISHED["choice"] | {"table": table}})
    assert "earlier run is in results/tiny/outdated" in statewise_run(project).stderr
    after = contents(project)
    tables = "findings.csv", "trials.csv", "tables/weights.csv"
    for name in ("report.html", *tables, "model.nc", "figures/figure_2.png"):
        assert name not in after
        assert after[f"outdated/{name}"] == before[name]
    assert all(name in after for name in OWN)


def test_asking_for_one_file_sets_no_other_aside(project):
    before = contents(project)
    project.run("results/tiny/designs/tau-8.nc", "--cores", "1")
    assert contents(project).keys() > before.keys()


def test_the_advice_for_a_cut_off_file_works(project):
    picture = project.results / "figures/pairwise.png"
    picture.write_bytes(picture.read_bytes()[:1000])
    (project.results / "report.html").unlink()
    assert "pairwise.png is cut off" in project.run("--cores", "1", succeeds=False)
    picture.unlink()
    project.run("--cores", "1")
    assert (project.results / "report.html").exists()
    assert not (project.results / "outdated").exists()


def test_a_run_that_ends_leaves_the_lock_of_another(project):
    (locks := project.folder / ".snakemake/locks").mkdir(exist_ok=True)
    (locks / "0.output.lock").write_text("results/other/report.html\n")  # as a running study has it
    (project.results / "findings.csv").unlink()
    assert statewise_run(project).returncode == 0
    assert "Nothing to be done" in project.run("--cores", "1")
    assert [lock.name for lock in locks.iterdir()] == ["0.output.lock"]
    assert "cannot be locked" in statewise_run(project, "--config", "name=other").stderr
