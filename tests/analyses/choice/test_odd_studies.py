"""Every question, from fits to stored summary to figure, on studies that lack something."""

import subprocess
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
import yaml

import statewise as sw
from statewise.plots.section import Section
from statewise.plots.sheet import draw_sheet, write_sheet
from statewise.store import load_dataset, save_dataset
from statewise.validation.convergence import stages_in
from tests.analyses.choice.cohorts import (
    DRIVEN,
    FIXED,
    TWO_STATES,
    findings,
    played,
    pooled,
    subjects,
    task,
)
from tests.workflow.studies import snakemake_command


def answers(trials, inputs, n_states):
    design = sw.build_design(trials, inputs)
    plain = design.without_inputs()
    fitted = design if n_states > 1 else plain  # as in a study, where one state has no inputs
    fits = pooled(fitted, n_states)
    own = subjects(fitted, fits)
    return {
        "checks": sw.check_states(design, fits, [pooled(plain, 1)], block=trials.block),
        "groups": sw.compare_groups(design, fits, own),
        "pairwise": sw.compare_pairwise(design, fits),
        "response_time": sw.compare_response_time(trials, inputs, fits),
        "recovery": sw.summarise_recovery(sw.fit_synthetic(design, fits, own, n_starts=1)),
    }


def with_everything(trials):
    n = len(trials.choice)
    return replace(
        trials,
        answer=(trials.table["stimulus"].to_numpy() > 0) * 1.0,
        block=np.arange(n) // 30 % 2 * 1.0,
        response_time=np.random.default_rng(0).lognormal(size=n),
    )


def three_choices():
    truth = {"weights": [[[4, 0], [-4, 0]], [[0, 2], [0, 0]]], "baseline": 3 * np.eye(2)}
    groups = ["_a", "_a", "$b$", "$b$", "alone", ""]
    trials = played(task([3, 1, 2, 2, 1, 2], groups=groups, n_choices=3), FIXED, truth)
    return with_everything(trials), DRIVEN, 2


def one_bare_subject():
    return played(task([4]), FIXED, TWO_STATES), FIXED, 2


def one_state_and_one_session_each():
    trials = played(task([1] * 4, groups=list("aabb")), FIXED, TWO_STATES)
    return with_everything(trials), DRIVEN, 1


def no_stimulus():
    trials = with_everything(played(task([2, 2], groups=list("ab")), FIXED, TWO_STATES))
    return replace(trials, response_time=trials.choice * 0), {"choice_inputs": ["bias"]}, 2


NOTES = {
    three_choices: {"groups": ["one subject has no interval and no test: alone", "1 of 6"]},
    one_bare_subject: {
        "checks": ["runs of errors", "adaptation is left out", "wholly or partly: stimulus."],
        "groups": ["fewer than two groups"],
        "pairwise": ["no input-driven transitions"],
        "response_time": ["no positive response times"],
        "recovery": ["no gain is measured", "One subject", "wholly or partly: stimulus."],
    },
    one_state_and_one_session_each: {
        "groups": ["only its weights"],
        "pairwise": ["no input-driven transitions"],
        "response_time": ["With one state"],
        "recovery": ["no states to recover"],
    },
    no_stimulus: {"checks": ["no psychometric"], "response_time": ["no positive response times"]},
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("study", NOTES)
def test_what_the_data_lack_is_left_out_and_explained(study, tmp_path):
    for name, summary in answers(*study()).items():
        save_dataset(summary, tmp_path / f"{name}.nc")
        stored = load_dataset(tmp_path / f"{name}.nc")
        assert all(np.isfinite(finding.value) for finding in findings(stored).values())
        sheet = import_module(f"statewise.analyses.choice.{name}.figure").sheet(stored)
        if study is three_choices:  # rendering is the slow part, so one study does it
            files = [tmp_path / f"{name}.{kind}" for kind in ("png", "pdf", "json")]
            write_sheet(sheet, *files, simulated=True)
            section = Section.load(files[-1])
            n_stages = {"groups": 0, "recovery": 4}.get(name, 1)
            assert [stage.fits >= 3 for stage in stages_in(stored)] == [True] * n_stages
            assert section.figure == name
            assert section.caption
        else:
            _, section = draw_sheet(sheet)
        for words in NOTES[study].get(name, []):
            assert words in " ".join(section.notes)


@pytest.mark.parametrize(
    ("switch", "n_synthetic"), [({"n_states": "auto"}, 2), ({"n_states": 1}, 1)]
)
def test_the_switches_bring_in_their_rules(switch, n_synthetic, tmp_path):
    choice = {"table": {"choices": [0, 1], "group": "lab"}} | DRIVEN | switch
    choice |= {"recovery": True, "pairwise": True, "response_time": True}
    (tmp_path / "trials.csv").write_text("subject,session,choice,lab\na,1,0,x\n")
    study = {"name": "s", "trials": "trials.csv", "choice": choice}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    command = snakemake_command([str(tmp_path / "study.yaml"), "-c1", "-n"])
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert done.returncode == 0, output
    assert output.count("rule fit_synthetic:") == n_synthetic
    for name in NOTES[one_bare_subject]:
        assert f"results/s/sections/{name}.json" in output.partition("rule write_report:")[2]
