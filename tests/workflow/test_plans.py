"""Dry runs of a study that uses every stage: after an edit to the code, and for a cluster."""

import os
import re
import subprocess

import pytest
import yaml

from tests.workflow.studies import ROOT, Project, snakemake_command, with_every_stage

STUDY = with_every_stage(n_states="auto", tau="auto", taus=[4, 8], jobs=2)
SLURM = yaml.safe_load((ROOT / "workflow/profiles/slurm/config.yaml").read_text())


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The study with empty results, which Snakemake has recorded as finished; and all its jobs."""
    project = Project.create(tmp_path_factory.mktemp("recorded"), STUDY)
    everything = project.plan()
    for file in (project.folder / file for files in everything.values() for file in files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    project.run("--touch", "--forceall", "--cores", "1")
    return project, everything


def plan_after(recorded, tmp_path, *edited, **how):
    project = recorded[0].copy(tmp_path / "project")
    project.edit(*edited, **how)
    return project.plan()


def rules(jobs):
    return {job.split()[0] for job in jobs}


def test_comments_and_docstrings_rerun_nothing(recorded, tmp_path):
    assert plan_after(recorded, tmp_path, "**/*.py", adding='# Why.\n"""What, and\nhow."""') == {}


def test_the_code_of_every_figure_reruns_only_the_drawing(recorded, tmp_path):
    edited = "plots/style.py", "analyses/**/figure.py", "analyses/choice/behaviour/figures/*.py"
    drawn = recorded[1].writing("figures", "report.html")
    assert plan_after(recorded, tmp_path, *edited).keys() == drawn


@pytest.mark.parametrize(
    ("edited", "due"),
    [
        ("report/page.html", set()),
        ("analyses/spikes/states/figure.py", {"spike_figures"}),
        (
            "analyses/spikes/states/settings.py",
            {"spike_check_figures", "spike_summaries", "spike_figures", "write_findings"},
        ),
        (
            "analyses/choice/recovery/summary.py",
            {"summarise_recovery", "question_figures", "record_fits", "write_findings"},
        ),
    ],
)
def test_an_edit_to_a_question_or_the_page_reruns_no_fit(recorded, tmp_path, edited, due):
    unused = "analyses/questions.py", "pipeline/*study.py", "__init__.py"  # by any job
    assert plan_after(recorded, tmp_path, edited, *unused).keys() == due | {"write_report"}


@pytest.mark.parametrize("model", ["choice", "spikes"])
def test_one_models_code_reruns_its_fits_and_nothing_of_the_other(recorded, tmp_path, model):
    due = rules(plan_after(recorded, tmp_path, f"{model}/**/*.py"))
    of_spikes = {rule for rule in rules(recorded[1]) if rule.startswith("spike_")}
    if model == "spikes":
        assert due == of_spikes | {"write_findings", "write_report"}
    else:
        assert due >= {"fit_pooled", "fit_subjects", "fit_synthetic", "check_states"}
        assert not due & of_spikes


def test_the_figures_settings_rerun_no_fit(recorded, tmp_path):
    project = recorded[0].copy(tmp_path / "project")
    project.configure(STUDY | {"spikes": STUDY["spikes"] | {"figures": {"group_by": "side"}}})
    due = {"spike_check_figures", "spike_summaries", "spike_figures"}
    assert project.plan().keys() == due | {"write_findings", "write_report"}


def test_a_new_spike_state_count_reruns_no_other_count(recorded, tmp_path):
    project = recorded[0].copy(tmp_path / "project")
    project.configure(STUDY | {"spikes": STUDY["spikes"] | {"compare_states": [5]}})
    due = {"spike_fit 5", "spike_folds 5 1 1", "spike_verdict", "spike_summaries", "spike_figures"}
    assert project.plan().keys() == due | {"write_findings", "write_report"}


@pytest.mark.parametrize(
    ("trials", "jobs", "expected"), [(6, "auto", 1), (6, 2, 2), (6000, "auto", 5), (6000, 1, 1)]
)
def test_the_spikes_folds_are_split_by_the_size_of_the_data(tmp_path, trials, jobs, expected):
    spikes = {"source": {"simulate": {"trials": trials}}, "jobs": jobs}
    project = Project.create(tmp_path, {"name": "tiny", "spikes": spikes})
    assert [rule for rule, _ in project.dry_run()].count("spike_folds") == expected


def test_names_colours_the_example_and_formats_rerun_only_what_shows_them(recorded, tmp_path):
    project = recorded[0].copy(tmp_path / "project")
    looks = {
        "state_names": {"Engaged": "On task {1}"},
        "state_colours": {"Engaged": "teal"},
        "spike_state_names": {1: "Quiet"},
        "spike_state_colours": {2: "#112233"},
        "level_colours": {"wild": "grey"},
        "labels": {"stimulus": "Tone", "cue": "Light"},
        "example_subject": 2,
        "formats": ["svg"],
    }
    project.configure(STUDY | {"figures": looks})
    shown = recorded[1].writing("figures", "report.html", "tables", "trials.csv", "spike_bins.csv")
    assert rules(shown) >= {"draw_choice_models", "spike_figures", "export_trials"}
    added = {"check_data_names", "check_state_names", "summarise_example", "record_fits"}
    assert project.plan().keys() == shown | added


def test_the_recursion_reruns_every_fit_but_reads_no_data_again(recorded, tmp_path):
    plan = plan_after(recorded, tmp_path, "hmm/recursion.py")
    fits = recorded[1].writing("pooled", "subjects", "synthetic", "spikes")
    fits -= {"spike_design", "spike_check_figures"}
    assert fits < plan.keys()
    assert "read_trials" not in plan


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
    project, everything = recorded
    named = {*SLURM["set-resources"], *SLURM["set-threads"], *SLURM["groups"]}
    of_many = {"recording_fits", "recording_figures", "check_recordings"}
    assert named - rules(everything) == {"simulate_trials", *of_many}  # this study reads its own
    # Left to itself, a job would take its threads from the size of the node that it lands on.
    jobs = project.dry_run("--forceall", "--cores", "64")
    assert {rule for rule, job in jobs if "threads" in job} == {*SLURM["set-threads"]}


def test_the_command_uses_the_default_profile(tmp_path):
    done = subprocess.run(snakemake_command(["--list-rules"]), cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
    assert f"profile {ROOT}/workflow/profiles/default" in done.stderr.decode()


def test_the_conda_environment_is_rebuilt_with_the_pins():
    checksum = subprocess.check_output(
        ["cksum"], input=(ROOT / "envs/requirements.txt").read_bytes()
    )
    assert f"# Pins: {checksum.decode()}" in (ROOT / "envs/statewise.yaml").read_text(), "make pin"
