from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from statewise import SpikeGLMHMM
from statewise.data.recording import Recording
from statewise.errors import FitWarning, InputError
from statewise.spikes.design.basis import raised_cosines
from statewise.spikes.design.binning import bin_recording, from_counts
from statewise.spikes.design.settings import Basis
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.store import load_dataset, save_dataset
from tests.spikes.conftest import CUE


def small(times, events=None, **trials):
    times = np.array(times, float)
    return Recording(times, np.zeros(len(times), int), ("a",), pd.DataFrame(trials), events or {})


def same(a, b):
    return np.array_equal(a.counts.toarray(), b.counts.toarray()) and np.allclose(
        a.matrix(0), b.matrix(0)
    )


def test_bins_are_whole_and_closed_on_the_left():
    design = bin_recording(small([0.1, 0.25, 0.2999, 0.41], start=[0.1], stop=[0.42]))
    assert design.counts.toarray()[:, 0].tolist() == [1, 0, 0, 2, 0, 0]


def test_filters_run_in_real_time_and_history_leaves_out_the_current_bin():
    recording = small([9.99, 10.16], {"cue": np.array([9.93, 11.01])}, start=[10], stop=[11])
    design = bin_recording(recording, {"events": [{"name": "cue", "windows": ["after", "before"]}]})
    X, basis = design.matrix(0), design.basis
    np.testing.assert_allclose(X[:, 1:6], basis[2:22])
    np.testing.assert_allclose(X[:, 6:11], basis[20:0:-1])
    np.testing.assert_allclose(X[:, 11:], basis[:20] + np.vstack([np.zeros((4, 5)), basis[:16]]))


def test_where_by_and_scalars():
    trials = {
        "start": [0, 10, 20],
        "stop": [4, 14, 24],
        "cue": [1, 11, 21],
        "kind": ["go", "Stop", "go"],
    }
    events = [
        {"name": "cue", "by": "kind", "codes": {"go": 2, "stop": -1}},
        {"name": "stop cue", "times": "cue", "where": {"kind": "stop"}},
    ]
    design = bin_recording(
        small([1, 22], **trials), {"events": events, "scalars": ["cue"], "history": False}
    )
    peak = design.matrix(0)[[23, 103, 183]]
    np.testing.assert_allclose(
        peak[:, [1, 6, 11]] / design.basis[3, 0], [[1, 2, 0], [1, -1, 1], [1, 2, 0]]
    )
    assert peak[:, 16].tolist() == [1, 11, 21]


def test_order_and_repeated_events_change_nothing(recording, design):
    order = np.random.default_rng(0).permutation(len(recording.times))
    mixed = replace(
        recording,
        times=recording.times[order],
        units=recording.units[order],
        trials=recording.trials[::-1],
    )
    assert same(bin_recording(mixed, CUE), design)
    twice = replace(recording, events={"tone": np.tile(recording.trials["cue"], 2)})
    repeated = bin_recording(twice, {"events": [{"name": "tone", "by": "side"}]})
    assert same(repeated, design)
    assert "10 repeated times" in repeated.notes[0]


def test_overlapping_trials_end_where_the_next_begins(recording):
    design = bin_recording(recording, {"epoch": {"after": 5, "before": -1}})
    assert design.lengths[:-1].tolist() == [220] * 9
    assert design.counts.sum() == np.sum(recording.times >= 1)
    assert any("9 trials overlapped" in note for note in design.notes)
    assert design.times[-1] <= recording.times.max()


def test_an_event_that_never_happens_gets_no_weight(recording):
    never = replace(recording, trials=recording.trials.assign(lick=np.nan))
    with pytest.warns(FitWarning, match="No event falls in a trial for lick after"):
        design = bin_recording(never, {"events": [{"name": "lick"}]})
    weights = SpikeGLMHMM(2, n_starts=1).fit(design).weights_
    assert np.isfinite(weights).all()
    assert not weights[..., 1:6].any()


@pytest.mark.parametrize(
    ("spikes", "trials", "offset"),
    [
        (1000, 1, 0),
        (30_000, 1, 0),
        (1, 1000, 0),
        (1, 30_000, 0),
        (1000, 1000, 0),
        (30_000, 30_000, 0),
        (1, 1, 1.7e9),
        (1, 1, 50),
    ],
)
def test_other_units_and_clocks_are_refused(recording, spikes, trials, offset):
    wrong = replace(
        recording, times=recording.times * spikes, trials=recording.trials * trials + offset
    )
    with pytest.raises(InputError, match="milliseconds or samples"):
        bin_recording(wrong, CUE)


