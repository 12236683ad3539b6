"""The units of interactions, and the rewards of simulated choices."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from statewise import ChoiceGLMHMM, build_design, load, read_trials
from statewise.choice.covariates.scaling import describe_units

N = 8_000


def trials_of(roles=None, **columns):
    table = pd.DataFrame({"subject": "m", "session": np.arange(N) // 400, **columns})
    return read_trials(table, {"choices": [0, 1], **(roles or {})})


@pytest.mark.parametrize(("unit", "scale"), [(1, "sd"), (100, "auto"), (0.001, "auto")])
def test_an_interaction_that_abolishes_the_stimulus_has_the_opposite_weight(unit, scale):
    rng = np.random.default_rng(0)
    ild, drug = rng.choice([-20, -8, -2, 2, 8, 20], N), np.arange(N) // 400 % 2
    choice = rng.random(N) < expit(1.9 * ild / ild.std() * (1 - drug))
    covariates = {"s": {"column": "ild", "scale": scale}, "both": {"product": ["s", "drug"]}}
    design = build_design(
        trials_of(ild=ild * unit, drug=drug, choice=choice),
        {"covariates": covariates, "choice_inputs": ["s", "both", "bias"]},
    )
    assert_allclose(ChoiceGLMHMM(1).fit(design).weights_[0], [1.9, -1.9, 0], atol=0.15)
    sd = f"{ild.std() * unit:.3g}"
    assert f"per {sd} of s; per {sd} of both;" in describe_units(design.recipe, "X")


@pytest.mark.parametrize("pupil", [{"scale": "standard"}, {}])
def test_a_product_is_that_of_its_factors_as_they_enter(pupil, tmp_path):
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(0, 50, N), "size": rng.normal(900, 30, N)}
    trials = trials_of(choice=rng.integers(2, size=N), drug=rng.choice(list("abc"), N), **columns)
    covariates = {
        "pupil": {"column": "size", **pupil},
        "dose": {"column": "drug", "categorical": True},
        "two": {"product": ["x", "pupil"]},
        "three": {"product": ["two", "dose"]},
    }
    inputs = ["x", "pupil", "dose", "two", "three", "bias"]
    design = build_design(trials, {"covariates": covariates, "choice_inputs": inputs})
    x, size, b, c, *products, _ = design.data.X.T
    assert_allclose([size.mean(), size.std()], [0, 1], atol=1e-9)
    assert_allclose(products, [x * size, x * size * b, x * size * c], atol=1e-9)
    model = ChoiceGLMHMM(1).fit(design)
    model.save(tmp_path / "model.nc")
    assert load(tmp_path / "model.nc").log_likelihood(trials) == pytest.approx(
        model.log_likelihood_
    )


def simulated_task(rates, roles):
    """A guesser's rewards, by (answer, choice), in the task that pays at these `rates`."""
    rng = np.random.default_rng(0)
    answer, choice = rng.integers(2, size=(2, N))
    paid = rng.random(N) < np.array(rates)[answer, choice]
    trials = trials_of(roles | {"outcome": "paid"}, answer=answer, choice=choice, paid=paid)
    covariates = {"reward": {"role": "outcome", "lag": 1}}
    design = build_design(trials, {"covariates": covariates, "choice_inputs": ["reward"]})
    run = ChoiceGLMHMM.from_parameters(weights=[[0.0]]).simulate(design, seed=1).design
    assert_allclose(run.data.X[1:400, 0], run.outcome[:399])
    return pd.crosstab(answer, run.data.y, run.outcome > 0, aggfunc="mean").to_numpy()


@pytest.mark.parametrize(
    ("rates", "tolerance"),
    [([[1, 0], [0, 1]], 0), ([[0, 0], [0, 1]], 0), ([[0.8, 0.2], [0.1, 0.6]], 0.04)],
    ids=["two choices", "go/no-go", "probabilistic"],
)
def test_simulated_rewards_follow_the_tasks(rates, tolerance):
    assert_allclose(simulated_task(rates, {"answer": "answer"}), rates, atol=tolerance)


def test_a_choice_that_never_pays_is_not_rewarded_where_the_answer_is_unknown():
    assert_allclose(simulated_task([[0, 0], [0, 1]], {})[:, 0], 0)
