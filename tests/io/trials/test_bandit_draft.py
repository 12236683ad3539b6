"""`statewise init` on a task with no stimulus, and the worked example."""

from pathlib import Path

import pytest
import yaml

from benchmarks.foragers import foragers
from statewise import InputError, build_design, read_trials
from statewise.io.trials.draft.study import draft_choice_study
from statewise.io.undecided import undecided
from statewise.pipeline.study import Study

EXAMPLE = Path(__file__).parents[3] / "config/examples/bandit.yaml"
TABLE = foragers([0.3], [0.2], sessions=2, trials=60)
BARE = TABLE.drop(columns=["p_L", "p_R"])
BEST = (TABLE["p_R"] > TABLE["p_L"]).map({False: "L", True: "R"})


def drafted(table, tmp_path, **options):
    table.to_csv(tmp_path / "trials.csv", index=False)
    return yaml.safe_load(draft_choice_study([str(tmp_path / "trials.csv")], **options)[0])


def design_of(config):
    study = Study.parse({"name": "s"} | config)
    trials = read_trials(study.trials, study.choice.table)
    return build_design(trials, study.choice.only_inputs(), tau=4)


@pytest.mark.parametrize(
    ("table", "key"),
    [
        (TABLE, "reward_probabilities"),
        (BARE.assign(leftRewardProb=TABLE["p_L"], rightRewardProb=0.5), "reward_probabilities"),
        (BARE.assign(best_side=BEST), "block"),
        (BARE.assign(block=TABLE.index // 50), "outcome"),
    ],
)
def test_a_clear_bandit_needs_no_edit(table, key, tmp_path):
    config = drafted(table, tmp_path)
    assert key in config["choice"]["table"]
    assert list(design_of(config).recipe.rates) == [
        "value.learning_rate",
        "value.forgetting_rate",
        "recent_choices.span",
    ]


@pytest.mark.parametrize("column", ["tone", "trial_type"])
def test_a_column_that_could_be_a_stimulus_is_left_to_the_user(column, tmp_path):
    table = BARE.assign(**{column: TABLE.index % 3})
    assert list(undecided(drafted(table, tmp_path))) == ["choice.covariates.stimulus.column"]
    assert design_of(drafted(table, tmp_path, no_stimulus=True)).is_bandit


@pytest.mark.parametrize("cell", ["#DIV/0!", "inf", 250])
def test_a_bad_probability_is_named(cell, tmp_path):
    table = TABLE.astype({"p_L": object})
    table.loc[5, "p_L"] = cell
    with pytest.raises(InputError, match=r"row 7.*'p_L'"):
        design_of(drafted(table, tmp_path))


def test_the_user_says_which_probability_goes_with_which_code(tmp_path):
    config = drafted(foragers([0.3], [0.2], choices="123", sessions=2, trials=60), tmp_path)
    table = config["choice"]["table"]
    assert list(undecided(table)) == ["choices", "no_response", "reward_probabilities"]
    chances = {n: f"p_{n}" for n in (1, 2, 3)}
    table |= {"choices": [1, 2, 3], "no_response": [], "reward_probabilities": chances}
    assert design_of(config).recipe.names("X")[:2] == ["value[2]", "value[3]"]


def test_the_example_is_the_draft_and_builds_its_design(shared):
    file = str(shared / "data/bandit/mice.parquet")
    example = yaml.safe_load(EXAMPLE.read_bytes())
    assert example["choice"] == yaml.safe_load(draft_choice_study([file])[0])["choice"]
    design = design_of(example | {"trials": file})
    assert (len(design.subjects), len(design.data.y), design.baited) == (16, 189_199, True)
    assert design.recipe.rates["value.learning_rate"] == pytest.approx(0.22, abs=0.01)
