"""Signals against states, on simulated mice whose states are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

import statewise as sw
from benchmarks.signals import TIME, Study, recent, slow
from statewise.analyses.choice.signals.columns import read_signals
from statewise.analyses.choice.signals.figure import opening, sheet
from statewise.analyses.choice.signals.settings import Signals
from statewise.io.trials.draft.study import draft_choice_study
from statewise.pipeline.study import Study as StudyFile
from statewise.plots.sheet import draw_sheet
from statewise.report.opening import summary_to_draw
from statewise.store import load_dataset, save_dataset
from statewise.validation.association import AdjustedTargets, Estimate, Evidence, standardised
from statewise.validation.findings import answers_in, notes_in, significance_tests_in
from tests.plots.drawn import drawn, shows

EXAMPLE = Path(__file__).parents[2] / "config/examples/pupil.yaml"


@pytest.fixture(scope="module")
def study():
    return Study(np.random.default_rng(0), 10, 4, arousal=True)


def with_columns(study, **columns):
    values = {name: np.broadcast_to(one, study.shape).ravel() for name, one in columns.items()}
    return replace(study.trials, table=study.trials.table.assign(**values))


def compare(study, model=None, contest=None, **columns):
    trials, model = with_columns(study, **columns), model or study.model
    return sw.compare_signals(trials, study.design, model, list(columns), contest=contest)


def test_a_slope_and_a_u_shape_are_found_and_mere_company_is_not(study, tmp_path):
    rng = np.random.default_rng(1)
    noise = slow(rng, study.shape, 10)
    summary = compare(
        study,
        running=np.where(rng.random(study.shape) < 0.1, np.nan, 5 + study.off + noise),
        pupil=study.arousal,
        tiring=4 * TIME + noise,
        licking=noise - 2 * recent(study.outcome, 8),
    )
    save_dataset(summary, tmp_path / "signals.nc")
    summary = load_dataset(tmp_path / "signals.nc")
    passed = (summary["p_corrected"] < 0.05).squeeze("tested").values.tolist()
    assert passed[0] == [True, False] and passed[1][1] and passed[2:] == [[False, False]] * 2
    engaged, other = summary["state"].values
    means = summary["by_state"].sel(estimate="value", scale="standard")
    assert (means.sel(state=other) - means.sel(state=engaged))[[0, 2, 3]].min() > 0.3
    running, pupil, tiring, _ = (answer.text for answer in answers_in(summary))
    assert f"{engaged} falls as running rises" in running and "the 10 subjects" in running
    assert f"{engaged} is highest at middling pupil" in pupil
    assert tiring.startswith("That is not shown")
    assert len(significance_tests_in(summary)) == 8
    assert notes_in(summary)[0].startswith("running is missing on 9.9%")
    panels, section = drawn(sheet(summary))
    assert shows(panels["d"], summary["curve"].sel(signal="pupil", series=engaged)[0])
    assert len(section.tables[0].rows) == 8
    assert summary_to_draw({"signals": summary}) == "signals"
    first = draw_sheet(opening(summary))[0].axes[0].collections[1].get_offsets()[0, 0]
    assert first == summary["correlation"].isel(estimate=0, **summary["p"].argmin(...))


def test_the_mean_by_state_is_the_posterior_weighted_mean(study):
    summary = compare(study, size=study.arousal + 3)
    posterior = study.model.posterior(study.design)
    expected = (study.arousal.ravel() + 3) @ posterior / posterior.sum(axis=0)
    np.testing.assert_allclose(summary["by_state"].sel(estimate="value", scale="own")[0], expected)


def test_a_signal_of_few_sessions_meets_surrogates_and_an_empty_one_no_test(study):
    signal = 3 * study.off + study.arousal
    signal[2:] = np.nan
    summary = compare(study, brief=signal, empty=np.nan, flat=1.0)
    brief, empty, flat = (answer.text for answer in answers_in(summary))
    assert brief.startswith("Yes") and "of these 2 sessions alone" in brief
    assert empty.startswith("It cannot be tested") and flat == empty
    assert drawn(sheet(summary))[1].tables


def test_drifting_weights_stand_in_for_states_that_are_not_supported(study, tmp_path):
    paths = np.random.default_rng(2).normal(size=(2, study.off.size, 1))
    along = ("path", "trial", "choice")
    contest = xr.Dataset(
        {"bias": (along, paths), "stimulus_gain": (along, paths * np.nan), "verdict": "rival wins"},
        {"path": ["causal", "smoothed"], "choice": ["right"]},
    )
    size, glm = paths[1].reshape(study.shape) + study.arousal, sw.ChoiceGLMHMM(1).fit(study.design)
    save_dataset(compare(study, glm, contest, size=size), tmp_path / "signals.nc")
    summary = load_dataset(tmp_path / "signals.nc")
    assert "the drifting bias rises with size" in answers_in(summary)[0].text
    assert shows(draw_sheet(sheet(summary))[0].axes[0], summary["curve"][0, 0, :, 0])
    assert compare(study, None, contest, size=size).sizes["series"] == 3
    assert compare(study, None, contest.assign(verdict="supported"), size=size).sizes["series"] == 2
    assert "nothing to follow" in answers_in(compare(study, glm, size=size))[0].text


@pytest.mark.parametrize(
    ("signals", "message"),
    [
        (["Stimulus"], "'Stimulus' is also fitted"),
        (["size", "size"], "twice"),
        (["sise"], "no column 'sise'.*size"),
        (["word"], "holds 'big'"),
    ],
)
def test_bad_signals_are_refused(study, signals, message):
    trials = with_columns(study, size=study.arousal, word="big")
    with pytest.raises(sw.InputError, match=message):
        sw.compare_signals(trials, study.design, study.model, signals)


@pytest.mark.parametrize("column", ["level", "choice", "correct"])
def test_a_study_file_cannot_fit_its_signal(column):
    config = yaml.safe_load(EXAMPLE.read_bytes())
    config["choice"]["signals"] = [column]
    with pytest.raises(sw.InputError, match="is also fitted"):
        StudyFile.parse(config)


def test_blinks_and_time_outs_are_gaps(study):
    size = np.where(study.off, 0, 5 + study.arousal.clip(-4))
    trials = with_columns(study, pupil=size, pupil_z=size - size.max(), speed=size)
    choice = np.where(study.off.ravel(), np.nan, trials.choice)
    trials = replace(trials, choice=choice, response_time=np.ones(size.size))
    bounded = {"column": "stimulus_free", "valid": {"min": 0.5}}
    trials.table["stimulus_free"] = size.ravel()
    signals = Signals.parse({"signals": ["pupil", "pupil_z", "speed", "response_time", bounded]})
    values = read_signals(trials, study.design, signals.signals).values()
    assert [np.isnan(one).sum() / study.off.sum() for one in values] == [1, 0, 0, 1, 1]


def test_surrogates_scatter_as_much_as_unrelated_slow_signals_do(study):
    rng, hidden, z = np.random.default_rng(0), study.hidden(), []
    for session in range(20):
        series = hidden.revision(session), hidden.nuisance(session)
        targets = AdjustedTargets(*series, np.ones(len(TIME), bool), rng)
        found = targets.correlate(standardised(slow(rng, (100, len(TIME)), 50).T))
        z.append(found.correlation / found.error)
    assert 0.8 < np.std(z) < 1.03


def test_subjects_count_once_however_many_sessions_they_have():
    values, ones = [0.1, 0.3, 0.2, 0.2, 0.4, 0.6], np.ones(1)
    sessions = [Evidence(value * ones, ones, ones) for value in values]
    estimate = Estimate.pooled(sessions, np.array(list("aaaabc")))
    np.testing.assert_allclose(estimate, [[0.4], [0.2 / np.sqrt(3)], [2]])


def test_the_pupil_example_reads_its_data_and_is_drafted(shared):
    choice = StudyFile.parse(yaml.safe_load(EXAMPLE.read_bytes())).choice
    trials = sw.read_trials(shared / "data/pupil", choice.table)
    design = sw.build_design(trials, choice.only_inputs(), tau=4)
    known = [np.isfinite(v).sum() for v in read_signals(trials, design, choice.signals).values()]
    assert known == [20_165, 20_165, 3_077]
    drafted = yaml.safe_load(draft_choice_study([str(shared / "data/pupil")])[0])
    assert drafted["choice"]["signals"] == [signal.column for signal in choice.signals]
