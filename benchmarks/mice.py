"""The IBL's mice, as the shipped studies declare them."""

import yaml

from benchmarks.timing import DATA, ROOT
from statewise import build_design, read_trials
from statewise.choice.covariates.design import Design
from statewise.pipeline.choice_study import ChoiceStudy
from statewise.pipeline.study import Study

# The paper's inclusion rule, and the mice that it leaves out, on which nothing was tuned.
COHORTS = {"included": {}, "left out": {"min_sessions": 1, "max_sessions": 29}}


def choice_settings(study: str) -> ChoiceStudy:
    return Study.parse(yaml.safe_load((ROOT / f"config/{study}.yaml").read_bytes())).choice


def ibl_design(study: str, cohort: str) -> Design:
    choice = choice_settings(study)
    trials = read_trials(DATA / "data/ibl", choice.table.plain() | COHORTS[cohort])
    return build_design(trials, choice, tau=4)
