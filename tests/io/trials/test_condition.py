"""Reading, storing and drafting `choice.table.condition`."""

import numpy as np
import pandas as pd
import pytest

from statewise import InputError, read_trials
from statewise.io.trials.store import load_trials, save_trials
from tests.io.trials.test_draft import draft

NAN = np.nan


def read(tmp_path, cells, condition="drug", separator=","):
    table = pd.DataFrame({"subject": "a", "session": 1, "choice": "L", "Drug": cells})
    table.to_csv(tmp_path / "t.csv", index=False, sep=separator)
    return read_trials(tmp_path / "t.csv", {"choices": ["L", "R"], "condition": condition})


@pytest.mark.parametrize(
    ("cells", "levels", "level"),
    [
        ([1, 0, None, 1.0], ("0", "1"), [1, 0, NAN, 1]),
        ([True, False], ("False", "True"), [1, 0]),
        (["MK-801", "Saline", "saline ", "NA"], ("Saline", "MK-801"), [1, 0, 0, NAN]),
        (["on", "off"], ("off", "on"), [1, 0]),
        (["10", "None", "3"], ("None", "3", "10"), [2, 0, 1]),
        (["0.5 mg", "0.25 mg", "vehicle"], ("vehicle", "0.25 mg", "0.5 mg"), [2, 1, 0]),
        (["2.5E+00", "5E-01"], ("5E-01", "2.5E+00"), [1, 0]),
        (["0,5", "0", "0,25"], ("0", "0,25", "0,5"), [2, 0, 1]),
    ],
)
def test_the_control_comes_first_and_the_levels_are_stored(tmp_path, cells, levels, level):
    save_trials(read(tmp_path, cells, separator=";"), tmp_path / "t.nc")
    condition = load_trials(tmp_path / "t.nc", table=False).condition
    assert condition[:2] == ("Drug", levels)
    np.testing.assert_array_equal(condition.level, level)


def test_levels_can_be_named_gathered_and_empty(tmp_path):
    settings = {"column": "Drug", "levels": {"control": None, "treated": [1, 2]}}
    condition = read(tmp_path, ["1", None, "2", "NA"], settings).condition
    assert condition.levels == ("control", "treated") and condition.level.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("cells", "condition", "message"),
    [
        ([1, None, 1], "drug", r"row 3.*control: null, treated: 1"),
        (["saline", None, None], "drug", "only one trial of a session"),
        (range(13), "drug", "has 13 values"),
        ([0, 1, 2], {"column": "drug", "levels": [0, 1]}, r"row 4.*'2', which is not listed"),
        ([0, 1], {"column": "drug", "levels": [0]}, "at least two"),
        ([0, 1], "Choice", "cannot both be"),
        ([0, 1], "dose", "dose"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, cells, condition, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, cells, condition)


@pytest.mark.parametrize(
    ("columns", "drafted"),
    [
        ({"Laser_on": [0, 1, 0, 1]}, "Laser_on"),
        ({"condition": [0, 1, 0, 1], "Drug": ["cno", "saline", "cno", "cno"]}, "Drug"),
        ({"treatment": ["a", "a", "a", "b"]}, None),  # it differs only between the rats
        ({"laser": [1, None, 1, None]}, None),
        ({"drugstore": [0, 1, 0, 1]}, None),
    ],
)
def test_init_drafts_a_treatment_that_changes_within_a_subject(tmp_path, columns, drafted):
    config, assumptions = draft(tmp_path, **columns)
    assert config["choice"]["table"].get("condition") == drafted
    assert ("as the control" in assumptions) == bool(drafted)
