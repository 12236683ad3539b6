"""The contract that every model keeps. A new model adds a line to `CASES`."""

import copy
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import statewise as sw
from statewise.choice.example_mice import example_design
from statewise.errors import NotFitted
from statewise.estimator import Estimator, StateModel

pytestmark = pytest.mark.filterwarnings("ignore::statewise.errors.FitWarning")


def spike_design(rates=(0.2, 2.0), seed=0):
    """Three neurons, whose mean count goes through `rates` in each of 15 trials."""
    means = np.tile(np.repeat(rates, 100 // len(rates)), 15)
    counts = np.random.default_rng(seed).poisson(means[:, None], (1500, 3))
    return sw.from_counts(counts, {}, [100] * 15, bin_width=0.05)


def given_choice_model(fitted, design):
    names = ("weights", "baseline", "transition_weights", "initial")
    return type(fitted).from_parameters(**{name: getattr(fitted, f"{name}_") for name in names})


def given_drifting_model(fitted, design):
    names = ("weights", "lapses", "spreads", "time_constants")
    return type(fitted).from_parameters(**{name: getattr(fitted, f"{name}_") for name in names})


def given_spike_model(fitted, design):
    names = ("weights", "transitions", "initial", "dispersion", "history")
    parameters = {name: getattr(fitted, f"{name}_") for name in names}
    return type(fitted).from_parameters(design, **parameters, distribution=fitted.distribution)


class Case(NamedTuple):
    settings: dict  # for a quick fit
    too_brief: dict  # with which the fit cannot converge
    make_design: Callable
    count_observations: Callable
    given: Callable | None  # the fitted model again, through `from_parameters`


CASES = {
    "ChoiceGLMHMM": Case(
        {"n_states": 2, "n_starts": 2},
        {"max_passes": 1},
        example_design,
        lambda design: np.isfinite(design.data.y).sum(),
        given_choice_model,
    ),
    "DriftingGLM": Case(
        {"drifting": ["stimulus", "bias"]},
        {"max_passes": 1},
        example_design,
        lambda design: np.isfinite(design.data.y).sum(),
        given_drifting_model,
    ),
    "DynamicGLMHMM": Case(
        {"n_states": 2, "n_starts": 2},
        {"max_passes": 1},
        example_design,
        lambda design: np.isfinite(design.data.y).sum(),
        None,
    ),
    "SpikeGLMHMM": Case(
        {"n_states": 2, "n_starts": 2, "penalty": [1.0, 2.0, 3.0], "drift": False, "n_jobs": -1},
        {"max_iterations": 1},
        spike_design,
        lambda design: design.n_bins,
        given_spike_model,
    ),
    "SpikeLatents": Case(
        {"n_latents": 1}, {"max_iterations": 1}, spike_design, lambda design: design.n_bins, None
    ),
}


@pytest.fixture(scope="module", params=CASES)
def name(request):
    return request.param


@pytest.fixture
def model(name):
    return getattr(sw, name)(**CASES[name].settings)


@pytest.fixture(scope="module")
def design(name):
    return CASES[name].make_design()


@pytest.fixture(scope="module")
def fitted(name, design):
    return getattr(sw, name)(**CASES[name].settings).fit(design)


def test_every_public_model_is_under_the_contract():
    classes = [name for name in sw.__all__ if isinstance(getattr(sw, name), type)]
    assert {name for name in classes if issubclass(getattr(sw, name), Estimator)} == set(CASES)


def test_the_settings_are_held_as_given(name, model):
    assert all(model.get_params()[key] is value for key, value in CASES[name].settings.items())


def test_a_clone_has_no_fit_and_finds_the_same_one(fitted, design):
    twin = clone(fitted)
    assert twin.get_params() == fitted.get_params()
    assert not twin.has_parameters
    assert twin.fit(design) is twin
    assert twin.log_likelihood_ == fitted.log_likelihood_


def test_an_assigned_setting_takes_effect(name, model, fitted, design):
    for key, value in CASES[name].too_brief.items():
        setattr(model, key, value)
    with pytest.warns(sw.FitWarning, match="did not converge") as raised:
        model.fit(design)
    assert [str(one.message) for one in raised] == model.warnings_
    assert raised[0].filename == __file__
    assert fitted.converged_
    assert not model.converged_


def test_every_assigned_setting_is_checked_by_fit(model, design):
    for key in model.get_params():
        spoilt = clone(model)
        setattr(spoilt, key, "nonsense")
        with pytest.raises(sw.InputError, match=key):
            spoilt.fit(design)


def test_set_params_changes_all_or_nothing(name, model):
    before, changes = model.get_params(), CASES[name].too_brief
    key = next(iter(changes))
    with pytest.raises(sw.InputError, match=f"Did you mean '{key}'"):
        model.set_params(**changes, **{key[:-1]: 1})
    with pytest.raises(sw.InputError, match=key):
        model.set_params(**{key: -1})
    assert model.get_params() == before
    assert model.set_params(**changes) is model
    assert model.get_params() == before | changes


def test_a_model_of_another_kind_is_refused(name, model, fitted, design):
    other = sw.ChoiceGLMHMM if name == "DriftingGLM" else sw.DriftingGLM
    wanted = "ChoiceGLMHMM" if name == "DynamicGLMHMM" else name  # it starts from static states
    with pytest.raises(sw.InputError, match=f"start must be a {wanted}, not {other.__name__}"):
        model.fit(design, start=other())
    if name != "ChoiceGLMHMM":
        with pytest.raises(sw.InputError, match=f"pooled must be a ChoiceGLMHMM, not {name}"):
            sw.fit_subjects(fitted, design)


def test_an_unfitted_model_says_so(model, design, tmp_path):
    for use in (
        lambda: model.converged_,
        lambda: model.warnings_,
        lambda: model.score(design),
        lambda: model.save(tmp_path / "fit.nc"),
    ):
        with pytest.raises(NotFitted):
            use()
    assert not list(tmp_path.iterdir())


def test_the_score_is_the_log_likelihood_of_one_observation(name, fitted, design):
    total = fitted.log_likelihood(design)
    assert_allclose(fitted.score(design), total / CASES[name].count_observations(design))
    assert_allclose(fitted.log_likelihood_, total, atol=0.01)


def test_the_states_agree(fitted, design):
    if not isinstance(fitted, StateModel):
        pytest.skip("it has no hidden states")
    smoothed, filtered = fitted.posterior(design), fitted.filtered_states(design)
    assert_allclose(smoothed.sum(axis=1), 1)
    assert_allclose(smoothed[-1], filtered[-1])
    assert_allclose(fitted.predicted_states(design)[0], fitted.initial_)
    assert np.mean(fitted.viterbi(design) == smoothed.argmax(axis=1)) > 0.8


def test_given_parameters_have_a_status(name, fitted, design, tmp_path):
    if CASES[name].given is None:
        pytest.skip("it has no from_parameters")
    given = CASES[name].given(fitted, design)
    given.save(tmp_path / "given.nc")
    for one in (given, sw.load(tmp_path / "given.nc")):
        assert (one.converged_, one.warnings_) == (False, [])
        assert "given parameters" in repr(one)
        assert_allclose(one.score(design), fitted.score(design))


def test_saved_and_copied_models_are_the_same(fitted, design, tmp_path):
    fitted.save(tmp_path / "fit.nc")
    for other in (
        sw.load(tmp_path / "fit.nc"),
        copy.deepcopy(fitted),
        pickle.loads(pickle.dumps(fitted)),
    ):
        assert (type(other), other.settings()) == (type(fitted), fitted.settings())
        assert other.score(design) == fitted.score(design)
        for status in ("converged_", "warnings_", "log_likelihood_", "gradient_norm_"):
            assert getattr(other, status) == getattr(fitted, status)
    with pytest.raises(sw.InputError, match="subject"):
        sw.load(tmp_path / "fit.nc", subject="nobody")


def test_a_changed_setting_leaves_the_fit_as_it_was(fitted, design, tmp_path):
    if not isinstance(fitted, StateModel):
        pytest.skip("it has no hidden states")
    copy.copy(fitted).set_params(n_states=5).save(tmp_path / "fit.nc")
    assert_array_equal(sw.load(tmp_path / "fit.nc").posterior(design), fitted.posterior(design))


def test_the_repr_makes_the_model_again(name, model, fitted):
    assert eval(repr(model), {name: type(model)}).get_params() == model.get_params()
    assert repr(fitted).startswith(f"{model!r}: log-likelihood {fitted.log_likelihood_:,.2f}")


def test_scikit_learn_is_not_needed():
    uses = "; ".join(f"sw.{name}().get_params()" for name in CASES)
    code = f"import sys; sys.modules['sklearn'] = None; import statewise as sw; {uses}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("make_design", [example_design, spike_design])
def test_cross_validation_has_one_form(make_design):
    scores = sw.cross_validate(make_design(), [2, 1], folds=3, n_starts=1)
    assert scores["bits"].dims == ("n_states",)
    assert scores["fold_bits"].dims == ("fold", "n_states")
    assert scores["bits"].sel(n_states=2) > max(scores["bits"].sel(n_states=1), 0)


@pytest.mark.parametrize(("rates", "n_states"), [((1.0,), 1), ((0.2, 2.0), 2)])
def test_cross_validation_finds_the_number_of_spike_states(rates, n_states):
    assert sw.cross_validate(spike_design(rates), [1, 2, 3])["preferred"] == n_states
