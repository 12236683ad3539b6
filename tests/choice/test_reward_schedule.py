"""A bandit's rewards: from the table, through closed-loop simulation, to the checks."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import statewise as sw
from benchmarks.foragers import foragers, table_settings
from statewise.analyses.choice.checks.statistics import Statistics, staying
from statewise.io.trials.store import load_trials, save_trials

VALUE = {"covariates": {"value": {"q_learning": {}}}, "choice_inputs": ["value", "bias"]}


@pytest.mark.parametrize("baited", [False, True])
def test_the_schedule_is_read_and_stored(baited, tmp_path):
    table = foragers([0.3], [0.2], baited=baited)
    in_percent = table.assign(p_L=100 * table["p_L"], p_R=100 * table["p_R"])
    save_trials(sw.read_trials(in_percent, table_settings()), tmp_path / "trials.nc")
    trials = load_trials(tmp_path / "trials.nc")
    assert trials.baited == baited
    assert_allclose(trials.reward_probabilities, table[["p_L", "p_R"]])
    assert_array_equal(trials.block, table["p_R"] > table["p_L"])


def test_what_is_no_probability_is_refused():
    table = foragers([0.3], [0.2], trials=5)
    table.loc[3, "p_R"] = 6
    with pytest.raises(sw.InputError, match="'p_R' holds 6"):
        sw.read_trials(table, table_settings())


@pytest.mark.parametrize(("baited", "named"), [(False, True), (True, True), (False, False)])
def test_a_random_agent_earns_what_the_task_would_pay_it(baited, named):
    settings = table_settings() | ({} if named else {"reward_probabilities": {}})
    table = foragers([0.3], [0.2], baited=baited, sessions=20)
    design = sw.build_design(sw.read_trials(table, settings), VALUE)
    model = sw.ChoiceGLMHMM(1).fit(design)
    model.parameters_.weights[:] = 0
    simulated = model.simulate(design).design
    best = simulated.data.y == (table["p_R"] > table["p_L"])
    paid = [(simulated.outcome[rows] > 0).mean() for rows in (best, ~best)]
    # A choice that is made half of the time holds a baited reward with probability 2p / (1 + p).
    expected = [2 * p / (1 + p) if baited else p for p in (0.6, 0.1)]
    if named:
        assert_allclose(paid, expected, atol=0.03)
    else:  # an estimate from the real outcomes, whose replay would pay both alike
        assert paid[0] - paid[1] > 0.25
    assert not design.replayed()
    assert_allclose(simulated.computed_by(design.recipe).data.X, simulated.data.X)


def test_staying_by_hand():
    trials = sw.read_trials(foragers([0.3], [0.2], sessions=2, trials=4), table_settings())
    choice, outcome = [0, 1, 1, 0, 0, np.nan, 0, 0], [1, -1, 1, 1, -1, -1, -1, 1]
    design = sw.build_design(
        replace(trials, choice=np.array(choice), outcome=np.array(outcome)), VALUE
    )
    assert_array_equal(staying(design), [1, 1, 0, np.nan])


def test_only_a_model_that_learns_passes_the_checks():
    trials = sw.read_trials(foragers([0.3] * 4, [0.2] * 4, baited=True), table_settings())
    habit = {"covariates": {"last": {"role": "choice", "lag": 1}}, "choice_inputs": ["last"]}
    for inputs, learns in ((VALUE, True), (habit, False)):
        design = sw.build_design(trials, inputs)
        statistics = Statistics(design, trials.block)
        real = statistics.measure(design)
        made = statistics.measure(sw.ChoiceGLMHMM(1).fit(design).simulate(design).design)
        for name in ("staying", "adaptation"):
            assert (np.abs(real[name] - made[name]).mean() < 0.06) == learns, name