def test_a_shared_clock_may_start_anywhere(recording, design):
    trials = recording.trials + np.array([1.7e9, 1.7e9, 1.7e9, 0])
    assert same(
        bin_recording(replace(recording, times=recording.times + 1.7e9, trials=trials), CUE), design
    )


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t.assign(cue=t["cue"] * 1000), CUE, "milliseconds"),
        (lambda t: t.assign(cue=t["cue"] - t["start"]), CUE, "not the trial's"),
        (lambda t: t.assign(stop=8.0), {}, "row 2: the trial does not end after"),
        (lambda t: t.assign(start=t["start"].mask(t.index == 3)), {}, "row 3: 'start' needs"),
        (lambda t: t.assign(side=t["side"].mask(t.index == 4)), CUE, "row 4: 'side' needs"),
        (lambda t: pd.concat([t, t[:1]]), {}, "listed twice"),
        (lambda t: t, {"events": [{"name": "cues"}]}, "Did you mean 'cue'"),
        (lambda t: t, {"events": [{"name": "cue", "where": {"side": 2}}]}, "no trial has 2"),
        (
            lambda t: t,
            {"events": [{"name": "cue", "by": "side", "codes": {1: 1}}]},
            "no number for",
        ),
        (lambda t: t, {"basis": {"bumps": 2}}, "the limit is"),
    ],
)
def test_bad_input_is_named(recording, change, settings, message):
    with pytest.raises(InputError, match=message):
        bin_recording(replace(recording, trials=change(recording.trials)), settings)


def test_counts_give_the_same_design_as_times(recording, design):
    cue = np.zeros(design.n_bins)
    cue[np.searchsorted(design.times, recording.trials["cue"]) - 1] = 1
    impulses = {"cue": cue, "signed": cue * np.repeat(recording.trials["side"], design.lengths)}
    assert same(
        from_counts(design.counts.toarray(), impulses, design.lengths, bin_width=0.05), design
    )
    with pytest.raises(InputError, match=r"not rates, but is 0\.5 at bin 1, neuron 0"):
        from_counts([[1], [0.5]], bin_width=0.05)
    with pytest.raises(InputError, match="has 3 values, but counts has 2 bins"):
        from_counts([[1], [0]], {"cue": [0, 1, 0]}, bin_width=0.05)


def test_a_design_survives_its_file(recording, tmp_path):
    trials = recording.trials.assign(**{"a/b": ["x", None] * 5})
    for settings in (CUE, {"history": False}):
        design = bin_recording(replace(recording, trials=trials), settings)
        save_dataset(design.to_dataset(), tmp_path / "design.nc")
        loaded = SpikeDesign.from_dataset(load_dataset(tmp_path / "design.nc"))
        assert same(loaded, design)
        assert loaded.regressors == design.regressors
        pd.testing.assert_frame_equal(loaded.trials, design.trials, check_index_type=False)


def steady(**columns):
    """Twenty trials of 5 s, during which eight neurons fire steadily."""
    rng, starts = np.random.default_rng(0), 1.0 + 10 * np.arange(20)
    trials = pd.DataFrame({"start": starts, "stop": starts + 5}, index=range(1, 21))
    trials = trials.assign(**{name: starts + delay for name, delay in columns.items()})
    times = rng.uniform(0, 205, 13_000)
    return Recording(times, rng.integers(0, 8, len(times)), tuple("abcdefgh"), trials)


def test_a_pause_in_the_recording_is_not_silence():
    recording = steady()
    kept = (recording.times < 60) | (recording.times > 140)
    with pytest.raises(InputError, match="row 7: no neuron fires in this trial, or in 7 others"):
        bin_recording(replace(recording, times=recording.times[kept], units=recording.units[kept]))


def test_a_placeholder_or_a_namesake_is_not_an_event():
    recording, press = steady(press=2), {"events": [{"name": "press"}]}
    with pytest.raises(InputError, match=r"both a column of .* and a recorded event"):
        bin_recording(replace(recording, events={"press": np.array([4.0])}), press)
    recording.trials.loc[6, "press"] = 0
    with pytest.raises(InputError, match=r"row 6: 'press' is 0 s.*leave the cell empty"):
        bin_recording(recording, press)


def test_a_bump_that_training_barely_reaches_does_not_ruin_a_held_out_trial():
    rng = np.random.default_rng(1)
    recording = steady(reward=np.where(np.arange(20) == 7, 3, rng.uniform(4.25, 4.6, 20)))
    evoked = (recording.trials["reward"].values + rng.uniform(0.05, 0.4, (40, 20))).ravel()
    units = np.r_[recording.units, rng.integers(0, 8, len(evoked))]
    recording = replace(recording, times=np.r_[recording.times, evoked], units=units)
    train, test = bin_recording(recording, {"events": [{"name": "reward"}]}).split(
        np.arange(20) == 7
    )
    assert SpikeGLMHMM(1).fit(train).predict(test).max() < 5


@pytest.mark.parametrize("width", [0.001, 0.01, 0.05, 0.2])
def test_kernels_last_as_long_in_bins_of_any_width(width):
    basis, usual = raised_cosines(Basis(), width), raised_cosines(Basis(), 0.05)
    assert len(basis) * width == pytest.approx(2.6)
    np.testing.assert_allclose(basis[:: round(0.2 / width)], usual[::4], atol=1e-12)
    assert len(raised_cosines(Basis(duration=1), width)) * width == pytest.approx(1)
    np.testing.assert_array_equal(raised_cosines(Basis(offset=10), width), usual)  # in bins
