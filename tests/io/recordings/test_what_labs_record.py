"""Tables of units, continuous signals, and spikes that were counted within trials."""

import numpy as np
import pandas as pd
import pytest

from statewise import bin_recording, read_recording
from statewise.errors import InputError
from statewise.io.undecided import undecided
from tests.io.recordings.files import alf_sorting, alf_trials, folder_of, nwb, phy, regular
from tests.io.recordings.test_tidy_tables import drafted

UNITS = pd.DataFrame(
    {"Cluster ID": range(6), "Brain area": ["CA1", "V1"] * 3, "isi": [0, 0.1, 0.9, 0.2, None, 0.5]}
)
TIMES = np.arange(0, 105, 0.04)


def regressor(recording, **covariate):
    design = bin_recording(recording, {"signals": [{"name": "it", **covariate}]})
    return design.scalars[design.scored, design.scalar_names.index("it")], design


def test_units_are_chosen_by_region_and_bounds_and_reach_the_design(tmp_path):
    folder_of(tmp_path, spikes=regular(), units=UNITS[::-1])
    assert read_recording(tmp_path, {"units": {"region": "V1"}}).names == ("1", "3", "5")
    design = bin_recording(read_recording(tmp_path, {"units": {"isi": {"min": 0, "max": 0.2}}}))
    assert design.units["region"].to_dict() == {"0": "CA1", "1": "V1", "3": "V1"}


def test_each_probe_has_its_own_units(tmp_path):
    probes = [phy(tmp_path / "imec0"), phy(tmp_path / "imec1")]
    tables = [UNITS.assign(probe=p.name, region=r) for p, r in zip(probes, "AB", strict=True)]
    pd.concat(tables).to_parquet(tmp_path / "all.parquet")
    for probe, table in zip(probes, tables, strict=True):
        table.to_parquet(probe / "units.parquet")
    for source in ({}, {"unit_table": str(tmp_path / "all.parquet")}):
        chosen = source | {"units": {"region": "B", "isi": {"min": 0.6}}}
        assert read_recording(probes, chosen).names == ("imec1/2",)


@pytest.mark.parametrize(
    ("units", "message"),
    [
        (UNITS.assign(**{"Cluster ID": range(1, 7)}), "'Cluster ID' does not number the units"),
        (UNITS.assign(**{"Cluster ID": [0, 1, 2, 3, 4, 4]}), "row 7: .* lists unit 4 again"),
        (UNITS.assign(isi="low"), "unit 0: column 'isi' holds 'low'"),
        (UNITS.assign(isi=3), "no unit in .* lies within"),
        (UNITS.drop(columns="Cluster ID"), "no column 'unit'"),
    ],
)
def test_a_bad_table_of_units_is_named(tmp_path, units, message):
    folder_of(tmp_path, spikes=regular(), units=units)
    with pytest.raises(InputError, match=message) as error:
        read_recording(tmp_path, {"units": {"isi": {"max": 1}}})
    assert "units.csv" in str(error.value)


def test_signals_in_tables(tmp_path):
    eye = pd.DataFrame({"timestamp": TIMES, "Pupil": 1 + TIMES, "remark": "fine"})
    path = pd.DataFrame({"time": TIMES[::3], "x": 3 * TIMES[::3], "y": 4 * TIMES[::3]})
    folder_of(tmp_path, spikes=regular(), eye=eye, positions=path)
    config, still_open = drafted(*sorted(tmp_path.iterdir()))
    recording = read_recording(config["recording"], config["spikes"]["source"])
    values, design = regressor(recording, of="pupil")
    np.testing.assert_allclose(values, design.times + 1.025)
    for name in ("position", ["x", "y"]):
        np.testing.assert_allclose(regressor(recording, of=name, derive="speed")[0], 5)
    assert not still_open
    with pytest.raises(InputError, match=r"eye\.csv, row 2: column 'remark'"):
        regressor(recording, of="remark")


