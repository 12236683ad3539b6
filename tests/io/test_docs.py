"""The examples in the pages about users' tables."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from statewise import read_trials
from statewise.choice.covariates.build import build_design
from statewise.errors import InputError
from statewise.io.trials.rows import name_columns
from statewise.pipeline.cli import main
from statewise.pipeline.study import Study

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_tutorial(shared, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command, shown = blocks("tutorial.md", "console")[0].split("\n", 1)
    words = command.split()[2:]
    Path(words[1]).symlink_to(shared / "data/human" / words[1])
    assert main(words) == 0
    assert capsys.readouterr().out == shown

    config = yaml.safe_load(blocks("tutorial.md", "yaml")[0])
    drafted = yaml.safe_load(Path("study.yaml").read_text("utf-8"))
    drafted["choice"]["table"]["choices"] = {"minus": 0, "plus": 1}
    drafted["choice"]["table"]["answer"]["positive"] = "plus"
    assert config == drafted | {"description": config["description"]}

    study = Study.parse(config)
    trials = read_trials(study.trials, study.choice.table)
    assert (trials.sessions["subject"].nunique(), len(trials.choice)) == (32, 46_843)
    previous_choice = build_design(trials, study.choice.only_inputs(), tau=4).data.X[:, 2]
    no_gap = trials.table["trial"].diff() == 1
    np.testing.assert_array_equal(previous_choice[no_gap], trials.table["prevresp"][no_gap])
    with pytest.raises(InputError, match="subj_idx 1, session 3, block 1, trial 4"):
        read_trials(study.trials, config["choice"]["table"] | {"order": ["block", "trial"]})


def test_the_settings_in_your_data():
    settings = yaml.safe_load("".join(blocks("your-data.md", "yaml")))
    table = pd.DataFrame(
        {
            "rat": ["r1", "r1", "r1", "r1", "r2"],
            "run": [1, 1, 2, 2, 1],
            "trial": [2, 1, 1, 2, 1],
            "port": ["L", "r2", "miss", "R", "R"],
            "tone": [4, 16, 16, 4, 4],
            "correct": [1, 1, 0, 0, 0],
            "note": [None, None, None, "jam", None],
        }
    ).assign(date="2024-01-31", rt=250, genotype="wt", phase="test", level=2)
    trials = read_trials(table, settings)
    np.testing.assert_array_equal(trials.choice, [1, 0, np.nan])
    assert trials.answer.tolist() == [1, 0, 1]


def test_the_file_name_patterns_in_your_data():
    rows = re.findall(
        r"\| `(\S+\.[ct]sv)` \| `(\S+)` \|", (DOCS / "your-data.md").read_text("utf-8")
    )
    assert [name_columns(pattern, Path(file)) for file, pattern in rows] == [
        {"subject": "rat7"},
        {"subject": "rat7", "session": "2024-01-31"},
        {"subject": "07", "session": "2"},
    ]
