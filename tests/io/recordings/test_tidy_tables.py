"""Tables of spikes whose rows must not be pooled, and the drafts for them."""

import numpy as np
import pandas as pd
import pytest
import yaml

from statewise import bin_recording, read_recording
from statewise.errors import InputError
from statewise.io.recordings.draft import draft_spike_study
from statewise.io.undecided import undecided
from tests.io.recordings.files import TRIALS, folder_of, regular


def rates(recording):
    design = bin_recording(recording)
    return (design.totals() / (design.scored.sum() * design.bin_width)).round(6).tolist()


def drafted(*paths):
    """The draft, and the keys that it leaves open besides the events."""
    config = yaml.safe_load(draft_spike_study(paths)[0])
    keys = {key.removeprefix("spikes.") for key in undecided(config)}
    return config, keys - {"design.events"}


def stacked(column, values):
    parts = [regular(3, phase=0.05 * i).assign(**{column: v}) for i, v in enumerate(values)]
    return pd.concat(parts)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("session", ["day1", "day2"]),
        ("Session ID", [1, 2]),
        ("ratName", ["a", "b"]),
        ("recording_date", ["2024-05-06", "2024-05-07"]),
    ],
)
def test_sessions_are_never_added(tmp_path, column, values):
    trials = pd.concat([TRIALS.assign(**{column: value}) for value in values])
    folder_of(tmp_path, spikes=stacked(column, values), trials=trials)
    with pytest.raises(InputError, match=f"2 sessions, told apart by column '{column}'"):
        read_recording(tmp_path)
    assert drafted(tmp_path)[1] == {f"source.session.{column}"}
    for value in values:
        recording = read_recording(tmp_path, yaml.safe_load(f"session: {{{column}: {value}}}"))
        assert (rates(recording), len(recording.trials)) == ([5] * 3, 20)


@pytest.mark.parametrize("column", ["day", "ecephys_session_id", "sessionUUID", "run", "filename"])
def test_sessions_with_their_own_unit_numbers_are_not_one_population(tmp_path, column):
    folder_of(tmp_path, spikes=regular().eval(f"{column} = unit // 3"))
    with pytest.raises(InputError, match="2 sessions"):
        read_recording(tmp_path)
    assert read_recording(tmp_path, {"session": {column: 1}}).names == tuple("345")


@pytest.mark.parametrize("in_time_order", [False, True])
def test_trials_whose_clock_restarts_are_not_interleaved(tmp_path, in_time_order):
    trials = pd.concat([TRIALS, TRIALS + 0.3])
    if in_time_order:
        trials = trials.assign(run=np.repeat([1, 2], 20)).sort_values("start")
    with pytest.raises(InputError, match="clock seems to restart"):
        rates(read_recording(folder_of(tmp_path, spikes=regular(), trials=trials)))


def test_runs_on_one_clock_may_be_sorted_by_condition(tmp_path):
    trials = TRIALS.eval("run = start // 50").eval("side = start % 2").sort_values("side")
    assert rates(read_recording(folder_of(tmp_path, spikes=regular(), trials=trials))) == [5] * 6


@pytest.mark.parametrize(
    ("column", "spikes"),
    [
        ("depth", stacked("depth", [100, 900])),
        ("depth_mm", stacked("depth_mm", [1.25, 2.5])),
        ("visit", stacked("visit", [1.1, 1.2])),
        ("channel", regular(1).assign(channel=lambda rows: rows.index % 2)),
    ],
)
def test_a_unit_that_may_be_one_neuron_or_two_is_asked_about(tmp_path, column, spikes):
    with pytest.raises(InputError, match=f"several values in column '{column}'"):
        read_recording(folder_of(tmp_path, spikes=spikes))