def test_signals_in_nwb(tmp_path):
    from pynwb import TimeSeries
    from pynwb.behavior import Position, SpatialSeries

    def record(content):
        timing = {"starting_time": 1.0, "rate": 25.0, "conversion": 0.04, "offset": 1.0}
        content.add_acquisition(TimeSeries(name="ramp", data=np.arange(2600), unit="m", **timing))
        path = SpatialSeries(
            name="head", data=TIMES[:, None] * [3, 4], reference_frame="", timestamps=TIMES
        )
        content.create_processing_module("behavior", "").add(Position(path))

    recording = read_recording(nwb(tmp_path / "a.nwb", edit=record))
    values, design = regressor(recording, of="ramp")
    np.testing.assert_allclose(values, design.times + 0.025)
    np.testing.assert_allclose(regressor(recording, of="head", derive="speed")[0], 5)


def test_the_wheel_and_a_camera_in_alf(tmp_path):
    alf_sorting(alf := tmp_path / "alf/probe00")
    np.save(alf / "clusters.acronym.npy", ["CA1", "DG"] * 3)
    alf_trials(alf := alf.parent)
    turning = TIMES[(TIMES < 30) | (TIMES > 60)]  # a wheel at rest writes nothing
    np.save(alf / "_ibl_wheel.timestamps.npy", turning)
    np.save(alf / "_ibl_wheel.position.npy", -0.04 * np.arange(len(turning)))
    np.save(alf / "_ibl_leftCamera.times.npy", TIMES)
    np.save(alf / "leftCamera.ROIMotionEnergy.npy", TIMES[5:])
    paw = pd.DataFrame({"paw_x": TIMES, "paw_likelihood": 1.0 * (TIMES < 51.5)})
    paw.to_parquet(alf / "_ibl_leftCamera.dlc.pqt")
    recording = read_recording(tmp_path, {"units": {"region": "DG"}})
    speed, design = regressor(recording, of="wheel.position", derive="speed")
    assert (design.neurons, design.scored.all()) == (("1", "3", "5"), True)
    away = abs(design.times - 45) - 15  # from the rest
    np.testing.assert_allclose(speed[abs(away) > 0.2], away[abs(away) > 0.2] > 0, atol=0.002)
    assert len(regressor(recording, of="leftCamera.dlc.paw_x")[1].lengths) == 10
    with pytest.raises(InputError, match=r"ROIMotionEnergy\.npy has 2,620 samples, but 2,625"):
        regressor(recording, of="leftCamera.ROIMotionEnergy")


def drafted_design(folder):
    config, _ = drafted(folder)
    assert not list(undecided(config))
    recording = read_recording(config["recording"], config["spikes"].get("source"))
    return bin_recording(recording, config["spikes"]["design"])


def test_a_draft_for_a_recording_without_trials_runs_as_it_is(tmp_path):
    assert len(drafted_design(folder_of(tmp_path, spikes=regular(), trials=None)).lengths) == 20


def test_counts_in_short_trials_keep_every_spike(tmp_path):
    rng = np.random.default_rng(0)
    starts, counts = rng.uniform(4, 9, 40).cumsum(), rng.poisson(0.4, (40, 60, 5))
    trial, step, unit = (np.repeat(index, counts[counts > 0]) for index in counts.nonzero())
    spikes = pd.DataFrame({"unit": unit, "time": starts[trial] + 0.01 * (step + 0.5)})
    trials = pd.DataFrame({"start": starts, "stop": starts + 0.6, "go": starts + 0.61})
    folder_of(tmp_path, spikes=spikes, trials=trials.assign(choice=["L", "R"] * 20))
    design = drafted_design(tmp_path)
    np.testing.assert_array_equal(design.counts.toarray(), counts.reshape(-1, 5, 5).sum(axis=1))
    assert (len(design.basis), design.scored.all()) == (12, True)
    assert [kernel.name for kernel in design.kernels] == ["go before", "go × choice before"]
    with pytest.raises(InputError, match=r"counts in bins of 0\.01 s.*such as 0\.03"):
        bin_recording(read_recording(tmp_path), {"bin_width": 0.025})


def test_a_real_session_of_short_trials(shared):
    folder = shared / "data/clicks/T176_2018_05_03"
    assert len(read_recording(folder).times) == 292_291
    design = drafted_design(folder)
    assert (len(design.lengths), design.scored.all()) == (664, True)
    assert design.units["region"].notna().sum() == 76
