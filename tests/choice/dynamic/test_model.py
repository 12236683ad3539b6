import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import statewise as sw
from statewise.choice.example_mice import example_design

LENGTHS = [400] * 16
RAMP = np.linspace(1, 4, 16)


def animal(gains, seed=0):
    """X and y, for an engaged state with these stimulus weights and a biased state."""
    rng, choices = np.random.default_rng(seed), []
    X = np.column_stack([rng.normal(size=400 * len(gains)), np.ones(400 * len(gains))])
    for n, (gain, own) in enumerate(zip(gains, np.split(X, len(gains)), strict=True)):
        true = sw.ChoiceGLMHMM.from_parameters(weights=[[gain, 0], [0, 2]], baseline=4 * np.eye(2))
        choices.append(true.simulate(own, seed=n).choices)
    return X, np.concatenate(choices)


def fitted(X, y, walk_sd=None, **options):
    return sw.DynamicGLMHMM(2, walk_sd, n_starts=2).fit(X, y, lengths=LENGTHS, **options)


@pytest.fixture(scope="module")
def learner():
    return fitted(*animal(RAMP))


def test_a_ramp_is_followed_by_the_weight_that_has_it(learner):
    gain = learner.weight_paths().isel(state=0, choice=0, covariate=0)
    assert np.sqrt(np.mean((gain["weight"].values - RAMP) ** 2)) < 0.35
    assert np.mean((gain["low"].values < RAMP) & (gain["high"].values > RAMP)) > 0.8
    assert learner.walk_sd_[0] > 0.15 > learner.walk_sd_[1]


def test_static_states_hardly_walk():
    assert fitted(*animal(np.full(16, 2.5))).walk_sd_.max() < 0.1


def test_a_given_walk_is_kept():
    assert_allclose(fitted(*animal(RAMP), 0.3).walk_sd_, 0.3)
    still = fitted(*animal(RAMP), 0)
    assert not still.walk_sd_.any()
    assert still.weight_paths()["weight"].std("session").max() < 1e-3


def test_a_covariates_units_do_not_change_the_paths(learner):
    X, y = animal(RAMP)
    scaled = fitted(X * [50, 1], y)
    assert_allclose(scaled.paths_.weights * [50, 1], learner.paths_.weights, atol=0.1)


def test_a_masked_session_teaches_nothing_and_lies_between_its_neighbours():
    (X, y), masked = animal(RAMP), np.arange(16).repeat(400) == 4
    model, other = fitted(X, y, masked=masked), fitted(X, np.where(masked, 1, y), masked=masked)
    assert_array_equal(model.paths_.weights, other.paths_.weights)
    assert_allclose(model.paths_.weights[4], model.paths_.weights[[3, 5]].mean(axis=0), atol=0.01)


def test_sessions_that_were_not_fitted():
    design = example_design()
    model = sw.DynamicGLMHMM(1, walk_sd=0.5).fit(design.subset(np.array([0, 2])))
    first, last = model.paths_.weights

    def static(weights, session):
        glm = sw.ChoiceGLMHMM.from_parameters(weights=weights)
        data = design.data.subset(np.array([session]))
        return glm.log_likelihood(data.X, data.y)

    scores = model.session_log_likelihoods(design)
    assert_allclose(scores[:2], [static(first, 0), static((first + last) / 2, 1)])
    assert_allclose(scores[3], static(model.weights_, 3))  # of another subject
    assert_allclose(model.log_likelihood(design.subset(np.array([1]))), static(last, 1))


def test_a_simulation_follows_the_paths(learner):
    X, _ = animal(RAMP)
    again = fitted(X, learner.simulate(X, lengths=LENGTHS).choices)
    assert np.abs(again.paths_.weights - learner.paths_.weights).mean() < 0.2


def test_a_simulation_from_a_design_is_in_closed_loop():
    design = example_design()
    drawn = sw.DynamicGLMHMM(2, n_starts=2).fit(design).simulate(design).design
    assert drawn.simulated
    assert not np.array_equal(drawn.data.X, design.data.X)
    assert_allclose(drawn.data.U, drawn.computed_by(drawn.recipe).data.U)


def test_bad_arguments_are_refused():
    X, y = animal(RAMP)
    for message, options in {
        "start has 1 states": {"start": sw.ChoiceGLMHMM(1).fit(X, y)},
        "subjects must have one label": {"subjects": ["a"]},
        "masked must hold": {"masked": [True]},
        "does not model response times": {"response_time": np.ones(len(y))},
    }.items():
        with pytest.raises(sw.InputError, match=message):
            fitted(X, y, **options)
