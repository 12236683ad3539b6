"""The tables, against the findings and against counts of the trials themselves."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from statewise.report.tables.export import tables_of, write_tables
from statewise.report.tables.names import table_files
from statewise.validation.findings import finding_named


def test_the_states_tables_count_the_trials(study):
    trials, states, summaries = study
    tables, behaviour = tables_of(summaries[2]), summaries[2]["behaviour"]
    rows = trials.sessions.loc[trials.sessions.index.repeat(trials.lengths)].assign(
        state=states["posterior"].idxmax("state").values,
        correct=np.where(np.isnan(trials.choice), np.nan, trials.choice == trials.answer),
    )
    levels = {"": [], "_by_subject": ["subject"], "_by_session": ["subject", "session"]}
    for ending, keys in levels.items():
        counted = rows.groupby([*keys, "state"])["correct"].agg(["size", "mean"])
        table = tables[f"states{ending}"].set_index([*keys, "state"]).loc[counted.index]
        assert table["n_trials"].tolist() == counted["size"].tolist()
        assert table["accuracy_if_likeliest"].values == pytest.approx(counted["mean"].values)
    cohort = tables["states"]
    assert cohort["occupancy"].values == pytest.approx(behaviour["occupancy"].values[0, 0])
    for _, row in cohort.iterrows():
        finding = finding_named(behaviour, f"dwell_median_{row['state']}")
        assert tuple(row[["dwell", "dwell_low", "dwell_high"]]) == finding[2:]


def test_accuracy_is_that_of_the_true_states(study):
    trials, _, summaries = study
    away, made = np.arange(len(trials.choice)) // 30 % 2 == 1, ~np.isnan(trials.choice)
    true = [(trials.choice == trials.answer)[made & (away == kind)].mean() for kind in (0, 1)]
    assert tables_of(summaries[2])["states"]["accuracy"].values == pytest.approx(true, abs=0.03)


def test_the_scores_are_the_findings_and_the_accuracy_is_held_out(study):
    trials, states, summaries = study
    tables = tables_of(summaries[2])
    reported = tables["scores"].query("reported").set_index("fitted_to")
    assert reported["transitions"].tolist() == ["input-driven"] * 2
    for row, summary, name in [
        ("cohort", "selection", "heldout_bits"),
        ("subject", "subject_scores", "subject_heldout_bits"),
    ]:
        scores = reported.loc[row, ["bits", "bits_low", "bits_high"]].tolist()
        assert scores == pytest.approx(finding_named(summaries[2][summary], name)[2:])
    made = ~np.isnan(trials.choice)
    right = pd.Series((states["predicted"].values.argmax(axis=1) == trials.choice)[made])
    expected = right.groupby(trials.sessions["subject"].to_numpy().repeat(trials.lengths)[made])
    own = tables["scores_by_subject"].query("reported and fitted_to == 'subject'")
    assert own.set_index("subject")["accuracy"].to_dict() == pytest.approx(dict(expected.mean()))


def test_every_test_is_listed_and_agrees_with_its_interval(study):
    summaries = study[2][2]
    tests = tables_of(summaries)["tests"].set_index("question")
    assert len(tests.loc["groups"]) == summaries["groups"]["p"].count() > 0
    gains = tests.loc["selection"]
    assert gains["estimate"].iloc[0] == finding_named(summaries["selection"], "gain_over_glm").value
    assert (gains["p"] < 0.05).tolist() == (gains["low"] * gains["high"] > 0).tolist()


def test_the_files_are_as_documented_and_hold_no_formula(study, tmp_path):
    page = (Path(__file__).parents[2] / "docs/outputs.md").read_text("utf-8")
    headers = []
    for summaries in study[2].values():
        write_tables(summaries, tmp_path)
        files = table_files(spikes=False)
        assert {*tmp_path.glob("tables/*")} == {tmp_path / file for file in files}
        read = {Path(file).stem: pd.read_csv(tmp_path / file) for file in files}
        headers.append({name: list(table) for name, table in read.items()})
        for name, table in read.items():
            for word in (f"{name}.csv", *table):
                assert f"`{re.sub('_(low|high)$', '', word)}`" in page
            assert "subject" not in table or set(table["subject"]) == {"z", "'=a", "b", "c"}
    assert headers[0] == headers[1]  # with one state as with two
