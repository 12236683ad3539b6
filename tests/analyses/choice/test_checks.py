from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax

from statewise import ChoiceGLMHMM, InputError, build_design, check_states, cross_validate
from statewise.analyses.choice.checks.lapse import fit_lapses, lapse_design
from statewise.analyses.choice.checks.statistics import LAGS, Statistics
from statewise.choice.inference.likelihood import inference
from tests.analyses.choice.cohorts import DRIVEN, FIXED, TWO_STATES, findings, played, pooled, task


def lapsing(trials, weights, rate, shares):
    """The classic lapse model, written out."""
    rng, stimulus = np.random.default_rng(1), trials.table["stimulus"].to_numpy()
    p = (1 - rate) * softmax(np.outer(stimulus, [0, *weights]), axis=1) + rate * np.array(shares)
    choice = (rng.random(len(p))[:, None] > p.cumsum(axis=1)).sum(axis=1)
    return replace(trials, choice=trials.choice + choice)


@pytest.mark.parametrize("shares", [[0.3, 0.7], [0.2, 0.3, 0.5]])
def test_the_lapse_fit_is_the_optimum_of_the_classic_formula(shares):
    C = len(shares) - 1
    trials = lapsing(task([20], 500, n_choices=C + 1), [8, -8][:C], 0.2, shares)
    design = build_design(trials, {"choice_inputs": ["stimulus"]})  # it needs no bias of its own
    given = lapse_design(design)
    lapses = fit_lapses(given, ChoiceGLMHMM(1).fit(design))
    x, y = design.data.X[design.data.responded, 0], design.data.y[design.data.responded]

    def log_likelihood(free):
        rate, attentive = expit(free[-1]), softmax(np.outer(x, [0, *free[:C]]), axis=1)
        p = (1 - rate) * attentive + rate * softmax([0, *free[C:-1]])
        return np.log(p[np.arange(len(y)), y.astype(int)]).sum()

    best = minimize(lambda v: v @ v / 32 - log_likelihood(v), [*[5, -5][:C], *[0] * C, -1]).x
    ours = inference(lapses.parameters, given.data).log_likelihood()
    assert ours == pytest.approx(log_likelihood(best), abs=0.02)
    assert lapses.rate == pytest.approx(expit(best[-1]), abs=1e-3)
    assert lapses.rate == pytest.approx(0.2, abs=0.03)


def checked(trials):
    design = build_design(trials, FIXED)
    return check_states(design, pooled(design), [pooled(design, 1)])


def test_states_do_not_beat_lapses_that_are_independent():
    found = findings(checked(lapsing(task([10, 10], 400), [8], 0.25, [0.5, 0.5])))
    assert found["lapse_gain_over_glm"].low > 0.01
    assert found["gain_over_lapse"].low < 0


def test_only_the_model_with_states_reproduces_runs_that_states_made():
    truth = {"weights": [[5.0, 0.0], [0.0, 3.0]], "baseline": 3 * np.eye(2)}
    summary = checked(played(task([10, 10], 400), FIXED, truth))
    assert findings(summary)["gain_over_lapse"].low > 0.05
    at = summary.sel(run_length=8)
    misfit = abs(at["simulated_repeats"] - at["observed_repeats"]) / at["spread_repeats"]
    assert (misfit < 3).values.tolist() == [False, False, True]
    assert findings(summary)["calibration_error"].value < 0.02
    assert summary["calibration_count"].sum("bin").values.tolist() == pytest.approx(
        [7840] * 3, 0.01
    )


def test_a_held_out_session_does_not_reach_its_own_lapse_fit():
    trials = lapsing(task([6]), [8], 0.25, [0.5, 0.5])
    design = build_design(trials, FIXED)
    same_fold = pooled(design, 1)["session_fold"].values
    first, other = np.flatnonzero(same_fold == 1)[:2]
    flipped = np.where(np.arange(1200) // 200 == other, 1 - trials.choice, trials.choice)
    before, after = (
        checked(one)["heldout"].sel(model="Lapse").values
        for one in (trials, replace(trials, choice=flipped))
    )
    assert after[first] == before[first]
    assert (after != before)[same_fold == 2].all()


def test_the_statistics_on_a_worked_example():
    nan, trials = np.nan, task([2], 6)
    trials = replace(
        trials,
        table=trials.table.assign(stimulus=[-1, 1] * 6),
        choice=np.array([0, 0, nan, 0, 1, 1, 1, 1, 0, 0, 0, 1]),
        answer=np.array([0, 1, 1, 1, 1, 0, 0, 1, 0, 0, 0, 0.0]),
    )
    block = np.array([nan, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1])  # a session's start is no switch
    design = build_design(trials, FIXED)
    measured = Statistics(design, block).measure(design)
    np.testing.assert_allclose(measured["repeats"][:4], [1, 4 / 5, 2 / 5, 0])
    np.testing.assert_allclose(measured["errors"][:3], [1, 1 / 4, 0])
    np.testing.assert_allclose(measured["psychometric"][1], [2 / 5, 3 / 6])
    adaptation = dict(zip(LAGS, measured["adaptation"], strict=True))
    np.testing.assert_allclose(
        [adaptation[lag] for lag in range(-4, 5)], [nan, 0, 1, 0.5, 0.5, 0.5, 0, 1, nan]
    )


def test_the_glm_is_asked_for():
    design = build_design(played(task([4]), FIXED, TWO_STATES), FIXED)
    with pytest.raises(InputError, match="one-state"):
        check_states(design, pooled(design))


@pytest.mark.parametrize("seed", range(6))
def test_one_glm_gets_one_state(seed):
    trials = played(task([5] * 4, 300, seed=seed), FIXED, {"weights": [[3.0, 0.3]]}, seed)
    design = build_design(trials, DRIVEN if seed % 2 else FIXED)
    assert cross_validate(design, (1, 2, 3), n_starts=2, seed=seed)["preferred"] == 1


def test_two_states_get_two():
    design = build_design(played(task([5] * 4, 300), FIXED, TWO_STATES), FIXED)
    assert cross_validate(design, (1, 2, 3), n_starts=2)["preferred"] == 2
