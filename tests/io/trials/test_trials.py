"""From tables to `Trials`: roles, keys, filters and the store."""

from dataclasses import fields
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from statewise import read_trials
from statewise.errors import InputError
from statewise.io.trials.settings import TableSettings
from statewise.io.trials.store import load_trials, save_trials

nan = np.nan
TEXT = """\
subject,session,block,trial,x,choice,side,correct,ms,line
m10,1,1,1,-1,L,L,1,500,wt
m10,1,1,2,2,l ,R,0,250,wt
m2,2,1,1,0,R,R,1,,ko
m2,1,1,7,3,miss,R,,100,ko
m2,1,2,1,-4,R,L,0,200,ko
"""
BASE = {"choices": {"left": "L", "right": "R"}, "no_response": "miss"}
ORDER = [3, 4, 2, 0, 1]  # m2 before m10, and session 1 before session 2


@pytest.fixture
def read(tmp_path):
    def read(text=TEXT, **settings):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_trials(tmp_path / "t.csv", BASE | settings)

    return read


def assert_same(one, other):
    for field in fields(one):
        a, b = getattr(one, field.name), getattr(other, field.name)
        if isinstance(a, pd.DataFrame):
            pd.testing.assert_frame_equal(a, b, check_dtype=not a.empty, check_index_type=False)
        else:
            np.testing.assert_equal(a, b)


def test_the_least_that_a_table_needs(read):
    trials = read()
    assert trials.sessions.to_numpy().tolist() == [
        ["m2", "1", "", 2],
        ["m2", "2", "", 1],
        ["m10", "1", "", 2],
    ]
    assert trials.table.index.tolist() == ORDER
    assert trials.choices == ("left", "right")
    assert_array_equal(trials.choice, [nan, 1, 1, 0, 0])
    assert trials.answer is trials.outcome is trials.block is trials.response_time is None
    assert trials.locate(1).endswith("t.csv, row 6")


def test_every_role(read):
    trials = read(
        answer="SIDE",
        outcome="correct",
        block={"column": "block", "values": {"right": 2}, "neither": 1},
        response_time={"column": "ms", "unit": "ms"},
        group="line",
    )
    assert_array_equal(trials.answer, [1, 0, 1, 0, 1])
    assert_array_equal(trials.outcome, [-1, -1, 1, 1, -1])
    assert_array_equal(trials.block, [nan, 1, nan, nan, nan])
    assert_array_equal(trials.response_time, [0.1, 0.2, nan, 0.5, 0.25])
    assert trials.sessions["group"].tolist() == ["ko", "ko", "wt"]
    assert trials.role_columns == {
        "choice": ["choice"],
        "outcome": ["correct"],
        "response_time": ["ms"],
    }


def test_any_two_of_choice_answer_and_outcome_give_the_third(read):
    assert_array_equal(read(outcome="correct", one_correct=True).answer, [nan, 0, 1, 0, 1])
    assert_array_equal(read(answer="side").outcome, [-1, -1, 1, 1, -1])
    assert_array_equal(read(choice=None, answer="side", outcome="correct").choice, read().choice)


def test_a_derived_choice_takes_its_no_response_code_from_the_outcome(read):
    text = TEXT.replace("miss,R,,", "miss,R,-1,")
    for outcome in ("correct", {"column": "correct", "above": 0}):
        trials = read(text, choice=None, answer="side", outcome=outcome, no_response=-1)
        assert_array_equal(trials.choice, [nan, 1, 1, 0, 0])


def test_answer_by_sign_and_time_since_onset(read):
    assert_array_equal(read(answer={"column": "x", "positive": "right"}).answer, [1, 0, nan, 0, 1])
    assert_array_equal(
        read(answer={"column": "x", "positive": "right"}).outcome, [-1, -1, nan, 1, -1]
    )
    shifted = read(answer={"column": "x", "positive": "left", "zero": 2})
    assert_array_equal(shifted.answer, [0, 1, 1, 1, nan])
    clocked = read(response_time={"column": "ms", "since": "trial"})
    assert_array_equal(clocked.response_time, [93, 199, nan, 499, 248])


@pytest.mark.parametrize(
    ("cells", "choices"),
    [
        (["-1", "+1", "1.0"], [-1, 1]),
        (["False", "TRUE", "true"], [0, 1]),
        (["0", "1", "1"], {"a": False, "b": True}),
        (["no", "Yes", "yes"], {"a": False, "b": True}),
        (["Left", "RIGHT", "r"], {"a": "left", "b": ["right", "R"]}),
        (["NA", "None", "None"], ["NA", "None"]),
    ],
)
def test_codes_match_however_they_are_written(read, cells, choices):
    text = "subject,session,choice\n" + "".join(f"a,1,{cell}\n" for cell in cells)
    assert read(text, choices=choices).choice.tolist() == [0, 1, 1]


