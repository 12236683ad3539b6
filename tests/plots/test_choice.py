import matplotlib as mpl
import pytest
from matplotlib import pyplot

from statewise import ChoiceGLMHMM, DriftingGLM, InputError, build_design, cross_validate
from statewise.plots.choice import plot_drift, plot_scores, plot_states, plot_weights
from tests.analyses.choice.studies import HISTORY, make_trials
from tests.plots.drawn import shows


@pytest.fixture(scope="module")
def fitted():
    mpl.use("agg")
    design = build_design(make_trials({r"$\x$": 3}), HISTORY, tau=4)
    yield ChoiceGLMHMM(2, n_starts=2).fit(design), design
    pyplot.close("all")


def test_each_plot_shows_the_models_numbers(fitted):
    model, design = fitted
    assert shows(plot_weights(model), model.weights_[1])
    centred = model.transition_weights_ - model.transition_weights_.mean(axis=0)
    assert shows(plot_weights(model, transitions=True), centred[0, :1])
    axes = plot_states(model, design, session=1)
    axes.figure.canvas.draw()  # the subject's name is no valid mathtext
    assert shows(axes, model.posterior(design)[120:241, 0])
    scores = cross_validate(design, n_states=[2, 1], folds=3, n_starts=1)
    assert shows(plot_scores(scores), scores["bits"].sortby("n_states").values)


def test_a_model_of_arrays_is_drawn_on_the_axes_given():
    _, axes = pyplot.subplots()
    model = ChoiceGLMHMM.from_parameters(weights=[[1, 2], [3, 4]])
    assert plot_weights(model, axes=axes) is axes
    assert shows(axes, [3, 4])
    with pytest.raises(InputError, match="fixed transitions"):
        plot_weights(model, transitions=True)


def test_mistakes_are_named(fitted):
    with pytest.raises(InputError, match="from 0 to 2, not 3"):
        plot_states(*fitted, session=3)
    with pytest.raises(InputError, match="not fitted"):
        plot_weights(ChoiceGLMHMM())


def test_the_drift_plot_shows_one_subjects_paths(fitted):
    design = build_design(make_trials({"a": 2, r"$\x$": 2}), HISTORY, tau=4)
    paths = DriftingGLM().fit(design).weight_paths(design)
    own = paths["weight"].values[paths["subject"] == r"$\x$"]
    axes = plot_drift(paths, r"$\x$")
    axes.figure.canvas.draw()
    assert all(shows(axes, path) for path in own.T)
    assert shows(plot_drift(paths.isel(covariate=0), r"$\x$"), own[:, 0])
    with pytest.raises(InputError, match="no subject 'b'"):
        plot_drift(paths, "b")
