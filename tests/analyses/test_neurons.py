"""Neurons against behavioural states, on a simulated rat whose states are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import statewise as sw
from benchmarks.signals import N_TRIALS, Study, slow
from statewise.analyses.joint.neurons.figure import opening, sheet
from statewise.analyses.joint.neurons.matching import find_session, match_trials
from statewise.analyses.joint.neurons.settings import Neurons
from statewise.analyses.joint.neurons.windows import activity_of
from statewise.pipeline.init_command import init
from statewise.pipeline.study import Study as StudyFile
from statewise.plots.sheet import draw_sheet
from statewise.store import load_dataset, save_dataset
from statewise.validation.association import AdjustedTargets
from statewise.validation.decoding import held_out_predictions
from statewise.validation.findings import answers_in, finding_named, notes_in
from tests.plots.drawn import drawn, shows

EXAMPLE = Path(__file__).parents[2] / "config/examples/clicks.yaml"
NEURONS = {"event": "cue", "window": [-0.2, 0]}
FIRST = slice(N_TRIALS)


@pytest.fixture(scope="module")
def study():
    study = Study(np.random.default_rng(0), 1, 6)
    study.trials.table["trial"] = np.tile(np.arange(N_TRIALS), 6)
    study.trials.table["side"] = np.where(study.choice.ravel(), "R", "L")
    study.trials.role_columns["choice"] = ["side"]
    return study


def recording(study, session=0):
    """Before the cue, region A's units follow the state, and B's the outcome."""
    rng, signs = np.random.default_rng(session), np.tile([1, -1], 4)
    causes = np.repeat([study.off[session], study.outcome[session] / 2], 4, axis=0).T
    log_rates = np.zeros((N_TRIALS, 4, 8))
    log_rates[:, :2] = (causes * signs)[:, None]
    counts = rng.poisson(np.exp(log_rates)).reshape(-1, 8)
    units = {"region": list("AAAABBBB")}
    design = sw.from_counts(
        counts, lengths=[4] * N_TRIALS, bin_width=0.1, history=False, units=units
    )
    table = {"trial": range(N_TRIALS), "cue": design.starts + 0.2, "side": study.choice[session]}
    return replace(design, trials=pd.DataFrame(table), session=str(session))


def test_the_region_that_follows_the_state_is_found_and_the_other_is_not(study, tmp_path):
    recordings = [recording(study, n) for n in (3, 0, 5, 1, 2, 4)]
    recordings[0] = recordings[0].take(np.arange(N_TRIALS) % 7 > 0)
    recordings[1] = recordings[1], sw.SpikeGLMHMM(2, n_starts=1).fit(recordings[1])
    recordings.append(replace(recordings[2], session="late"))
    summary = sw.compare_neurons(study.trials, study.design, study.model, recordings, NEURONS)
    save_dataset(summary, tmp_path / "neurons.nc")
    summary = load_dataset(tmp_path / "neurons.nc")
    assert summary["source"].values.tolist() == ["All units", "A", "B", "Neural states"]
    assert (summary["p_corrected"][:3, 0] < 0.05).values.tolist() == [True, True, False]
    assert "this session alone" in summary["samples"].values[3]
    following = summary["unit_region"][summary["unit_q"][:, 0] < 0.05]
    assert (following == "A").sum() > 12 and (following == "B").sum() <= 2
    assert finding_named(summary, "n_units_following_behaviour").value == len(following)
    assert answers_in(summary)[0].text.startswith("Yes")
    assert notes_in(summary)[-1].endswith("late.")
    panels, section = drawn(sheet(summary))
    assert shows(panels["a"], summary["session_correlation"][:, 1, 0])
    assert section.tables[1].rows[0][3] == "A"
    assert shows(draw_sheet(opening(summary))[0].axes[0], summary["session_correlation"][:, 1, 0])


def test_a_decoder_never_sees_the_targets_that_it_predicts():
    rng = np.random.default_rng(0)
    features, target, nuisance = (rng.normal(size=(150, n)) for n in (5, 1, 3))
    targets = AdjustedTargets(target, nuisance, np.ones(150, bool), None)

    def predictions():
        folds = held_out_predictions(features, targets, [np.arange(5)], nuisance[:, :0])
        return [predicted for _, predicted in folds]

    before = predictions()
    targets.values[:60] = rng.normal(size=(60, 1))  # the first fold, and its margin
    targets.values += nuisance[:, :1]
    after = predictions()
    np.testing.assert_allclose(after[0], before[0], atol=1e-12)
    assert not np.allclose(after[1], before[1])


def test_slow_features_do_not_predict_an_unrelated_slow_target():
    rng, scores = np.random.default_rng(0), []
    trend = np.linspace(-1, 1, 300)[:, None] ** np.arange(4)
    for _ in range(150):
        nuisance = np.hstack([trend, slow(rng, (10, 300), 20).T])
        targets = AdjustedTargets(slow(rng, (1, 300), 20).T, nuisance, np.ones(300, bool), None)
        folds = held_out_predictions(
            slow(rng, (40, 300), 100).T, targets, [np.arange(40)], trend[:, :0]
        )
        truth, predicted = (np.concatenate(one, axis=None) for one in zip(*folds, strict=True))
        scores.append(np.corrcoef(truth, predicted)[0, 1])
    assert np.mean(scores) < 0.03


def test_trials_are_matched_by_number_or_time_after_both_are_filtered(study):
    recorded, table = recording(study), study.trials.table.iloc[FIRST]
    kept = np.arange(N_TRIALS) % 3 > 0
    expected = np.where(kept, np.cumsum(kept) - 1, -1)[10:]
    timed = table.drop(columns="trial").assign(cue=recorded.trials["cue"] + 4e-4)
    named = table.assign(trial="t" + table["trial"].astype(str))
    for own in (table, timed, named):
        if own is named:
            recorded.trials["trial"] = named["trial"].str.upper()
        trials, later = replace(study.trials, table=own[kept]), recorded.take(range(10, N_TRIALS))
        found = match_trials(trials, slice(None), later, Neurons.parse(NEURONS))
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="trial"), "order of rows is not safe"),
        (lambda table: table.assign(trial=table["trial"] + 1), "agree on 'side' in only"),
        (lambda table: table.assign(trial=table["trial"] + 400), "only 100 of the 500"),
        (lambda table: table.assign(trial=table["trial"] // 2), "same value in two trials"),
    ],
)
def test_trials_that_cannot_be_matched_safely_are_refused(study, change, message):
    recorded = recording(study)
    recorded = replace(recorded, trials=change(recorded.trials))
    with pytest.raises(sw.InputError, match=message):
        match_trials(study.trials, FIRST, recorded, Neurons.parse(NEURONS))


def test_sessions_must_be_told_apart_and_windows_recorded(study):
    def compare(recordings, **changes):
        sw.compare_neurons(study.trials, study.design, study.model, recordings, NEURONS | changes)

    recorded = recording(study)
    for given, changes, message in [
        (replace(recorded, session=""), {}, "could be any of 6 sessions"),
        (replace(recorded, session="9"), {}, r"No recording \(9\)"),
        ([recorded, recorded], {}, "Two recordings"),
        (recorded, {"window": [-0.5, 0]}, "must lie within"),
        (recorded, {"event": "go"}, "no column 'go'"),
    ]:
        with pytest.raises(sw.InputError, match=message):
            compare(given, **changes)


def test_the_clicks_example_reads_its_data_and_counts_as_pandas_does(shared):
    config, folder = StudyFile.parse(yaml.safe_load(EXAMPLE.read_bytes())), shared / "data/clicks"
    trials = sw.read_trials(folder / "all_trials.parquet", config.choice.table)
    assert sw.build_design(trials, config.choice.only_inputs()).data.X.shape == (10_225, 5)
    folder /= "T176_2018_05_04"
    recorded = sw.bin_recording(sw.read_recording(folder), config.spikes.design)
    assert find_session(trials, recorded) == 1
    rows = slice(trials.lengths[0], trials.lengths[:2].sum())
    position = match_trials(trials, rows, recorded, config.neurons)
    rates = activity_of(recorded, None, config.neurons, 1, position, len(position)).rates
    spikes, onset = pd.read_parquet(folder / "spikes.parquet"), trials.table["clicks_on"].iloc[rows]
    own = spikes["time"][spikes["unit"] == int(recorded.neurons[3])]
    expected = [own.between(time, time + 0.2).sum() / 0.2 for time in onset[:50]]
    np.testing.assert_allclose(rates[:50, 3], expected)


@pytest.mark.parametrize("model", [None, "both"])
def test_init_drafts_the_joint_study(shared, tmp_path, model):
    clicks = shared / "data/clicks"
    (folder := tmp_path / "rat").mkdir()
    for name in ("T176_2018_05_03", "T176_2018_05_04", "all_trials.parquet"):
        (folder / name).symlink_to(clicks / name)
    init([str(folder / "T176_2018_05_03" if model else folder)], tmp_path / "s.yaml", model, None)
    config = yaml.safe_load((tmp_path / "s.yaml").read_bytes())
    assert config["neurons"] == {"event": "DECIDE", "window": "DECIDE"}
    config["neurons"] = {"event": "clicks_on", "window": [0, 0.2]}
    config["choice"]["covariates"]["stimulus"]["column"] = "click_diff"
    study = StudyFile.parse(config)
    assert len(sw.read_trials(study.trials, study.choice.table).sessions) == (1 if model else 18)
    assert bool(study.recording) == bool(model) != bool(study.recordings)
