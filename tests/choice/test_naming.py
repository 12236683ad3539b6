"""Each name on simulated animals that earn it, and on some that do not."""

import numpy as np
import pandas as pd
import pytest

from statewise import ChoiceGLMHMM, build_design, read_trials
from statewise.choice.states.naming import Traits, describe_states

N = 6_000
STIMULUS = np.random.default_rng(0).choice([-2, -1, -0.4, 0.4, 1, 2], N) / 1.3
TWO, THREE = ["left", "right"], ["left", "right", "none"]
COVARIATES = {"past": {"role": "choice", "lag": 1}}


def animal(weights, inputs, choices=TWO, *, stimulus=STIMULUS, answer=None, told="answer"):
    """The design of an animal with these states. `told` is what the table says of the task."""
    answer = (stimulus > 0) * 1 if answer is None else answer
    table = pd.DataFrame({"subject": "m", "session": np.arange(N) // 500, "x": stimulus})
    table = table.assign(choice=np.arange(N) % 2, answer=answer, mirrored=-stimulus)
    roles = {"choices": {name: n for n, name in enumerate(choices)}}
    declared = {"covariates": COVARIATES, "choice_inputs": inputs}
    truth = ChoiceGLMHMM.from_parameters(weights=weights, baseline=4 * np.eye(len(weights)))
    table["choice"] = truth.simulate(build_design(read_trials(table, roles), declared)).choices
    table["outcome"] = table["choice"] == answer
    return build_design(read_trials(table, roles | ({told: told} if told else {})), declared)


def names_of(weights, given, choices=TWO):
    """In the order of `weights`."""
    weights = np.reshape(weights, (len(weights), len(choices) - 1, -1)) * 1.0
    order, names = describe_states(Traits.of(weights, given), choices)
    return [names[place] for place in np.argsort(order)]


def fitted_names(given, n_states):
    return ChoiceGLMHMM(n_states, n_starts=3).fit_quietly(given).state_names_


def test_a_state_is_named_for_a_side_only_if_it_leans_to_it():
    weights = [[0.2, 0.0], [2, -0.8], [0.3, 2], [3, -0.1], [2, 0.8], [0.6, -0.4]]

    names = names_of(weights, animal(weights, ["x", "bias"]))
    assert names[1:5] == ["Engaged-L", "Biased-R", "Engaged", "Engaged-R"]
    assert {names[0], names[5]} == {"State 5", "State 6"}


@pytest.mark.parametrize("told", ["answer", "outcome"])
@pytest.mark.parametrize(("column", "sign"), [("x", 1), ("mirrored", -1)])
def test_the_task_and_not_a_weights_sign_tells_engaged_from_reversed(told, column, sign):
    weights = [[2.5 * sign, 0], [-3 * sign, 0]]
    design = animal(weights, [column, "bias"], told=told)
    model = ChoiceGLMHMM(2, n_starts=3).fit(design)
    assert model.state_names_ == ["Engaged", "Reversed"]
    correct = design.data.y == (STIMULUS > 0)
    accuracy = correct @ model.posterior(design) / model.posterior(design).sum(axis=0)
    assert accuracy[0] > 0.8 > 0.2 > accuracy[1]


def test_opposite_states_get_neutral_names_if_nothing_says_which_is_right():
    weights = [[3, 0], [-3, 0]]
    design = animal(weights, ["x", "bias"], told=None)
    assert fitted_names(design, 2) == fitted_names(design.data, 2) == ["State 1", "State 2"]
    reversing = (STIMULUS > 0) ^ (np.arange(N) // 100 % 2 == 0)
    design = animal(weights, ["x", "bias"], answer=reversing * 1)
    assert fitted_names(design, 2) == ["State 1", "State 2"]


@pytest.mark.parametrize("sign", [1, -1])
def test_plain_arrays_may_code_the_stimulus_either_way(sign):
    design = animal([[0, 4 * sign], [2, 0.3 * sign]], ["bias", "x"], told=None)
    assert fitted_names(design.data, 2) == ["Engaged", "Biased-1"]


@pytest.mark.parametrize("missing", [[[3, 0], [1.5, 4.5]], [[4, 0], [2, 3]], [[0, 0], [0, 3]]])
def test_a_state_that_mostly_misses_is_not_engaged(missing):
    weights = [[[4, 0], [2, -3]], missing]
    design = animal(weights, ["x", "bias"], THREE)
    assert fitted_names(design, 2) == ["Engaged", "Biased-none"]
    assert fitted_names(design.data, 2) == ["Engaged", "Biased-2"]


def test_three_choices_along_one_stimulus():
    choices, answer = ["low", "middle", "high"], np.digitize(STIMULUS, [-0.5, 0.5])
    weights = [[[4, 2], [8, 0]], [[0, 0], [0.3, 3]], [[-4, 2], [-8, 0]], [[0, 0], [0, 0]]]
    design = animal(weights, ["x", "bias"], choices, answer=answer)
    assert names_of(weights, design, choices) == ["Engaged", "Biased-high", "Reversed", "State 4"]


def test_go_no_go():
    choices, loudness = ["wait", "lick"], np.maximum(STIMULUS, 0)
    weights = [[6, -2.5], [0.5, -3], [0.5, 2.5]]
    design = animal(weights, ["x", "bias"], choices, stimulus=loudness)
    assert fitted_names(design, 3) == ["Engaged", "Biased-wait", "Biased-lick"]


def test_a_bandit_has_no_engaged_state():
    weights = [[3, 0], [-2, 0], [0.2, 2.5], [0.1, 0]]
    design = animal(weights, ["past", "bias"], told="outcome")
    expected = ["Past-choice", "Alternating", "Biased-R", "State 4"]
    assert names_of(weights, design) == names_of(weights, design.data) == expected
    assert fitted_names(animal(weights[:2], ["past", "bias"]), 2) == expected[:2]


def test_the_best_of_poor_states_is_not_engaged():
    weights = [[0.8, 3, 0], [0.3, 0, 0]]
    assert names_of(weights, animal(weights, ["x", "past", "bias"])) == ["Past-choice", "State 2"]


def test_the_ibl_states_keep_their_names(design):
    weights = [
        [8.54, 0.04, 0.31, -1.35],
        [8.93, 0.04, 0.32, 1.13],
        [1.05, 0.63, 0.38, -2.17],
        [1.09, 0.42, 0.46, 1.94],
    ]
    assert names_of(weights, design) == ["Engaged-L", "Engaged-R", "Biased-L", "Biased-R"]


def test_a_state_that_mostly_misses_is_not_engaged_though_it_follows_the_stimulus():
    weights = [[[4, 0], [2, -3]], [[4, 0], [2, 2.2]]]
    assert names_of(weights, animal(weights, ["x", "bias"], THREE), THREE) == [
        "Engaged",
        "Biased-none",
    ]


def test_a_users_own_trace_of_past_choices_is_no_stimulus():
    choice = pd.Series(np.random.default_rng(0).choice([-1, 1], N))
    table = pd.DataFrame({"subject": "m", "session": 1, "choice": choice})
    table["trace"] = choice.shift(fill_value=0).ewm(span=4).mean()
    design = build_design(
        read_trials(table, {"choices": [-1, 1]}), {"choice_inputs": ["trace", "bias"]}
    )
    assert "Engaged" not in names_of([[3, 0], [0, 2]], design)
