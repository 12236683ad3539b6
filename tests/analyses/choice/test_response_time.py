from dataclasses import replace

import numpy as np
import pytest

from statewise import ChoiceGLMHMM, build_design, compare_response_time
from tests.analyses.choice.cohorts import FIXED, TWO_STATES, findings, played, pooled, task

INPUTS = FIXED | {"response_time_inputs": ["cue"]}
TIMING = {"response_time_weights": [[-1.0, 0.2], [0.0, -0.3]], "response_time_spread": [0.3, 0.7]}


@pytest.fixture(scope="module")
def trials():
    trials = played(task([10, 10], 500), INPUTS, TWO_STATES | TIMING)
    for first, value in enumerate([np.nan, 0.0, -0.2]):
        trials.response_time[first * 5 :: 17] = value
    return trials


def compared(trials):
    return compare_response_time(trials, INPUTS, pooled(build_design(trials, INPUTS)))


def test_each_states_regression_is_recovered_and_helps_with_the_choices(trials):
    summary = compared(trials)
    for name, truth in TIMING.items():
        np.testing.assert_allclose(summary[name], truth, atol=0.04)
    np.testing.assert_allclose(summary["weights"][:, 0], TWO_STATES["weights"], atol=0.25)
    np.testing.assert_allclose(summary["model_density"], summary["observed_density"], atol=0.15)
    assert findings(summary)["response_time_gain"].low > 0.01
    assert "missing or non-positive" in summary.attrs["notes"]


def test_a_time_that_is_left_out_leaves_its_choice_in(trials):
    design = build_design(trials, INPUTS, response_time=True)
    X, y, lengths = design.data.X, design.data.y, design.data.lengths
    unusable = np.resize([np.nan, 0, -1], len(y))
    timed = ChoiceGLMHMM.from_parameters(**TWO_STATES, **TIMING)
    assert timed.log_likelihood(
        X, y, lengths=lengths, response_time=unusable, Z=design.data.Z
    ) == pytest.approx(
        ChoiceGLMHMM.from_parameters(**TWO_STATES).log_likelihood(X, y, lengths=lengths)
    )


def test_a_trials_own_time_changes_no_prediction_of_its_choice(trials):
    model = ChoiceGLMHMM.from_parameters(**TWO_STATES, **TIMING)
    design = build_design(trials, INPUTS, response_time=True)

    def with_time(rows):
        times = trials.response_time.copy()
        times[rows] = 30.0
        return replace(design, data=replace(design.data, response_time=times))

    trial = np.flatnonzero(design.data.timed)[100]
    before, after = model.predict_proba(design), model.predict_proba(with_time(trial))
    np.testing.assert_allclose(after[: trial + 1], before[: trial + 1], rtol=1e-12)
    assert abs(after[trial + 1] - before[trial + 1]).max() > 1e-4
    np.testing.assert_allclose(
        model.session_log_likelihoods(with_time(np.cumsum(trials.lengths) - 1)),
        model.session_log_likelihoods(design),
        rtol=1e-12,
    )
