"""NWB files as pynwb writes them."""

from dataclasses import replace

import numpy as np
import pytest

from statewise import SpikeGLMHMM, bin_recording, read_recording
from statewise.analyses.spikes.states import summary as states
from statewise.analyses.spikes.states.settings import Figures
from statewise.errors import InputError
from tests.io.recordings.files import TRIALS, nwb, phy
from tests.io.recordings.test_tidy_tables import drafted, rates


@pytest.fixture
def file(tmp_path):
    return tmp_path / "session.nwb"


@pytest.mark.parametrize("column", ["quality", "KSLabel"])
def test_unit_quality(file, column):
    labels = ["good"] * 3 + ["mua", "noise", "noise"]
    nwb(file, {"id": [40, 7, 19, 3, 88, 12], column: labels})
    assert read_recording(file, {"labels": ["good"]}).names == ("7", "19", "40")
    assert read_recording(file).names == read_recording(file.parent).names == ("3", "7", "19", "40")


@pytest.mark.parametrize("link", ["electrodes", "electrode_group"])
def test_regions(file, link):
    def implant(content):
        device, regions = content.create_device("probe"), ["CA1", "V1"]
        groups = [content.create_electrode_group(name, "", name, device) for name in regions]
        for group in groups * 2:
            content.add_electrode(group=group, location=group.location)
        return {link: ([[0, 2], [1]] if link == "electrodes" else groups) * 3}

    nwb(file, edit=implant)
    assert read_recording(file, {"units": {"region": ["V1"]}}).names == ("1", "3", "5")
    with pytest.raises(InputError, match="no unit has 'CA2'"):
        read_recording(file, {"units": {"region": ["V1", "CA2"]}})
    with pytest.raises(InputError, match="has no labels"):
        read_recording(file, {"labels": ["good"]})


@pytest.mark.parametrize(
    ("spans", "n_neurons", "n_trials"),
    [
        ([[(0.0, 52.0)]] * 2 + [[(0.0, 104.0)]] * 4, 4, 20),
        ([[(0.0, 92.0)]] * 2 + [[(0.0, 104.0)]] * 4, 6, 18),
        ([[(0.0, 52.0)]] * 6, 6, 10),
        ([[(0.0, 24.0), (46.0, 104.0)]] * 6, 6, 16),
        ([[(0.0, 32.0)]] * 3 + [[(32.0, 104.0)]] * 3, 3, 14),
    ],
)
def test_time_that_was_not_observed_is_not_silence(file, spans, n_neurons, n_trials):
    recording = read_recording(nwb(file, {"obs_intervals": spans}))
    assert rates(recording) == [5] * n_neurons
    assert len(bin_recording(recording).lengths) == n_trials
    assert drafted(file)[1] == set()


def test_invalid_times_reach_neither_the_fit_nor_its_summary(file):
    recording = read_recording(nwb(file, edit=lambda c: c.add_invalid_time_interval(13.0, 21.5)))
    design = bin_recording(recording)
    assert design.trials.index.tolist() == [1, 2, 3, *range(5, 21)]
    unscored = design.times[~design.scored]
    np.testing.assert_allclose([unscored.min(), unscored.max()], [13, 21.5 + 2.6 - 0.05])
    artefact = np.linspace(13.01, 21.49, 5000)
    noisy = bin_recording(
        replace(
            recording,
            times=np.r_[recording.times, artefact],
            units=np.r_[recording.units, np.zeros(5000, int)],
        )
    )
    clean_model, model = (SpikeGLMHMM(2, n_starts=1).fit(d) for d in (design, noisy))
    np.testing.assert_allclose(model.weights_, clean_model.weights_, atol=1e-6)
    summary = states.summarise(noisy, model, Figures())
    assert float(summary["rate"] @ summary["occupancy"]) == pytest.approx(5, abs=0.05)


def test_units_that_were_observed_only_in_the_trials(file):
    recording = read_recording(nwb(file, {"obs_intervals": [TRIALS.to_numpy().tolist()] * 6}))
    assert bin_recording(recording, {"history": False}).scored.all()
    design = bin_recording(recording)
    assert design.scored.all()
    assert "unknown history 1" in design.regressors


def test_a_ragged_column_is_an_event(file):
    licks = [[start + 1, start + 2][: trial % 3] for trial, start in enumerate(TRIALS["start"], 1)]
    columns = {"licks": licks, "delays": [[0.1, 0.2]] * 20, "kinds": [["a", "b"]] * 20}
    recording = read_recording(nwb(file, trials=columns))
    design = bin_recording(recording, {"events": [{"name": "licks"}]})
    assert design.occurrences["time"].tolist() == np.concatenate(licks).tolist()
    assert design.trials["kinds"].iloc[0] == "a, b"
    assert "delays" not in recording.events
    assert "'delays' is not read" in design.notes[0]


@pytest.mark.filterwarnings("ignore:BehavioralEvents is deprecated")
def test_event_tables(file):
    from pynwb import TimeSeries
    from pynwb.behavior import BehavioralEvents
    from pynwb.event import EventsTable

    def record(content):
        table = EventsTable(name="reward", description="")
        for time, size in ((3.0, "large"), (8.0, "small"), (13.0, "large")):
            table.add_row(timestamp=time, annotation=size)
        content.add_events_table(table)
        presses = TimeSeries(name="press", data=[1, 1], unit="n/a", timestamps=[4.0, 9.0])
        content.create_processing_module("behavior", "").add(BehavioralEvents(presses))
        content.add_acquisition(TimeSeries(name="lfp", data=[1], unit="V", timestamps=[4.0]))

    events = read_recording(nwb(file, edit=record)).events
    assert events["reward"].tolist() == [3, 8, 13]
    assert events["reward large"].tolist() == [3, 13]
    assert events["press"].tolist() == [4, 9]
    assert "lfp" not in events


def test_a_sorters_folder_takes_its_task_from_an_nwb_file(file):
    licks = {"licks": [[start + 1, start + 2] for start in TRIALS["start"]]}
    nwb(file, trials=licks, edit=lambda content: content.add_invalid_time_interval(96.0, 104.0))
    recording = read_recording(phy(file.parent / "sorted"), {"trials": str(file)})
    assert (len(recording.events["licks"]), len(bin_recording(recording).lengths)) == (40, 19)


def test_a_draft_for_a_file_without_trials(file):
    nwb(file, trials=False, edit=lambda content: content.add_invalid_time_interval(1.0, 2.0))
    assert drafted(file)[1] == set()


def test_a_real_files_regions_and_event_codes(shared):
    source = {"intervals": ["encoding_table"], "units": {"region": "hippocampus_right"}}
    recording = read_recording(shared / "data/nwb/zheng2022.nwb", source)
    assert len(recording.names) == 25
    np.testing.assert_allclose(recording.events["events 1"][:90], recording.trials["start"])
