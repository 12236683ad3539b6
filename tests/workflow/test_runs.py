"""What a finished study does after a change, and that a broken run ends in the same numbers."""

import os
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest

from statewise import load
from tests.workflow.studies import (
    FINISHED,
    Project,
    assert_same_numbers,
    simulated_table,
    snakemake_command,
    tiny,
)

NUMBERS = [f"results/tiny/{file}" for file in ("findings.csv", "trials.csv", "summaries/fits.nc")]


def test_nothing_reruns_if_nothing_changed(project):
    (project.folder / "trials.csv").touch()
    assert project.plan() == {}


@pytest.mark.parametrize(
    ("change", "new"),
    [
        ({"taus": [4, 8]}, {"build_design tau-8", "fit_pooled 2 tau-8"}),
        (
            {"state_counts": [2, 3]},
            {"fit_pooled 3 fixed", "fit_pooled 3 tau-4", "fit_subjects 3 tau-4", "run_contest"},
        ),
    ],
)
def test_a_new_point_of_the_grid_runs_only_its_fits_and_what_summarises_them(project, change, new):
    project.configure(tiny(pairwise=True, **change))
    plan = project.plan()
    assert plan.keys() - plan.writing("summaries", "figures", "findings.csv", "report.html") == new
    assert {"select_model", "write_findings", "write_report"} < plan.keys()


def test_a_changed_table_reruns_all_that_depends_on_it_even_if_it_is_older(project):
    table = project.folder / "trials.csv"
    simulated_table()[1:].to_csv(table, index=False)
    os.utime(table, (1e9, 1e9))
    assert project.plan().keys() == project.plan("--forceall").keys() - {"compile_choice_kernels"}


def test_a_killed_run_on_one_core_ends_in_the_same_numbers(finished, tmp_path):
    project, command = Project.create(tmp_path, FINISHED), [*NUMBERS, "--cores", "1"]
    process = project.start(*command, start_new_session=True, stderr=subprocess.DEVNULL)
    while not (project.results / "logs/pooled_K2_tau-4.log").exists():
        assert process.poll() is None
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    done = {file: file.stat().st_mtime_ns for file in project.results.glob("*/*.nc")}
    assert project.results / "pooled/K2_fixed.nc" in done
    (project.results / "pooled/K2_tau-4.nc").write_text("what a job could leave at worst")

    assert "--unlock" in project.run(*command, succeeds=False)
    subprocess.run(snakemake_command(["--unlock"]), cwd=project.folder, check=True)
    project.run(*command)
    assert_same_numbers(finished, project)
    assert done == {file: file.stat().st_mtime_ns for file in done}


def test_the_defaults_report_the_model_that_cross_validation_prefers(project):
    project.configure(tiny(n_states=None, tau=None, taus=[4, 8], also_show=[1], jobs=2))
    project.run("--cores", "2")
    findings = pd.read_csv(project.results / "findings.csv", index_col="finding")["value"]
    assert load(project.results / "model.nc").n_states == 2
    best = project.results / f"pooled/K2_tau-{findings['best_tau']:g}.nc"
    assert (project.results / "pooled/Kauto_tau-auto.nc").read_bytes() == best.read_bytes()
    assert findings["share_subjects_well_matched"] == 1
    assert "with 1 state" in (project.results / "report.html").read_text()


def test_splitting_the_stages_among_jobs_changes_no_number(finished, tmp_path):
    project = Project.create(tmp_path, FINISHED | {"choice": FINISHED["choice"] | {"jobs": 2}})
    split = {job.split()[0] for job in project.plan() if "_piece" in job}
    assert split == {"fit_pooled_piece", "fit_subjects_piece", "judge_piece", "run_contest_piece"}
    project.run("--cores", "2")
    shutil.rmtree(project.results / "pieces")
    assert_same_numbers(finished, project)
