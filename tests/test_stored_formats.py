"""Files of every released format version keep opening. They hold fits to simulated data."""

from pathlib import Path

import pytest

from statewise import load

STORED = Path(__file__).with_name("stored")


def test_a_version_1_choice_model_opens_whole():
    model = load(STORED / "choice_v1.nc")
    assert model.state_names_ == ["Engaged", "Past-choice"]
    assert model.weights_[0, 0] == pytest.approx(5.126, abs=1e-3)
    assert model.errors_.weights.shape == (2, 1, 4)
    assert model.inputs_[0] == "filtered_choice"
    assert (len(model.starts_), model.converged_, model.recipe_.tau) == (3, True, 4)


def test_a_version_1_spike_model_opens_whole():
    model = load(STORED / "spikes_v1.nc")
    assert model.raw_weights_.shape == (3, 2, 6)
    assert model.transitions_[0, 0] == pytest.approx(0.991, abs=1e-3)
    assert model.stop_reason_ == "converged"
