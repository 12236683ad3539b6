import numpy as np
import pytest
import xarray as xr

from statewise import run_contest
from statewise.analyses.choice.verdict.figure import sheet
from statewise.analyses.choice.verdict.summary import summarise
from statewise.choice.contest.decision import decide
from statewise.choice.contest.suspects import STUDY
from statewise.plots.relabel import as_shown
from statewise.plots.settings import Looks
from statewise.plots.sheet import draw_sheet
from statewise.report.summaries import choice_states_supported
from statewise.store import load_dataset, save_dataset
from statewise.validation.findings import answers_in, findings_in, notes_in
from tests.choice.contest.cohorts import TABLE, design_of, table_of
from tests.plots.drawn import drawn, shows


def stored_summary(contest, folder):
    save_dataset(contest, folder / "contest.nc")
    save_dataset(summarise(load_dataset(folder / "contest.nc")), folder / "verdict.nc")
    return load_dataset(folder / "verdict.nc")


@pytest.fixture(scope="module")
def contest():
    return run_contest(design_of(table_of("long_perseveration", 6, 2, 400)), [2, 3], folds=2)


@pytest.mark.parametrize(
    ("gain", "opening", "best"),
    [(0.02, "Yes", 3), (0.001, "These data cannot tell", 1), (-0.02, "No:", 1)],
)
def test_the_verdict_follows_the_gain(contest, tmp_path, gain, opening, best):
    scores = contest.copy(deep=True)
    scores["heldout_switching"][:] = scores["heldout_rival"] - 100
    wobble = 1 + 0.01 * np.arange(scores.sizes["session"])
    three = scores["heldout_rival"] + gain * wobble * np.log(2) * scores["n_responses"]
    scores["heldout_switching"].loc[{"n_states": 3}] = three
    scores["heldout_drifting"][:] = scores["heldout_mixture"][:] = scores["heldout_rival"]
    summary = stored_summary(decide(scores), tmp_path)
    found, verdict = {one.name: one for one in findings_in(summary)}, answers_in(summary)[0]
    assert verdict.is_verdict
    assert verdict.text.startswith(opening)
    assert ("the largest that was tried" in verdict.text) == (best == 3)
    assert (found["states_supported"].value, found["best_n_states"].value) == (best > 1, best)
    assert found["gain_over_rival"].value == pytest.approx(gain * wobble.mean())
    assert found["transition_inputs_supported"].value == 0
    assert (sheet(summary).next_heading is None) == (best > 1)


def test_it_names_the_covariates_that_the_study_lacks(contest, tmp_path):
    summary = stored_summary(contest, tmp_path)
    assert "from: earlier choices (0." in answers_in(summary)[1].text
    figure, section = draw_sheet(sheet(summary))
    assert len(figure.axes) == 5
    assert "description" in section.next_heading[0]


def test_the_figure_shows_single_subjects_and_the_named_example(contest, tmp_path):
    summary = stored_summary(contest, tmp_path)
    for n, name in enumerate(contest["subject"].values[:2].tolist()):
        own = (contest["session_subject"] == name).values
        panels, _ = drawn(sheet(as_shown(summary, Looks(example_subject=name))))
        bias = contest["bias"].sel(path="smoothed").values[own.repeat(contest["n_trials"])]
        assert shows(panels["d"], bias)
        gain = (contest["heldout_rival"] - contest["heldout_glm"].sel(added=STUDY))[own].sum()
        dots = panels["c"].lines[0].get_xdata().reshape(6, -1)
        assert dots[n, -1] == pytest.approx(gain.item() / 800 / np.log(2))


def test_it_says_what_it_ran_without(tmp_path):
    table, inputs = table_of("plain_states", 1, 1, 200), ["previous_choice", "bias"]
    design = design_of(
        table, {"choices": TABLE["choices"]}, choice_inputs=inputs, transition_inputs=[]
    )
    summary = stored_summary(run_contest(design, [2], folds=2), tmp_path)
    for words in ("no stimulus", "no outcomes", "blocks", "these subjects alone"):
        assert words in " ".join(notes_in(summary))
    assert len(draw_sheet(sheet(summary))[0].axes) == 4


def test_a_contest_that_was_too_large_gives_its_reason_and_no_verdict(tmp_path):
    summary = stored_summary(xr.Dataset(attrs={"why_not_run": "Why.", "simulated": 0}), tmp_path)
    assert answers_in(summary)[0].text.startswith("This study did not test that. Why.")
    assert not findings_in(summary)
    assert choice_states_supported({"verdict": summary}) is None
    assert draw_sheet(sheet(summary))[1].notes == ["Why."]
