"""Files of every released format version keep opening. They hold fits to simulated data."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import build_design, load
from statewise.choice.storage import design_from
from statewise.io.trials.store import load_trials
from statewise.store import load_dataset

STORED = Path(__file__).with_name("stored")


def test_a_version_1_choice_model_opens_whole():
    model = load(STORED / "choice_v1.nc")
    assert model.state_names_ == ["Engaged", "Past-choice"]
    assert model.weights_[0, 0] == pytest.approx(5.126, abs=1e-3)
    assert model.errors_.weights.shape == (2, 1, 4)
    assert model.inputs_[0] == "filtered_choice"
    assert (len(model.starts_), model.converged_, model.recipe_.tau) == (3, True, 4)


def test_version_1_trials_and_their_design_open_whole():
    trials, design = (
        load_trials(STORED / "trials_v1.nc"),
        design_from(load_dataset(STORED / "design_v1.nc")),
    )
    assert list(trials.table) == ["subject", "session", "ild", "drug", "choice"]
    assert_array_equal(np.isnan(trials.choice), trials.table["choice"] == "-")
    assert_array_equal(design.data.y, trials.choice)
    again = design.computed_by(design.recipe)
    assert_allclose(again.data.X, design.data.X, atol=1e-12)
    assert_allclose(again.data.U, design.data.U, atol=1e-12)


def test_a_version_1_model_keeps_the_filters_and_products_that_it_was_fitted_with(tmp_path):
    trials, design = (
        load_trials(STORED / "trials_v1.nc"),
        design_from(load_dataset(STORED / "design_v1.nc")),
    )
    model = load(STORED / "choice_with_misses_v1.nc")
    rebuilt = build_design(trials, model.recipe_.inputs)
    assert (np.abs(rebuilt.data.X - design.data.X).max(axis=0)[1:3] > 0.1).all()
    model.save(tmp_path / "saved_again.nc")
    for stored in (model, load(tmp_path / "saved_again.nc")):
        for given in (trials, design, rebuilt):
            assert stored.log_likelihood(given) == pytest.approx(model.log_likelihood_, abs=1e-9)


def test_a_version_1_spike_model_opens_whole():
    model = load(STORED / "spikes_v1.nc")
    assert model.raw_weights_.shape == (3, 2, 6)
    assert model.transitions_[0, 0] == pytest.approx(0.991, abs=1e-3)
    assert model.stop_reason_ == "converged"