def test_three_choices(read):
    trials = read(choices=["R", "miss", "L"], no_response=[], outcome={"column": "x", "above": 0})
    assert trials.choice.tolist() == [1, 0, 0, 2, 2]
    assert trials.outcome.tolist() == [1, -1, -1, -1, 1]
    assert trials.answer is None


def test_keys_of_several_columns_and_none(read):
    assert read(session=["session", "block"]).sessions["session"].tolist()[:2] == ["1 / 1", "1 / 2"]
    assert read(order="trial").table.index.tolist() == [4, 3, 2, 0, 1]
    assert read(order=["block", "trial"]).table.index.tolist() == ORDER
    assert read(subject=None, session=None).sessions.to_numpy().tolist() == [["all", "all", "", 5]]


def test_sessions_sort_by_number_or_date_and_otherwise_keep_their_order(read):
    for labels, expected in (
        (["10", "9"], ["9", "10"]),
        (["2024-02-01", "2024-01-15"], ["2024-01-15", "2024-02-01"]),
        (["pre", "post"], ["pre", "post"]),
    ):
        text = "subject,session,choice\n" + "".join(f"a,{label},L\n" for label in labels)
        assert read(text).sessions["session"].tolist() == expected


@given(st.permutations(range(5)))
def test_with_an_order_key_the_rows_may_stand_in_any_order(permutation):
    frame = pd.read_csv(StringIO(TEXT)).iloc[permutation]
    trials = read_trials(frame, BASE | {"order": ["block", "trial"]})
    assert trials.table["x"].tolist() == [3, -4, 0, -1, 2]
    assert frame["x"].iloc[trials.table.index].tolist() == [3, -4, 0, -1, 2]


@pytest.mark.parametrize(
    ("settings", "kept", "dropped"),
    [
        ({"keep": {"line": "KO"}}, [3, 4, 2], [["m10", "1", 2, "line is not KO"]]),
        ({"keep": {"x": {"min": -1}}}, [3, 2, 0, 1], [["m2", "1", 1, "x is not at least -1"]]),
        ({"drop": {"ms": None}}, [3, 4, 0, 1], [["m2", "2", 1, "ms is empty"]]),
        ({"subjects": "m2"}, [3, 4, 2], [["m10", "1", 2, "not among the named subjects"]]),
        (
            {"max_no_response": 0},
            [2, 0, 1],
            [["m2", "1", 2, "more than 0 trials without a response"]],
        ),
        (
            {"min_sessions": 2},
            [3, 4, 2],
            [["m10", "1", 2, "the subject has fewer than 2 usable sessions"]],
        ),
        (
            {"max_sessions": 1, "drop": {"trial": 7, "block": 2}},
            [2, 0, 1],
            [["m2", "1", 1, "trial is 7"], ["m2", "1", 1, "block is 2"]],
        ),
    ],
)
def test_what_is_dropped_is_recorded(read, settings, kept, dropped):
    trials = read(**settings)
    assert trials.table.index.tolist() == kept
    assert trials.excluded.to_numpy().tolist() == dropped


def test_a_subject_that_never_responds_is_dropped(read):
    trials = read(TEXT + "m3,1,1,1,5,miss,R,,,ko\nm2,3,1,1,6,miss,R,,,ko\n")
    assert trials.sessions["subject"].tolist() == ["m2", "m2", "m2", "m10"]
    assert trials.excluded.to_numpy().tolist() == [["m3", "1", 1, "the subject never responds"]]


def test_rows_that_a_filter_drops_are_not_checked(read):
    trials = read(
        TEXT + ",,0,,text,?,,,,\n", drop={"block": 0}, answer={"column": "x", "positive": "right"}
    )
    assert trials.table.index.tolist() == ORDER


