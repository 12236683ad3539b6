"""The docs' examples run, and their links and reference are current."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from docs.write_config import PAGE, config_reference
from statewise import build_design, load
from statewise.choice.example_mice import simulate_cohort
from statewise.choice.example_settings import CohortSettings
from statewise.pipeline.study import Study
from statewise.spikes.example_recording import simulate_recording

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("config/*.md")]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(CohortSettings(subjects=2, sessions=5, trials=400))


def test_the_python_examples_run(cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = cohort.table.assign(
        choice=cohort.table["choice"].map({1: "L", -1: "R"}),
        side=np.where(cohort.answer, "R", "L"),
        contrast=3
        * (cohort.table["contrastRight"].fillna(0) - cohort.table["contrastLeft"].fillna(0)),
    )
    table.to_csv("trials.csv", index=False)
    names = {}
    for example in examples("docs/library.md", "python"):
        exec(example, names)
    assert names["scores"]["preferred"] > 1
    assert list(names["by_subject"]) == ["simulated-1", "simulated-2"]
    assert names["model"].converged_
    drift = {"design": names["design"]}
    for example in examples("docs/drift.md", "python"):
        exec(example, drift)
    assert drift["model"].converged_
    exec(examples("docs/across-days.md", "python")[0], days := {"design": names["design"]})
    assert days["model"].converged_
    exec(examples("docs/verdict.md", "python")[0], drift)
    assert drift["contest"].sizes["subject"] == 2
    exec(examples("docs/questions.md", "python")[0], names)
    assert names["fits"].sizes["state"] == 3


def test_the_spike_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recording, _ = simulate_recording({"neurons": 5, "trials": 10, "trial_duration": 8}, 0)
    pd.DataFrame({"unit": recording.units, "time": recording.times}).to_csv(
        "spikes.csv", index=False
    )
    recording.trials.to_csv("trials.csv", index=False)
    names = {}
    exec(examples("docs/spikes.md", "python")[0], names)
    assert load("fit.nc").posterior(names["design"]).shape == (len(names["states"]), 3)
    exec(examples("docs/spike-verdict.md", "python")[0], names)
    assert load("latents.nc").paths(names["design"]).mean.shape == names["latents"].shape


def test_the_example_covariates_build(cohort):
    design = build_design(cohort, yaml.safe_load(examples("docs/choices.md", "yaml")[0]), tau=4)
    assert (design.data.X.shape[1], design.data.U.shape[1]) == (6, 3)


@pytest.mark.parametrize("file", sorted(ROOT.glob("config/*.yaml")), ids=lambda file: file.name)
def test_every_config_is_valid(file):
    assert Study.parse(yaml.safe_load(file.read_bytes())).name in (file.stem, "demo")


def test_the_config_reference_is_current():
    assert PAGE.read_text("utf-8") == config_reference(), "run: python -m docs.write_config"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
