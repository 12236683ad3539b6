"""`statewise init` on trial tables: what it assumes, and what it leaves to the user."""

import pandas as pd
import pytest
import yaml

from statewise import read_trials
from statewise.choice.covariates.build import build_design
from statewise.io.trials.draft.study import draft_choice_study
from statewise.io.undecided import undecided
from statewise.pipeline.study import Study
from tests.io.alyx import subject_table

COLUMNS = {
    "Rat": ["a", "a", "a", "b"],
    "Session ID": [1, 1, 1, 1],
    "trial": [1, 2, 4, 1],
    "stim": [-1.0, 0.5, 2.0, 0.0],
    "choice": ["Left", "right", "left", "right"],
    "correct": [True, True, False, True],
    "RT": [300, 500, 400, 350],
}


def draft(tmp_path, **changes):
    columns = {name: cells for name, cells in (COLUMNS | changes).items() if cells is not None}
    pd.DataFrame(columns).to_csv(tmp_path / "my: data #1.csv", index=False)
    text, assumptions = draft_choice_study([str(tmp_path / "my: data #1.csv")])
    return yaml.safe_load(text), " ".join(assumptions)


def design_of(config):
    study = Study.parse(config | {"name": "s"})
    trials = read_trials(study.trials, study.choice.table)
    return trials, build_design(trials, study.choice.only_inputs(), tau=4)


def test_a_table_in_plain_words_needs_no_edit(tmp_path):
    config, assumptions = draft(tmp_path)
    trials, design = design_of(config)
    assert trials.choice.tolist() == [0, 1, 0, 1]
    assert trials.outcome.tolist() == [1, 1, -1, 1]
    assert trials.response_time.tolist() == [0.3, 0.5, 0.4, 0.35]
    assert design.data.X[:, 2].tolist() == [0, -1, 1, 0]  # across the gap, not across sessions
    for told in ("'Rat' names the subject", "favours 'right'", "in ms", "across gaps"):
        assert told in assumptions


@pytest.mark.parametrize(
    ("changes", "keys"),
    [
        ({"choice": [1, -1, 1, -1]}, ["table.choices"]),
        ({"choice": [1, -1, 0, -1]}, ["table.choices", "table.no_response"]),
        ({"choice": ["left", "right", "#\n: x", "left"]}, ["table.choices", "table.no_response"]),
        ({"correct": None}, ["table.answer.positive"]),
        (
            {"correct": None, "choice": [0, 1, 0, 1], "side": [0, 1, 1, 0]},
            ["table.choices", "table.answer.values"],
        ),
        ({"correct": [1, 2, 1, 2]}, ["table.outcome.rewarded", "table.outcome.unrewarded"]),
        ({"choice": None, "side": ["L", "R", "R", "L"]}, []),
        ({"choice": None}, ["table.choice", "table.choices", "table.no_response"]),
        ({"Rat": None}, ["table.subject", "table.order"]),
        ({"stim": [1, 2, 3, 4]}, ["covariates.stimulus.column"]),
        ({"stim": [-1, None, 3, 4]}, ["covariates.stimulus.missing"]),
        ({"stim": ["high", "low", "low", "high"]}, []),
    ],
)
def test_signs_and_codes_are_left_to_the_user(tmp_path, changes, keys):
    config, _ = draft(tmp_path, **changes)
    assert list(undecided(config["choice"])) == keys
    if not keys:
        assert len(design_of(config)[1].data.y) == 4


HABITS = ["previous_choice", "win_stay", "recent_choices", "recent_wins"]


@pytest.mark.parametrize(
    ("changes", "inputs"),
    [
        ({}, ["saturation", *HABITS]),
        ({"stim": [-1, 1, 1, -1]}, HABITS),
        ({"stim": ["high", "low", "low", "mid"]}, HABITS),
        ({"stim": ["a", "b"] * 2, "correct": None}, ["previous_choice", "recent_choices"]),
        (
            {"choice": list("abca")},
            ["saturation", "previous_choice", "previous_reward", *HABITS[1:]],
        ),
    ],
)
def test_the_model_has_the_habits_that_the_table_allows(tmp_path, changes, inputs):
    config, _ = draft(tmp_path, **changes)
    assert config["choice"]["choice_inputs"] == ["stimulus", *inputs, "bias"]
    if "choice" in changes:
        config["choice"]["table"] |= {"choices": list("abc"), "no_response": []}
    assert {name.partition("[")[0] for name in design_of(config)[1].recipe.names("X")} > {*inputs}


def test_rows_out_of_order_get_an_order_key(tmp_path):
    config, _ = draft(tmp_path, trial=[3, 1, 2, 1])
    assert design_of(config)[0].table["stim"].tolist() == [0.5, 2, -1, 0]


def test_names_that_only_the_files_can_give(tmp_path):
    for name in ("a_1", "b_1"):
        pd.DataFrame(COLUMNS).iloc[:3, 2:].to_csv(tmp_path / f"{name}.csv", index=False)
    config = yaml.safe_load(draft_choice_study([str(tmp_path / "*.csv")])[0])
    assert list(undecided(config)) == ["choice.table.file_names"]
    config["choice"]["table"]["file_names"] = "<subject>_<session>"
    assert design_of(config)[1].subjects == ["a", "b"]


def test_the_ibls_tables_are_recognised(tmp_path):
    subject_table().to_parquet(tmp_path / "M1.parquet")
    trials, design = design_of(yaml.safe_load(draft_choice_study([str(tmp_path)])[0]))
    assert trials.choices == ("left", "right")
    assert design.data.X[0, 0] < 0 < design.data.X[3, 0]
