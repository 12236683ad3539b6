from dataclasses import replace

import numpy as np
import pytest

from statewise import build_design, compare_across_days
from statewise.analyses.choice.across_days.figure import sheet
from statewise.choice.inference.parameters import from_arrays
from statewise.choice.simulation import simulate
from statewise.validation.findings import answers_in, significance_tests_in
from tests.analyses.choice.cohorts import DRIVEN, findings, pooled, task
from tests.plots.drawn import drawn, shows

THREE_CHOICES = np.array([[[3.0, 0], [-3, 0]], [[0, 2], [0, -1]]])


def compared(sessions, *, learning=0.0, engaging=0.0, n_folds=3):
    """Subjects differ in bias. The first state's stimulus weight, or its share, may ramp up."""
    trials, rng = task(sessions, 400, n_choices=3), np.random.default_rng(0)
    design, choices = build_design(trials, DRIVEN), []
    for count in sessions:
        own = THREE_CHOICES + rng.normal(0, 0.4, (2, 2, 1)) * [0, 1]
        for now in np.linspace(-1, 1, count):
            weights = own.copy()
            weights[0, :, 0] *= 1 + learning * now
            true = from_arrays(weights, 3.5 * np.eye(2) + [engaging * now, 0], [[0.5], [-0.5]])
            choices.append(simulate(true, design.subset(np.array([len(choices)])), rng).choices)
    design = build_design(replace(trials, choice=np.concatenate(choices)), DRIVEN)
    return compare_across_days(design, pooled(design, 2, n_folds))


@pytest.mark.parametrize("sessions", [[24], [8, 9, 10, 8, 9, 1]], ids=["one", "cohort"])
def test_learning_is_found_and_drawn(sessions):
    summary = compared(sessions, learning=0.9)
    found = findings(summary)
    assert found["weights_change_across_days"].value == 1
    assert ("over sessions" in found["gain_over_static"].meaning) == (len(sessions) == 1)
    assert significance_tests_in(summary)[0].p_value < 0.05
    assert answers_in(summary)[0].text.endswith("the weight of stimulus.")
    axes, _ = drawn(sheet(summary))
    by_day = summary["occupancy"].groupby("number").mean()
    assert shows(axes["b"], by_day[: 24 if len(sessions) == 1 else 9, 0])


def test_subjects_that_differ_and_occupancy_that_changes_are_no_change_of_weights():
    summary = compared([9] * 5, engaging=1.5)
    found = findings(summary)
    assert found["weights_change_across_days"].value == 0
    assert found["walk_size"].value < 0.1
    assert found["preference_walk_size"].value > 0.2
    assert "only a description" in drawn(sheet(summary))[1].notes[0]


@pytest.mark.parametrize("sessions", [[1, 1, 1], [2]])
def test_too_few_sessions_are_said_to_be(sessions):
    summary = compared(sessions)
    assert not findings(summary)
    assert "too few sessions" in drawn(sheet(summary))[1].notes[0]
