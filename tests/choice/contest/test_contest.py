from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from statewise import Folds, InputError, run_contest
from statewise.choice.contest import scoring
from statewise.choice.contest.decision import (
    SMALLEST_GAIN,
    chosen_by_the_others,
    decide,
    first_near_the_best,
)
from statewise.choice.contest.one_fold import Fold
from statewise.choice.contest.suspects import CHOICES, _Past, usual_suspects
from statewise.support.shares import Share
from statewise.validation.intervals import Samples
from tests.choice.contest.cohorts import INPUTS, TABLE, design_of, table_of, three_choices


def flipped(design, rows):
    y, outcome = design.data.y.copy(), design.outcome.copy()
    y[rows], outcome[rows] = 1 - y[rows], -outcome[rows]
    changed = replace(design, data=replace(design.data, y=y), outcome=outcome)
    return changed.computed_by(design.recipe)


@pytest.mark.parametrize(
    ("kind", "n_states", "driven"),
    [("strong_fast_drift", 1, False), ("states_of_strategy", 2, False), ("driven_states", 2, True)],
)
def test_states_and_their_inputs_are_supported_only_where_they_exist(kind, n_states, driven):
    contest = run_contest(design_of(table_of(kind, 8, 3, 500)), [2, 3], folds=3)
    assert (contest["verdict"] == "supported") == (n_states > 1)
    assert contest["best_n_states"] == n_states
    assert contest["transition_inputs_supported"] == driven


@pytest.mark.parametrize("kind", ["lapses_that_repeat", "upset_by_errors", "expects_repeats"])
def test_states_gain_nothing_from_rules_of_the_last_few_trials(kind):
    contest = run_contest(design_of(table_of(kind, 4, 4, 800)), [2], folds=2)
    assert contest["gain"][0] < SMALLEST_GAIN / 2


@pytest.mark.parametrize("switches", [False, True])
def test_one_subject_with_three_choices(switches):
    contest = run_contest(three_choices(switches), [2], folds=3)
    assert (contest["verdict"] == "supported") == switches
    assert contest["stimulus_gain"].shape == (2, 6000, 2)
    assert contest["stimulus_gain"].mean() > 0


def test_no_suspect_knows_its_own_trial_or_another_session():
    design = design_of(table_of("power_law", 1, 2, 200))
    before, after = usual_suspects(design), usual_suspects(flipped(design, [150]))
    for old, new in ((before.X, after.X), (before.modulators, after.modulators)):
        untouched = np.r_[:151, 200:400]
        for a, b in zip(old[untouched].T, new[untouched].T, strict=True):
            line = np.column_stack([a, np.ones(len(a))])  # the centre and scale may change
            np.testing.assert_allclose(line @ np.linalg.lstsq(line, b)[0], b, atol=1e-9)
    assert np.abs(before.X[151] - after.X[151]).max() > 1


def test_streaks_skip_misses_and_end_with_the_session():
    choices = ["left", "left", None, "left", "right", "right", "right", "right"]
    table = table_of("power_law", 1, 1, 8).assign(choice=choices, session=[0] * 6 + [1] * 2)
    past = _Past(design_of(table))
    assert past.repeats.tolist() == [0, 1, 0, 1, -1, 1, 0, 1]
    assert past.streaks[past.responded].tolist() == [0, 1, 2, 0, 1, 0, 1]


def test_a_suspect_that_the_study_has_is_not_added_again():
    table = table_of("power_law", 1, 2, 200)
    with_it, without = design_of(table), design_of(table, choice_inputs=["stimulus"])
    counts = [(usual_suspects(one).group == CHOICES).sum() for one in (with_it, without)]
    assert counts[0] == counts[1] - 1


def test_a_held_out_session_reaches_no_fit():
    design = design_of(table_of("states_and_drift", 3, 4, 200))
    folds, regressors = Folds(design, 2), usual_suspects(design)
    test = folds.test("1")
    last = test[-1]  # no other held-out session follows it, to take in its drift
    scores = [
        Fold(one, regressors, folds.train("1")).score(test, [1, 2], np.random.default_rng(0))
        for one in (design, flipped(design, design.data.rows_of(np.array([last]))))
    ]
    for before, after in zip(scores[0][:3], scores[1][:3], strict=True):
        np.testing.assert_allclose(before[..., :-1], after[..., :-1], rtol=1e-9)
        assert np.nanmin(np.abs(before[..., -1] - after[..., -1])) > 10


def test_choosing_among_equal_models_gains_nothing():
    noise = np.random.default_rng(0).normal(size=(400, 6, 8))
    samples = Samples.from_subjects(np.arange(8))
    assert noise.mean(axis=2).max(axis=1).mean() > 0.4
    assert abs(np.mean([chosen_by_the_others(one, samples) for one in noise])) < 0.07


def test_the_fewest_states_within_one_error():
    noise = np.array([1.0, -1.0] * 4)
    for lead, expected in ((0.1, 1), (1.0, 2)):
        heldout = np.column_stack([noise - 9, 0 * noise, noise + lead])
        assert first_near_the_best(heldout, np.ones(8)) == expected


