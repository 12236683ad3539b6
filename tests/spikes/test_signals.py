"""Continuous signals as regressors."""

from dataclasses import replace

import numpy as np
import pytest

from statewise import SpikeGLMHMM, bin_recording, from_counts
from statewise.data.recording import Signal
from statewise.errors import InputError
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.store import load_dataset, save_dataset
from tests.spikes.test_binning import steady

TIMES = np.arange(-10, 215, 1 / 30)


def binned(values, times=TIMES, name="x", **covariate):
    recording = replace(steady(), signals={name: Signal(times, values)})
    return bin_recording(recording, {"signals": [{"name": name, **covariate}]})


def column(design, name="x"):
    return design.scalars[:, design.scalar_names.index(name)]


@pytest.mark.parametrize("rate", [1, 7.3, 30, 1000])
def test_a_signal_at_any_rate_is_its_mean_in_each_bin(rate):
    times = np.random.default_rng(0).permutation(np.arange(0, 210, 1 / rate))
    design = binned(3 * times, times)
    np.testing.assert_allclose(column(design), 3 * (design.times + 0.025))
    assert design.scored.all()


def test_a_fast_oscillation_is_not_aliased():
    times = np.arange(0, 210, 0.001)
    np.testing.assert_allclose(column(binned(np.sin(40 * np.pi * times), times)), 0, atol=1e-6)


@pytest.mark.parametrize(("mark", "valid"), [(np.nan, None), (0, None), (-1, {"min": 0})])
def test_a_blink_is_bridged_but_a_long_gap_is_not_scored(mark, valid):
    missing = (abs(TIMES - 12) < 0.15) | (abs(TIMES - 23) < 1) | (TIMES > 180)
    design = binned(np.where(missing, mark, 20 + TIMES), name="pupil", valid=valid)
    np.testing.assert_allclose(
        column(design, "pupil")[design.scored], 20.025 + design.times[design.scored]
    )
    lost = design.times[~design.scored]
    np.testing.assert_allclose([lost.min(), lost.max()], [22, 23.95], atol=0.051)
    assert design.trials.index.tolist() == list(range(1, 19))
    assert "1 short gaps" in " ".join(design.notes)


def test_speed_and_velocity_from_a_position():
    path = np.column_stack([-3 * TIMES, 4 * TIMES + 500 * (TIMES > 23)])
    path[abs(TIMES - 23) < 1] = np.nan  # the animal is found again elsewhere
    design = binned(path, derive="speed")
    np.testing.assert_allclose(column(design), 5)
    np.testing.assert_allclose(column(binned(path, derive="velocity"), "x 1"), -3)


def test_a_kernel_follows_a_pulse_as_it_does_an_event():
    pulse, both = 1.0 * (np.arange(600) == 300), ["before", "after"]
    given = {"bin_width": 0.05, "windows": {"x": both}}
    event = from_counts(np.ones((600, 1)), {"x": pulse}, **given)
    signal = from_counts(np.ones((600, 1)), signals={"x": pulse}, **given)
    assert np.flatnonzero(signal.scored)[[0, -1]].tolist() == [51, 548]
    for j, name in enumerate(event.regressors[1:11]):
        expected = event.events.toarray()[signal.scored, j]
        np.testing.assert_allclose(column(signal, name)[signal.scored], expected, atol=1e-9)


def test_counts_bridge_no_gap_between_trials():
    values = np.r_[1, np.nan, 3, np.nan, 9, 8, 7, 6]
    design = from_counts(np.ones((8, 1)), lengths=[4, 4], bin_width=0.05, signals={"x": values})
    np.testing.assert_allclose(column(design)[design.scored], [1, 2, 3, 9, 8, 7, 6])


def test_a_signals_weight_is_recovered_from_a_stored_design_and_from_a_simulation(tmp_path):
    rng = np.random.default_rng(0)
    speed = np.sin(np.arange(6000) / 9)
    counts = rng.poisson(np.exp(speed[:, None] * [0.6, -0.4]))
    given = {"signals": {"speed": speed}, "units": {"region": ["V1", "CA1"]}, "history": False}
    design = from_counts(counts, lengths=[200] * 30, bin_width=0.05, **given)
    save_dataset(design.to_dataset(), tmp_path / "design.nc")
    design = SpikeDesign.from_dataset(load_dataset(tmp_path / "design.nc"))
    for _ in range(2):
        model = SpikeGLMHMM(1, penalty=1.0).fit(design)
        weights = model.raw_weights_[:, 0, model.regressors_.index("speed")]
        np.testing.assert_allclose(weights, [0.6, -0.4], atol=0.07)
        design, _ = model.simulate(design)
        assert design.units["region"].tolist() == ["V1", "CA1"]


@pytest.mark.parametrize(
    ("times", "values", "covariate", "message"),
    [
        (TIMES * 1000, TIMES, {}, "milliseconds or samples"),
        (TIMES + 190, TIMES, {}, "covers only 10% of the bins"),
        (TIMES.round(), TIMES, {}, "several values at one time"),
        (TIMES, TIMES * np.nan, {}, "fewer than two valid"),
        (TIMES, TIMES, {"of": "y"}, "no signal 'y'"),
    ],
)
def test_a_bad_signal_is_named(times, values, covariate, message):
    with pytest.raises(InputError, match=message):
        binned(values, times, **covariate)