@pytest.mark.parametrize("name", ["trials", "events", "positions"])
def test_the_other_tables_are_of_the_spikes_session(tmp_path, name):
    table = TRIALS.assign(event="cue", time=TRIALS["start"], x=0, y=0)
    both = pd.concat([table.assign(session="a"), table.assign(session="b")])
    folder_of(tmp_path, spikes=regular().assign(session="a"), **{name: both})
    with pytest.raises(InputError, match=f"{name}.csv holds 2 sessions"):
        read_recording(tmp_path)
    folder_of(tmp_path, **{name: table.assign(session="b")})
    with pytest.raises(InputError, match=f"of session 'a', but .*{name}.csv is of 'b'"):
        read_recording(tmp_path)


@pytest.mark.parametrize("column", ["channel", "Probe", "tetrode_id", "shank", "brain region"])
def test_a_unit_number_in_two_places_is_two_neurons(tmp_path, column):
    recording = read_recording(folder_of(tmp_path, spikes=stacked(column, [1, 2])))
    assert recording.names == ("1/0", "1/1", "1/2", "2/0", "2/1", "2/2")
    assert rates(recording) == [5] * 6
    assert read_recording(tmp_path, {"units": {column: 2}}).names == ("2/0", "2/1", "2/2")


@pytest.mark.parametrize("column", ["bank", "run", "file"])
def test_an_unknown_column_that_splits_a_unit_is_asked_about(tmp_path, column):
    folder_of(tmp_path, spikes=stacked(column, ["a", "b"]))
    with pytest.raises(InputError, match=f"several values in column '{column}'"):
        read_recording(tmp_path)
    assert drafted(tmp_path)[1] == {"source.ignore_columns"}
    assert rates(read_recording(tmp_path, {"unit_column": [column, "unit"]})) == [5] * 6
    assert rates(read_recording(tmp_path, {"session": {column: "b"}})) == [5] * 3


def test_each_spikes_largest_channel_does_not_split_its_neuron(tmp_path):
    spikes = regular()
    folder_of(tmp_path, spikes=spikes.assign(channel=2 * spikes["unit"] + spikes.index % 2))
    with pytest.raises(InputError, match="several values in column 'channel'"):
        read_recording(tmp_path)
    assert rates(read_recording(tmp_path, {"ignore_columns": ["channel"]})) == [5] * 6


def test_properties_of_spikes_units_and_trials_change_nothing(tmp_path):
    spikes, rng = regular(), np.random.default_rng(0)
    spikes = spikes.eval("trial = time // 5").eval("side = trial % 2").eval("channel = unit // 2")
    spikes = spikes.assign(amplitude=rng.integers(50, 90, len(spikes)), pc=rng.random(len(spikes)))
    spikes = spikes.eval("recording_site = unit").eval("depth = 100 * unit + 20 * pc")
    spikes = spikes.eval("trial_in_session = trial").eval("exp_var = unit / 7")
    spikes.to_csv(folder_of(tmp_path) / "spikes.csv")
    recording = read_recording(tmp_path)
    assert (recording.names, rates(recording)) == (tuple("012345"), [5] * 6)


@pytest.mark.parametrize("again", ["unit >= 0", "unit == 2", "time < 30"])
def test_spikes_that_are_listed_twice_count_once(tmp_path, again):
    extra = regular().query(again)
    recording = read_recording(folder_of(tmp_path, spikes=pd.concat([regular(), extra])))
    assert rates(recording) == [5] * 6
    assert f"{len(extra):,} spikes were listed again" in " ".join(bin_recording(recording).notes)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("decimals", [1, 2, 3])
def test_spikes_that_rounding_gave_one_time_all_count(tmp_path, decimals, copies):
    times = np.random.default_rng(0).uniform(0, 104, 3000).round(decimals)
    spikes = pd.DataFrame({"unit": 1, "time": np.tile(times, copies)})
    read = read_recording(folder_of(tmp_path, spikes=spikes))
    np.testing.assert_array_equal(np.sort(read.times), np.sort(times))


@pytest.mark.parametrize(
    ("other", "values", "column"),
    [
        ("quality", [0.9, 0.5, 0.1], "group"),
        ("quality", ["high", "low", "high"], "group"),
        ("KSLabel", ["good"] * 3, "curation"),
    ],
)
def test_no_other_column_hides_a_label_of_noise(tmp_path, other, values, column):
    spikes = regular(3)
    spikes[other] = np.take(values, spikes["unit"])
    spikes[column] = np.take(["good", "mua", "noise"], spikes["unit"])
    assert read_recording(folder_of(tmp_path, spikes=spikes)).names == ("0", "1")


