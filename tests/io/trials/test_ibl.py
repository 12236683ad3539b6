"""The IBL's tables, in each of their three forms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from statewise import read_trials
from statewise.errors import InputError
from tests.io.alyx import subject_table

IBL = {"format": "ibl"}


def test_the_papers_inclusion_rule(shared):
    trials = read_trials(shared / "data/ibl", IBL | {"min_sessions": 30})
    assert trials.sessions["subject"].nunique() == 23
    assert (len(trials.sessions), len(trials.choice)) == (1_190, 977_398)
    assert np.isnan(trials.choice).sum() == 3_472
    assert len(trials.excluded) == 1_652 - 1_190
    assert trials.excluded["n_trials"].sum() == 1_287_439 - 977_398
    responded = ~np.isnan(trials.choice)
    assert_array_equal((trials.choice == trials.answer)[responded], trials.outcome[responded] > 0)
    assert trials.choice[responded & (trials.table["contrastRight"] == 1)].mean() > 0.9
    assert (trials.block == trials.answer)[~np.isnan(trials.block)].mean() == pytest.approx(
        0.8, abs=0.01
    )

    rest = read_trials(shared / "data/ibl", IBL | {"max_sessions": 29})
    few = trials.excluded[trials.excluded["reason"].str.contains("fewer than 30")]
    assert set(rest.sessions["subject"]) == set(few["subject"])


def test_a_subject_table_is_put_in_time_order(tmp_path):
    folder = tmp_path / "Subjects/lab/M1/#2024-01-01#"
    folder.mkdir(parents=True)
    table = subject_table()
    table.iloc[::-1].to_parquet(folder / "_ibl_subjectTrials.table.pqt")
    pd.DataFrame({"a": [1]}).to_parquet(folder / "_ibl_subjectTraining.table.pqt")
    trials = read_trials(tmp_path, IBL)
    assert trials.sessions.to_numpy().tolist() == [
        ["M1", "f-first", "", 4],
        ["M1", "a-second", "", 4],
    ]
    assert_array_equal(trials.choice[:4], [0, 1, np.nan, 0])
    assert_array_equal(trials.answer[:4], [0, 1, np.nan, 1])
    assert_array_equal(trials.block[:4], [np.nan, 1, 0, 0])
    np.testing.assert_allclose(trials.response_time, 0.25)
    assert "response_times" in trials.role_columns["response_time"]

    table.to_parquet(folder.parent / "_ibl_subjectTrials.table.pqt")
    with pytest.raises(InputError, match="both tables of mouse 'M1'"):
        read_trials(tmp_path, IBL)


def test_a_session_with_a_missing_or_an_extra_block_is_dropped(tmp_path):
    table = subject_table()
    for blocks in ([0.5, 0.5, 0.8, 0.8], [0.5, 0.2, 0.8, 1.0]):
        table.loc[:3, "probabilityLeft"] = blocks
        table.astype({"probabilityLeft": "float32"}).to_parquet(tmp_path / "M1.parquet")
        excluded = read_trials(tmp_path, IBL).excluded.to_numpy().tolist()
        assert excluded == [["M1", "f-first", 4, "probabilityLeft is not exactly 0.2, 0.5, 0.8"]]


def test_alf_tables_take_their_names_from_the_path(shared, tmp_path):
    table = pd.read_parquet(shared / "data/ibl-session/_ibl_trials.table.pqt")
    for session in ("M1/2020-01-02/001", "M1/2020-01-01/002", "M2/2020-01-01/001"):
        (folder := tmp_path / "Subjects" / session / "alf").mkdir(parents=True)
        table.assign(note=session).to_parquet(folder / "_ibl_trials.table.pqt")  # not copies
    trials = read_trials(tmp_path, IBL | {"required_blocks": []})
    assert trials.sessions.drop(columns="group").to_numpy().tolist() == [
        ["M1", "2020-01-01/002", 617],
        ["M1", "2020-01-02/001", 617],
        ["M2", "2020-01-01/001", 617],
    ]
    assert trials.response_time[0] == pytest.approx(70.9195 - 70.8204, abs=1e-4)


def test_only_the_latest_revision_of_a_session_is_read(tmp_path):
    table = subject_table().drop(columns=["session", "session_start_time"])
    for revision, n_trials in (("", 8), ("#2025-03-03#", 6), ("#2024-01-01#", 7)):
        (folder := tmp_path / "M1/2020-01-01/001/alf" / revision).mkdir(parents=True)
        table.head(n_trials).to_parquet(folder / "_ibl_trials.table.pqt")
    for source, n_trials in ((tmp_path, 6), (list(tmp_path.rglob("*.pqt")), 6), (folder, 7)):
        assert len(read_trials(source, IBL | {"required_blocks": []}).choice) == n_trials