@pytest.mark.parametrize(
    ("edit", "settings", "message"),
    [
        (None, {"no_response": []}, r"t.csv, row 5: column 'choice' holds 'miss', which is not"),
        (None, {"no_response": "L"}, "both `choices.left` and `no_response`"),
        (None, {"choices": {}}, "Set `choices`.*It holds: 'L', 'R', 'l', 'miss'"),
        (None, {"choices": [True, False]}, "add quotes"),
        (None, {"choice": "chioce"}, "t.csv has no column 'chioce'. Did you mean 'choice'"),
        (None, {"oder": "trial"}, "unknown key 'oder'. Did you mean 'order'"),
        (None, {"order": "block"}, r"row 2 and .*row 3 \(subject m10, session 1, block 1\)"),
        (None, {"order": "side"}, "row 2.*An `order` column holds numbers"),
        (None, {"order": "ms"}, "row 4: the `order` column 'ms' is empty"),
        (None, {"group": "side"}, "row 6: the `group` column 'side' changes"),
        (None, {"drop": {"line": "kko"}}, "never holds. Did you mean 'ko'"),
        (None, {"subjects": ["m3"]}, "names 'm3', which the data lack"),
        (None, {"min_sessions": 3}, "No trials are left. Dropped: 5 because the subject has fewer"),
        (None, {"answer": {"column": "x", "positive": "rihgt"}}, "Did you mean 'right'"),
        (None, {"outcome": "block"}, "row 6: column 'block' holds '2'"),
        (None, {"keep": {"choice": "miss"}}, "No trial has a response"),
        (None, {"choice": None}, "needs `answer`, `outcome`"),
        (("R,L,0", "R,L,"), {"outcome": "correct"}, "row 6: there is a choice, but"),
        (("m2,2", "M2,2"), {}, "row 5: column 'subject' holds 'm2', and other rows 'M2'"),
        (("m2,2", "m2,"), {}, "row 4: column 'session' is empty"),
    ],
)
def test_bad_input_is_named(read, edit, settings, message):
    with pytest.raises(InputError, match=message):
        read(TEXT.replace(*edit) if edit else TEXT, **settings)


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def test_a_file_a_session_in_mixed_dialects(tmp_path):
    write(
        tmp_path,
        {
            "007/day_10.csv": "Title\nX;Choice\n0,5;L\n\n1,5;R\n",
            "007/day_2.csv": "choice,x\nR,2\n",
            "NA/day_1.tsv": "choice\tx\textra\nL\t3\tyes\n",
        },
    )
    trials = read_trials(tmp_path, BASE | {"file_names": "<subject>/day_<session>"})
    names = trials.sessions[["subject", "session"]].to_numpy().tolist()
    assert names == [["007", "2"], ["007", "10"], ["NA", "1"]]
    assert trials.table["x"].tolist() == [2, 0.5, 1.5, 3]
    assert trials.locate(2).endswith("day_10.csv, row 5")


@pytest.mark.parametrize(
    ("second", "settings", "message"),
    [
        ("subject,session,choice\na,1,R\n", {}, "same session but in different files"),
        ("subject,session,side\nb,1,R\n", {}, "b_2_x.csv has no column 'choice'"),
        ("choice\nR\n", {"file_names": "<rat>_<day>"}, r"reads .*b_2_x.csv as \('b', '2_x'\) or"),
        ("choice\nR\n", {"file_names": "<rat>-<day>"}, "a_1.csv does not fit"),
        ("choice\nR\n", {"file_names": "<subject>"}, "has a column 'subject'"),
    ],
)
def test_files_that_do_not_agree(tmp_path, second, settings, message):
    write(tmp_path, {"a_1.csv": "subject,session,choice\na,1,L\n", "b_2_x.csv": second})
    with pytest.raises(InputError, match=message):
        read_trials(tmp_path, BASE | settings)


def test_a_data_frame_is_left_as_it_was():
    frame = pd.read_csv(StringIO(TEXT)).set_axis(list("abcde"))
    before = frame.copy()
    assert read_trials(frame, BASE).locate(0) == "the table, row 3"
    pd.testing.assert_frame_equal(frame, before)


def test_settings_survive_being_passed_to_a_job():
    for given_settings in ({"format": "ibl"}, BASE | {"keep": {"x": {"max": 1}}, "answer": "side"}):
        settings = TableSettings.parse(given_settings)
        assert TableSettings.parse(settings.plain()) == settings


@pytest.mark.parametrize(
    "settings", [{}, {"outcome": "correct", "response_time": "ms", "drop": {"x": 0}}]
)
def test_the_store_keeps_everything(read, tmp_path, settings):
    lines = TEXT.replace("m10", "=a/b <é>").splitlines()
    extra = ["a/b é,flag,blank", "x,true,", ",false,", "=1,true,", "y,true,", "y,false,"]
    trials = read("\n".join(f"{a},{b}" for a, b in zip(lines, extra, strict=True)), **settings)
    save_trials(trials, tmp_path / "trials.nc")
    assert_same(trials, load_trials(tmp_path / "trials.nc"))
    bare = load_trials(tmp_path / "trials.nc", table=False)
    assert bare.table.shape == (len(trials.table), 0)
    assert bare.locate(1) == trials.locate(1)