@pytest.mark.parametrize(
    ("column", "word"),
    [("quality", "bad"), ("group", "Artifact"), ("label", "bad"), ("curation", "artefact")],
)
def test_units_labelled_as_no_neuron_are_dropped_with_a_note(tmp_path, column, word):
    spikes = regular(3)
    spikes[column] = np.take(["good", word, "mua"], spikes["unit"])
    recording = read_recording(folder_of(tmp_path, spikes=spikes))
    assert recording.names == ("0", "2")
    assert f"Units left out by their labels: 1 {word.lower()}." in recording.notes
    assert read_recording(tmp_path, {"labels": [word]}).names == ("1",)


def test_bad_under_another_heading_drops_no_unit(tmp_path):
    spikes = regular(2)
    spikes["tuning"] = np.take(["good", "bad"], spikes["unit"])
    assert read_recording(folder_of(tmp_path, spikes=spikes)).names == ("0", "1")


def test_a_tables_labels_of_quality_are_used(tmp_path):
    spikes = regular(3)
    folder_of(tmp_path, spikes=spikes.assign(group=np.array(["good", "mua", "noise"])[spikes.unit]))
    assert read_recording(tmp_path).names == ("0", "1")
    assert read_recording(tmp_path, {"labels": ["good"]}).names == ("0",)


@pytest.mark.parametrize(
    "source",
    [
        {"labels": ["good"]},
        {"units": {"region": "CA1"}},
        {"intervals": ["epochs"]},
        {"event_column": "name"},
        {"session": {"day": 1}},
        {"ignore_columns": ["day"]},
        {"format": "nwb"},
    ],
)
def test_a_setting_without_effect_is_refused(tmp_path, source):
    with pytest.raises(InputError, match=f"spikes.source.{next(iter(source))}"):
        read_recording(folder_of(tmp_path, spikes=regular()), source)


def test_a_table_that_is_not_read_is_named(tmp_path):
    folder_of(tmp_path, spikes=regular(), spikes_day2=regular())
    assert "not read: spikes_day2.csv" in read_recording(tmp_path).notes[0]


def test_a_sheet_that_is_not_read_is_named(tmp_path):
    with pd.ExcelWriter(folder_of(tmp_path) / "spikes.xlsx") as book:
        pd.DataFrame({"rat": ["a"], "date": ["May"]}).to_excel(book, sheet_name="about")
        regular(1).to_excel(book, sheet_name="sorted")
    recording = read_recording(tmp_path)
    assert rates(recording) == [5]
    assert "not read: about" in recording.notes[0]


def test_a_draft_leaves_open_what_is_missing_or_unclear(tmp_path):
    assert drafted(folder_of(tmp_path / "clear", spikes=regular()))[1] == set()
    alone = folder_of(tmp_path / "alone", spikes=regular(), trials=None)
    assert drafted(alone)[1] == set()
    spikes = regular().eval("timestamp = 30000 * time").eval("cluster_id = unit + 1")
    trials = TRIALS.rename(columns={"stop": "end"}).eval("trial_end = end + 1")
    unclear = folder_of(tmp_path / "unclear", spikes=spikes, trials=trials)
    assert drafted(unclear)[1] == {"source.unit_column", "source.time_column", "design.epoch.stop"}


def test_spikes_and_events_may_name_their_times_differently(tmp_path):
    spikes = regular().rename(columns={"time": "spike_time"})
    events = pd.DataFrame({"event_name": "cue", "timestamp": TRIALS["start"] + 1})
    config, still_open = drafted(folder_of(tmp_path, spikes=spikes, events=events))
    recording = read_recording(config["recording"], config["spikes"]["source"])
    assert (still_open, recording.events["cue"][0], rates(recording)) == (set(), 3, [5] * 6)
