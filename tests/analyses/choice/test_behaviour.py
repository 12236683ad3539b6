"""The summaries' numbers, on cases small enough to work by hand."""

from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
import pytest
from scipy import special

from statewise import ChoiceGLMHMM, build_design
from statewise.analyses.choice.behaviour import engagement
from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.choice.behaviour.engagement import stretched
from statewise.analyses.choice.behaviour.fixed_comparison import with_fixed_transitions
from statewise.analyses.choice.behaviour.summary import describe
from statewise.analyses.choice.behaviour.task import summarise_task
from statewise.analyses.choice.stimulus import stimulus_levels
from statewise.data.trials import Trials
from statewise.validation.findings import findings_in, left_out

# The models here are given, not fitted, so they have no standard errors.
pytestmark = pytest.mark.filterwarnings("ignore:The parameters are not at an optimum")

NAMES = ["Engaged-L", "Biased-R"]
# Subject a has two sessions of 8 and 4 trials, and b one of 4.
STATE = np.array([0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0])
BLOCK = np.array([nan, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0])
SESSIONS = pd.DataFrame(
    {"subject": list("aab"), "session": list("121"), "group": "", "n_trials": [8, 4, 4]}
)
TRIALS = Trials(
    pd.DataFrame({"light": np.tile([-3.0, 3.0], 8)}),
    SESSIONS,
    ("left", "right"),
    choice=STATE * 1.0,
    answer=np.nan_to_num(BLOCK),
    outcome=np.where(STATE, -1.0, 1.0),
    block=BLOCK,
)
INPUTS = {
    "covariates": {
        "signal": {"column": "light", "scale": "sd"},
        "start": {"bump": {"centre": 0, "half_width": 2}},
        "won": {"role": "outcome", "lag": 1},
    },
    "choice_inputs": ["bias", "signal"],
    "transition_inputs": ["start", "won"],
}


def cohort_of(V, order=(0, 1)):
    """A model that stays with probability 0.9 and 0.75 at V = 0, and trials in known states."""
    design, order = build_design(TRIALS, INPUTS), np.array(order)
    design = replace(design, answer=np.tile([0.0, 1.0], 8))  # so that the light is worth following
    model = ChoiceGLMHMM.from_parameters(
        weights=[[-1, 4], [2, 0]], baseline=np.log([[9, 1], [1, 3]]), transition_weights=V
    )
    model.adopt_parameters(model.parameters_, design.recipe).reorder(
        order, [NAMES[k] for k in order]
    )
    times = np.where((np.arange(16) < 12) == STATE, 2.0, 0.5)  # b is faster when disengaged
    return CohortStates(
        design,
        model,
        [model] * 2,
        [model.parameters_] * 2,
        np.ones(2),
        np.eye(2)[STATE][:, order],
        BLOCK,
        times,
    )


def described(V):
    summary = describe(cohort_of(V))
    return summary, {finding.name: finding.value for finding in findings_in(summary)}


def test_findings_of_known_states(monkeypatch):
    assert "10 response times" in left_out(described(np.zeros((2, 2)))[0])["response_times"]
    monkeypatch.setattr(engagement, "FEWEST_TIMES", 1)
    summary, found = described(np.zeros((2, 2)))
    assert found["matching_occupancy"] == pytest.approx(9 / 15)
    # The block that spans two sessions is two blocks, and neither is ever matched.
    assert summary["first_switch"].values.tolist() == [0, 1, 1]
    assert summary["first_switch"].attrs["never"] == 2
    assert found["first_switch_median"] == 1.5
    assert [found[f"subject_run_median_{n}"] for n in NAMES] == [4, 3]  # of 5, 3 and of 3, 4, 1
    assert summary["slowing"].sel(estimate="value").values.tolist() == [1.5, -1.5]
    assert found["share_slower_disengaged"] == 0.5
    shares = summary["occupancy"].sel(estimate="value", state="Biased-R")
    assert shares.values == pytest.approx([8 / 16, 4 / 9, 4 / 6])
    assert summary["state_changes"].values.tolist() == [1]


def test_curves_are_in_the_users_units():
    summary, _ = described(np.zeros((2, 2)))
    assert summary.attrs["stimulus"] == "signal"
    assert summary["level"].values == pytest.approx([-3, 3])
    right = summary.sel(choice="right")
    assert right["state_curve"].values == pytest.approx(special.expit([[-5, 2], [3, 2]]))
    assert right["observed_curve"].sel(estimate="value").values == pytest.approx([3 / 6, 4 / 6])


def test_transition_summaries_follow_the_inputs():
    V = np.array([[1.0, -0.5], [3.0, 1.5]])
    summary, found = described(V)
    assert found["reward_weight_gap"] == pytest.approx(2)
    assert summary["warm_up_effect"].values == pytest.approx(np.array([[-1, 1], [-0.5, 0.5]]))
    by_reward = summary["disengaged_by_reward"].sel(estimate="value")
    assert by_reward.values == pytest.approx([5 / 6, 1 / 7])


def test_fixed_states_are_matched_before_they_are_compared(monkeypatch):
    monkeypatch.setattr(engagement, "FEWEST_TIMES", 1)
    V = np.zeros((2, 2))
    summary = describe(with_fixed_transitions(cohort_of(V), cohort_of(V, order=(1, 0))))
    assert summary["agreement"].values == pytest.approx(np.eye(2))
    assert summary["weights_fixed"].values == pytest.approx(summary["weights"].values)
    assert summary["slowing_fixed"].equals(summary["slowing"])


def test_a_neutral_state_is_engaged_if_it_follows_the_stimulus():
    cohort = cohort_of(np.zeros((2, 2)))
    model = ChoiceGLMHMM.from_parameters(weights=[[0, 4], [1, 3], [0, 1]])
    model.state_names_[0] = "Engaged-L"
    assert replace(cohort, pooled=model).engaged.tolist() == [True, True, False]


def test_blocks_that_a_session_cuts_short_have_no_length():
    task = summarise_task(TRIALS)
    assert task["block_length"].values.tolist() == [2, 4, 2]
    assert task["example_rewarded"].sel(choice="right").values.tolist() == [0, 0, 0, 0]


def test_sessions_of_any_length_stretch_to_the_same_points():
    points = stretched(np.array([1, 0, 1, 1, 1, 3, 0, 6.0]), np.array([1, 4, 3]), 2)
    assert points == pytest.approx(np.array([[1, 1], [0.5, 1], [2, 4]]))


def test_a_continuous_stimulus_is_binned_even_if_it_is_mostly_zero():
    levels, level = stimulus_levels(np.arange(110.0))
    assert np.ptp(np.bincount(level)) <= 2
    assert len(levels) == 11
    levels, _ = stimulus_levels(np.append(np.zeros(1000), np.arange(1.0, 22)))
    assert levels.tolist() == [0, 11]
