"""What missed and forced trials do to the history."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import ChoiceGLMHMM, InputError, build_design, read_trials
from statewise.analyses.choice.behaviour.task import summarise_task
from statewise.analyses.choice.record.sections import exclusions
from statewise.choice.storage import design_dataset, design_from
from statewise.io.trials.store import load_trials, save_trials

REWARD = {"role": "outcome", "lag": 1}


def session(choices, rewards, settings=None, **columns):
    """A dash is a trial with no response."""
    table = pd.DataFrame({"choice": list(choices), "reward": rewards, **columns})
    roles = {"choices": ["L", "R"], "no_response": "-", "outcome": "reward"}
    return read_trials(table.assign(subject="m", session=1), roles | (settings or {}))


def design_of(trials, covariate, **others):
    covariates = {"v": covariate | {"scale": "none"}, **others}
    return build_design(trials, {"covariates": covariates, "choice_inputs": ["v"]})


def values(trials, covariate, **others):
    return design_of(trials, covariate, **others).data.X[:, 0]


@pytest.mark.parametrize(
    "covariate",
    [
        REWARD | {"filter": 4},
        {"role": "choice", "lag": 2, "filter": 4},
        {"column": "x", "lag": 1, "filter": 4},
        {"product": ["past", "x"], "filter": 4},
        {"of": "running", "lag": 1},
    ],
)
def test_a_run_of_misses_leaves_a_filter_of_the_history_as_it_was(covariate):
    others = {"past": REWARD, "running": {"role": "outcome", "filter": 4}}
    whole = session("-LLR-----LR", [0, 0, 0, 1, *[0] * 5, 1, 0], x=[9, 1, 2, 3, *[4] * 6, 5])
    without = session("LLRLR", [0, 0, 1, 1, 0], x=[1, 2, 3, 4, 5])
    expected = values(without, covariate, **others)[[0, 0, 1, 2, *[3] * 6, 4]]
    assert_allclose(values(whole, covariate, **others), expected)


@pytest.mark.parametrize(
    "covariate", [{"column": "missed", "lag_counts": "trials"}, {"role": "no_response"}]
)
def test_the_previous_miss_can_be_declared(covariate):
    trials = session("R-L--R", [1, 0, 1, 0, 0, 0], missed=[0, 1, 0, 1, 1, 0])
    expected = pd.Series([0, 0, 1, 0, 1, 1])
    assert_array_equal(values(trials, covariate | {"lag": 1}), expected)
    assert_allclose(
        values(trials, covariate | {"lag": 1, "filter": 3}), expected.ewm(span=3).mean()
    )


@pytest.mark.parametrize(
    "covariate", [{"column": "missed"}, {"of": "missed"}, {"column": "kind", "categorical": True}]
)
def test_a_lag_that_would_skip_every_mark_is_refused(covariate):
    trials = session("R-LR", [1, 0, 1, 0], missed=[0, 1, 0, 0], kind=list("amba"))
    with pytest.raises(InputError, match="lag_counts: trials"):
        values(trials, covariate | {"lag": 1})


def test_forced_trials_are_history_but_are_not_scored(tmp_path):
    kind = ["free", "forced", "free", "free", "forced", "free"]
    trials = session("LRLLRR", [1, 1, 0, 1, 1, 0], {"forced": {"kind": "forced"}}, kind=kind)
    save_trials(trials, tmp_path / "trials.nc")
    trials = load_trials(tmp_path / "trials.nc")
    assert "2 forced trials" in exclusions(summarise_task(trials)).caption
    design = design_from(design_dataset(design_of(trials, {"role": "choice", "lag": 1})))
    assert_array_equal(design.data.X[:, 0], [0, -1, 1, -1, -1, 1])
    assert_array_equal(design.data.y, [0, np.nan, 0, 0, np.nan, 1])
    assert_array_equal(values(trials, REWARD), [0, 1, 1, -1, 1, 1])
    coin = ChoiceGLMHMM.from_parameters(weights=[[0.0]])
    assert coin.log_likelihood(design) == pytest.approx(4 * np.log(0.5))
    repeater = ChoiceGLMHMM.from_parameters(weights=[[50.0]])
    simulated = repeater.simulate(design.subset(np.array([0]))).choices
    assert_array_equal(simulated[1:], [np.nan, 1, 1, np.nan, 1])
