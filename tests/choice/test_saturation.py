from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from statewise import ChoiceGLMHMM, build_design
from statewise.analyses.choice.stimulus import stimulus_column
from statewise.choice.states.naming import Traits, describe_states
from statewise.choice.storage import design_dataset, design_from
from tests.analyses.choice.cohorts import task

INPUTS = {
    "covariates": {
        "stimulus": {"column": "stimulus", "scale": "sd"},
        "saturation": {"of": "stimulus", "transform": "saturation"},
    },
    "choice_inputs": ["stimulus", "saturation", "bias"],
}


def trials_with(levels, logit=np.sign):
    rng, trials = np.random.default_rng(0), task([10], 500)
    x = rng.choice(levels, len(trials.choice))
    choice = (rng.random(len(x)) < expit(logit(x))).astype(float)
    answer = np.where(x == 0, np.nan, x > 0)
    return replace(trials, table=trials.table.assign(stimulus=x), choice=choice, answer=answer)


CONTRASTS = np.array([-1, -0.25, -0.125, -0.0625, 0, 0.0625, 0.125, 0.25, 1])


@pytest.mark.parametrize("unit", [1e-4, 1e3])
def test_it_is_the_same_in_any_units(unit):
    plain, other = (build_design(trials_with(CONTRASTS * u), INPUTS) for u in (1, unit))
    np.testing.assert_allclose(other.data.X, plain.data.X, atol=1e-9)
    assert abs(np.corrcoef(plain.data.X[:, :2].T)[0, 1]) < 1e-9


@pytest.mark.parametrize("levels", [[-3, 3], [0, 1], [-1, 0, 1], [8, 16]])
def test_levels_that_cannot_bend_get_no_covariate(levels):
    design = design_from(design_dataset(build_design(trials_with(levels), INPUTS)))
    assert design.recipe.names("X") == ["stimulus", "bias"]


def test_it_follows_a_curve_that_levels_off_and_is_reused_on_new_trials():
    def logit(x):
        return 2 * np.tanh(5 * x)

    model = ChoiceGLMHMM(1).fit(build_design(trials_with(CONTRASTS, logit), INPUTS))
    new = trials_with([-1, 0.125])
    expected = expit(logit(new.table["stimulus"]))
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], expected, atol=0.03)


def test_a_state_that_follows_the_stimulus_through_its_saturation_is_engaged():
    design = build_design(trials_with(CONTRASTS), INPUTS)
    x = design.data.X[:, stimulus_column(design.recipe)]
    assert np.corrcoef(x, design.source_matrix()[:, 0])[0, 1] == pytest.approx(1)
    step = np.linalg.lstsq(design.data.X, 1.6 * np.sign(x))[0]
    weights = np.array([[[2.5, 0, 0]], [step], [[0.2, 0, 2]]])
    assert Traits.of(weights, design).engaged.tolist() == [True, True, False]
    assert describe_states(Traits.of(weights[1:], design), "ab")[1] == ["Engaged", "Biased-b"]