def test_a_sure_but_tiny_gain_adds_no_state():
    for bits, expected in ((0.001, 0), (0.003, 1)):
        heldout = np.tile([0, bits * np.log(2) * 1000], (8, 1))
        assert first_near_the_best(heldout, np.full(8, 1000)) == expected


def test_the_paths_follow_a_bias_and_a_gain_that_change():
    rng, n = np.random.default_rng(0), 6000
    stimulus, time = rng.normal(size=n), np.arange(n)
    bias, gain = np.sin(time / 150), 0.5 + 2 * time / n
    right = gain * stimulus + bias + rng.logistic(size=n) > 0
    table = pd.DataFrame(
        {"subject": "s", "session": time // 600, "stimulus": stimulus, "choice": 1 * right}
    )
    design = design_of(table, {"choices": [0, 1]}, transition_inputs=[])
    paths = run_contest(design, [2], folds=2).isel(choice=0)
    causal, smoothed = np.abs(paths["bias"] - bias).mean("trial")
    assert smoothed < causal < 0.45
    assert np.abs(paths["stimulus_gain"].sel(path="smoothed") - gain).mean() < 0.3


def odd_designs():
    table, rng = table_of("states_of_strategy", 3, 2, 150), np.random.default_rng(0)
    missed = table.assign(choice=table["choice"].mask(rng.random(len(table)) < 0.2))
    missed.loc[:149, "choice"] = None
    noise = {f"x{n}": rng.normal(size=len(table)) for n in range(30)}
    plain = {"transition_inputs": []}
    forced = table.assign(forced=1 * (rng.random(len(table)) < 0.3))
    return {
        "no stimulus": design_of(table, choice_inputs=["previous_choice"]),
        "only a bias": design_of(
            table, {"choices": TABLE["choices"]}, choice_inputs=["bias"], **plain
        ),
        "one session": design_of(table[:150]),
        "one session a subject": design_of(table[table["session"] == 0]),
        "very short": design_of(table[:30]),
        "fitted rates": design_of(
            table,
            covariates={"value": {"q_learning": {}}},
            choice_inputs=["value", "stimulus", "bias"],
            **plain,
        ),
        "misses": design_of(missed),
        "forced": design_of(forced, TABLE | {"forced": {"forced": 1}}),
        "many covariates": design_of(
            table.assign(**noise), choice_inputs=[*INPUTS["choice_inputs"], *noise]
        ),
    }


def test_it_runs_with_what_there_is():
    for name, design in odd_designs().items():
        contest = run_contest(design, [1], folds=3)
        assert np.isfinite(contest["gain"]).all(), name
        assert contest["bias"].notnull().all(), name
        has_stimulus = name not in ("no stimulus", "only a bias")
        assert contest["stimulus_gain"].notnull().all() == has_stimulus, name


def test_a_large_contest_tries_fewer_states_or_says_that_it_cannot_run(monkeypatch):
    design = design_of(table_of("plain_states", 2, 2, 150))
    n_weights = len(usual_suspects(design).group)
    monkeypatch.setattr(scoring, "_MOST_WEIGHTS", 2 * n_weights)
    for asked in ([2, 3], [4]):
        assert run_contest(design, asked, 2)["n_states"].values.tolist() == [1, 2]
    monkeypatch.setattr(scoring, "_MOST_WEIGHTS", n_weights)
    with pytest.raises(scoring.ContestTooLarge, match="too many choices or covariates"):
        run_contest(design, [2], 2)


@pytest.mark.parametrize(
    ("kind", "n_states"), [("strong_fast_drift", 1), ("states_of_strategy", 2)]
)
def test_a_cohort_too_large_for_one_batch_gets_its_verdict_from_any_number_of_jobs(
    monkeypatch, kind, n_states
):
    design = design_of(table_of(kind, 8, 3, 500))
    whole = run_contest(design, [2], 2)
    monkeypatch.setattr(scoring, "_MOST_TRIALS", 6_000)
    monkeypatch.setattr(scoring, "_BATCH_TRIALS", 6_000)
    batched = run_contest(design, [2], 2)
    assert not np.allclose(batched["heldout_rival"], whole["heldout_rival"])
    assert np.corrcoef(batched["heldout_rival"], whole["heldout_rival"])[0, 1] > 0.9
    assert np.corrcoef(batched["bias"].values.ravel(), whole["bias"].values.ravel())[0, 1] > 0.7
    assert batched["best_n_states"] == n_states
    for count in (4, 7):  # of which one has nothing to do
        shares = (Share(n + 1, count) for n in range(count))
        pieces = [scoring.score_contestants(design, [2], Folds(design, 2), 0, 1, s) for s in shares]
        xr.testing.assert_identical(decide(scoring.join_scores(pieces)), batched)


def test_threads_change_nothing():
    design = design_of(table_of("plain_states", 2, 2, 150))
    xr.testing.assert_identical(*(run_contest(design, [2], 2, n_jobs=n) for n in (1, 2)))


@pytest.mark.parametrize(
    "arguments",
    [{"n_states": [0]}, {"n_states": [2.5]}, {"folds": 1}, {"folds": "5"}, {"seed": -1}],
)
def test_bad_settings_are_refused_by_name(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        run_contest(design_of(table_of("plain_states", 2, 3, 20)), **arguments)
