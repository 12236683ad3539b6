"""Dry runs of a study that uses every stage: after an edit to the code, and for a cluster."""

import ast
import os
import re
import subprocess

import pytest
import yaml

from statewise.pipeline.cli import snakemake_command
from tests.workflow.studies import ROOT, Project, with_every_stage

SLURM = yaml.safe_load((ROOT / "workflow/profiles/slurm/config.yaml").read_text())


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The study with empty results, which Snakemake has recorded as finished; and all its jobs."""
    study = with_every_stage(n_states="auto", tau="auto", taus=[4, 8])
    project = Project.create(tmp_path_factory.mktemp("recorded"), study)
    everything = project.plan()
    for file in (project.folder / file for files in everything.values() for file in files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    project.run("--touch", "--forceall", "--cores", "1")
    return project, everything


def plan_after(edit, recorded, tmp_path):
    project = recorded[0].copy(tmp_path / "project")
    project.edit(f"src/statewise/{edit}")
    return project.plan()


def test_a_style_redraws_every_figure_and_nothing_else(recorded, tmp_path):
    drawn = recorded[1].writing("figures", "report.html")
    assert plan_after("plots/style.py", recorded, tmp_path).keys() == drawn


def test_a_plot_redraws_only_the_figures_that_use_it(recorded, tmp_path):
    plan = plan_after("plots/spikes/panels.py", recorded, tmp_path)
    assert plan.keys() == {"spike_figures", "write_report"}


def test_the_reports_template_reruns_only_the_report(recorded, tmp_path):
    assert plan_after("report/page.html", recorded, tmp_path).keys() == {"write_report"}


def test_the_recursion_reruns_every_fit_but_reads_no_data_again(recorded, tmp_path):
    plan = plan_after("hmm/recursion.py", recorded, tmp_path)
    fits = recorded[1].writing("pooled", "subjects", "synthetic", "spikes")
    fits -= {"spike_design", "spike_check_figures"}
    assert fits < plan.keys()
    assert "read_trials" not in plan


def test_no_input_is_ancient():
    """While the maker of such an input is due, Snakemake overlooks all changes downstream of it."""
    assert not [file for file in ROOT.glob("workflow/rules/*") if "ancient(" in file.read_text()]


def test_every_import_of_the_library_is_one_that_reruns_follow():
    for file in [*ROOT.glob("workflow/scripts/*.py"), *ROOT.glob("src/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                assert not any(name.name.startswith("statewise") for name in node.names), file
            elif isinstance(node, ast.ImportFrom) and str(node.module).startswith("statewise"):
                module = ROOT.joinpath("src", *node.module.split("."))
                for name in node.names:
                    homes = (module, module / name.name)
                    assert any(home.with_suffix(".py").is_file() for home in homes), file


def test_every_job_asks_the_cluster_for_more_with_more_data(recorded, tmp_path):
    project = recorded[0].copy(tmp_path / "project")

    def requests():
        jobs = project.dry_run("--forceall", "--profile", "workflow/profiles/slurm")
        pattern = r"\b(?:mem_mb|runtime)=(\d+)"
        return {rule: [*map(int, re.findall(pattern, job["resources"]))] for rule, job in jobs}

    small = requests()
    assert {rule: len(asked) for rule, asked in small.items()} == {
        job.split()[0]: 2 for job in recorded[1]
    }
    for file in project.results.rglob("*.nc"):
        os.truncate(file, 200_000_000)  # sparse, so it takes no space
    large = requests()
    for rule in ("build_design", "fit_pooled", "fit_subjects", "spike_fit", "write_report"):
        assert all(more > less for more, less in zip(large[rule], small[rule], strict=True)), rule


def test_the_cluster_profile_names_real_rules_and_fixes_all_threads(recorded):
    text = "\n".join(file.read_text() for file in ROOT.glob("workflow/rules/*.smk"))
    rules = dict(re.findall(r"rule (?:\w+ as )?(\w+)(?: with)?:\n((?: +.*\n)+)", text))
    named = {*SLURM["set-resources"], *SLURM["set-threads"], *SLURM["groups"]}
    assert named <= {*rules, *(job.split()[0] for job in recorded[1])}
    # Left to itself, a job would take its threads from the size of the node that it lands on.
    assert {name for name, body in rules.items() if "threads:" in body} <= {*SLURM["set-threads"]}


def test_the_command_uses_the_default_profile(tmp_path):
    done = subprocess.run(snakemake_command(["--list-rules"]), cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
    assert f"profile {ROOT}/workflow/profiles/default" in done.stderr.decode()


def test_the_conda_environment_is_rebuilt_with_the_pins():
    checksum = subprocess.check_output(
        ["cksum"], input=(ROOT / "envs/requirements.txt").read_bytes()
    )
    assert f"# Pins: {checksum.decode()}" in (ROOT / "envs/statewise.yaml").read_text(), "make pin"
