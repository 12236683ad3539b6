"""Another workflow, in a folder of its own, imports this one as a Snakemake module."""

import json
import subprocess

import pytest

from statewise.io.trials.store import load_trials
from tests.workflow.studies import ROOT, TINY, Project, simulated_table, with_every_stage

SNAKEFILE = """
onsuccess:
    print("The lab's own handler ran.")

module states:
    snakefile: {snakefile}
    config: config["states"]
    {prefix}

use rule * from states as states_*
"""


def importing(folder, study, snakefile, prefix=None):
    folder.mkdir(exist_ok=True)
    simulated_table().to_csv(folder / "trials.csv", index=False)
    text = SNAKEFILE.format(snakefile=snakefile, prefix=f"prefix: {prefix!r}" if prefix else "")
    (folder / "Snakefile").write_text(text)
    project = Project(folder)
    project.configure({"a key of the lab's": 1, "states": study})
    return project


def outputs(project):
    jobs = [fields for _, fields in project.dry_run() if "output" in fields]
    return {file for job in jobs for file in job["output"].split(", ")}


@pytest.mark.parametrize(
    ("snakefile", "prefix", "folder"),
    [("Snakefile", None, "results/tiny/"), ("workflow/Snakefile", "lab", "lab/results/tiny/")],
)
def test_a_module_plans_the_whole_study(tmp_path, snakefile, prefix, folder):
    files = outputs(importing(tmp_path, with_every_stage(), repr(str(ROOT / snakefile)), prefix))
    assert {f"{folder}report.html", f"{folder}spikes/design.nc"} <= files
    assert all(file.startswith(folder) for file in files)


def test_a_module_from_a_repository_runs_and_guards_its_results(tmp_path):
    source = str(Project.create(tmp_path / "repository").folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "The workflow"], ["tag", "v1"]):
        subprocess.run(["git", *author, *command], cwd=source, check=True, capture_output=True)
    snakefile = f"gitfile({source!r}, path='workflow/Snakefile', tag='v1')"
    project = importing(tmp_path / "lab", TINY, snakefile, "first")

    printed = project.run("first/results/tiny/trials.nc", "--cores", "1")
    results = project.folder / "first/results/tiny"
    assert load_trials(results / "trials.nc").lengths.sum() == 1280
    assert "trials.nc" in json.loads((results / ".statewise.json").read_bytes())["files"]
    assert "The lab's own handler ran." in printed
    assert not (project.folder / "results").exists()
