"""No response as a choice of its own, and the names of states that withhold."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.analyses.choice.behaviour.task import summarise_task
from statewise.analyses.choice.conditions.observed import Observed
from statewise.analyses.choice.record.sections import exclusions
from statewise.choice.states.naming import Traits, describe_states
from statewise.io.trials.store import load_trials, save_trials

N, RNG = 3_000, np.random.default_rng(0)
X = RNG.choice([-2.0, -1, 1, 2], N)
MISSED = RNG.random(N) < np.where(np.arange(N) // 100 % 3 == 2, 0.85, 0.02)
RIGHT = RNG.logistic(size=N) < 1.5 * X
FRAME = pd.DataFrame({"subject": "m", "session": np.arange(N) // 500, "x": X, "rt": 0.5}).assign(
    choice=np.where(MISSED, "none", np.where(RIGHT, "R", "L")),
    side=np.where(X > 0, "R", "L"),
    result=np.where(MISSED, "timeout", np.where((X > 0) == RIGHT, "hit", "error")),
    reward=~MISSED & ((X > 0) == RIGHT),
    forced=np.arange(N) % 10 == 0,
    p=0.6,
)
PLAIN = {"choices": ["L", "R"], "no_response": "none", "answer": "side", "response_time": "rt"}
DERIVED = PLAIN | {
    "choice": None,
    "no_response": "timeout",
    "outcome": {"column": "result", "rewarded": "hit", "unrewarded": "error"},
}
MISS = {"no_response_as": "miss"}
HISTORY = {
    "last": {"role": "choice", "lag": 1},
    "won": {"role": "outcome", "lag": 1, "filter": 4},
    "missed": {"role": "no_response", "lag": 1},
    "value": {"q_learning": {"learning_rate": 0.3, "forgetting_rate": 0.1}},
}
INPUTS = {"covariates": HISTORY, "choice_inputs": ["x", *HISTORY, "bias"]}
CODES = np.where(MISSED, 2, RIGHT)


def design_of(roles, frame=FRAME, inputs=INPUTS):
    return sw.build_design(sw.read_trials(frame, roles), inputs)


@pytest.mark.parametrize("roles", [PLAIN, DERIVED])
def test_a_miss_is_the_last_choice_and_survives_a_file(roles, tmp_path):
    save_trials(sw.read_trials(FRAME, roles | MISS), tmp_path / "trials.nc")
    trials = load_trials(tmp_path / "trials.nc")
    assert (trials.choices, trials.miss) == (("L", "R", "miss"), "miss")
    assert trials.choice.tolist() == CODES.tolist()
    assert (np.isnan(trials.response_time) == MISSED).all()
    assert ((trials.outcome > 0) == FRAME["reward"]).all()


def test_the_ibls_format():
    frame = FRAME[["subject", "session"]].assign(
        choice=np.array([1, -1, 0])[CODES],
        contrastLeft=np.where(X < 0, -X / 2, np.nan),
        contrastRight=np.where(X > 0, X / 2, np.nan),
        feedbackType=2 * FRAME["reward"] - 1,
        probabilityLeft=0.5,
    )
    roles = {"format": "ibl", "required_blocks": [], "max_no_response": None}
    assert sw.read_trials(frame, roles | MISS).choice.tolist() == CODES.tolist()


def test_history_and_accuracy_are_as_without_the_setting_and_forced_trials_stay_unfitted():
    roles = PLAIN | {"forced": {"forced": True}}
    without, design = design_of(roles), design_of(roles | MISS)
    np.testing.assert_array_equal(design.data.X, without.data.X)
    np.testing.assert_array_equal(design.data.y, np.where(FRAME["forced"], np.nan, CODES))
    for name, share in Observed.of(design).shares.items():
        counted = ~FRAME["forced"]
        np.testing.assert_array_equal(share[counted], Observed.of(without).shares[name][counted])


@pytest.mark.parametrize(
    "task",
    [{}, {"answer": None}, {"answer": None, "reward_probabilities": {"L": "p", "R": "p"}}],
)
def test_simulated_misses_are_drawn_unrewarded_and_skipped_by_history(task):
    roles = PLAIN | MISS | {"outcome": "reward"} | task
    design = design_of(roles)
    run = sw.ChoiceGLMHMM(2, n_starts=2).fit_quietly(design).simulate(design)
    missed, rewarded = run.choices == 2, run.design.outcome > 0
    assert 0.15 < missed.mean() < 0.45
    assert not rewarded[missed].any()
    assert rewarded[~missed & MISSED].mean() > 0.5
    frame = FRAME.assign(choice=np.array(["L", "R", "none"])[run.choices.astype(int)])
    again = design_of(roles, frame.assign(reward=rewarded))
    np.testing.assert_allclose(run.design.data.X, again.data.X)


def test_the_state_that_misses_is_found_and_named():
    design = design_of(PLAIN | MISS, inputs={"choice_inputs": ["x", "bias"]})
    model = sw.ChoiceGLMHMM(2, n_starts=2).fit_quietly(design)
    assert model.state_names_ == ["Engaged", "Unresponsive"]
    assert model.occupancy_[1] == pytest.approx(1 / 3, abs=0.03)


def test_an_answer_that_only_misses_lack_is_no_covariate():
    roles = PLAIN | MISS | {"answer": None, "outcome": "reward", "one_correct": True}
    inputs = {"covariates": {"told": {"role": "answer"}}, "choice_inputs": ["told", "bias"]}
    with pytest.raises(sw.InputError, match="would give those away"):
        design_of(roles, inputs=inputs)


def test_the_report_points_out_many_misses():
    def warnings(frame, roles):
        return exclusions(summarise_task(sw.read_trials(frame, roles))).warnings

    assert "no_response_as: miss" in warnings(FRAME, PLAIN)[0]
    assert warnings(FRAME, PLAIN | MISS) == warnings(FRAME[:200], PLAIN) == []


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"no_response_as": "l"}, "`choices` has 'l' already"),
        ({"go": "lick"}, "`go` names 'lick'"),
        ({"go": "R", "answer": None}, "`go` needs"),
    ],
)
def test_mistaken_settings(roles, message):
    with pytest.raises(sw.InputError, match=message):
        sw.read_trials(FRAME, PLAIN | roles)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([[2, -1], [0.1, 2], [0.2, -3], [0, -1]], "Engaged, Impulsive, Unresponsive, State 4"),
        ([[2, -1], [0.6, -3], [0.6, -7], [0.6, 2]], "Engaged, Conservative, Unresponsive, Liberal"),
        ([[1.5, -1], [1.5, 1]], "Engaged-conservative, Engaged-liberal"),
    ],
)
@pytest.mark.parametrize("choices", [["L", "R"], ["R", "L"]])
def test_the_names_of_go_no_go_states(weights, expected, choices):
    roles = PLAIN | {"go": "R", "choices": choices}
    design = design_of(roles, inputs={"choice_inputs": ["x", "bias"]})
    weights = np.array(weights)[:, None] * (1.0 if choices[1] == "R" else -1.0)
    order, names = describe_states(Traits.of(weights, design), choices, design.recipe)
    assert ", ".join(names[place] for place in np.argsort(order)) == expected
