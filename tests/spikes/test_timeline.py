"""Recordings with no trials, and those whose spikes exist only inside trials."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from statewise import SpikeGLMHMM, bin_recording, from_counts
from statewise.errors import InputError
from tests.spikes.test_binning import steady


def keeping(recording, kept):
    return replace(recording, times=recording.times[kept], units=recording.units[kept])


def cut_to_trials(before=0.0, after=0.0):
    recording = steady()
    return keeping(recording, (recording.times - 1 + before) % 10 < 5 + before + after)


def test_a_recording_without_trials_is_cut_into_contiguous_segments():
    recording = replace(steady(), trials=pd.DataFrame(), events={"tone": np.array([50.0])})
    design = bin_recording(recording, {"events": [{"name": "tone"}]})
    assert design.trials.index.tolist() == list(range(1, 21))
    np.testing.assert_allclose(np.diff(design.times), 0.05)
    assert design.counts.sum() == np.sum(recording.times < design.times[-1] + 0.05) > 12_990
    assert np.flatnonzero(~design.scored).tolist() == list(range(52))  # their history is unknown
    assert len(bin_recording(recording, {"segment": 41}).lengths) == 5
    with pytest.raises(InputError, match="has no trials"):
        bin_recording(recording, {"epoch": {"start": "cue"}})


def test_a_pause_is_left_out_of_the_segments_but_a_down_state_is_not():
    recording = replace(steady(), trials=pd.DataFrame())
    kept = (abs(recording.times - 100) > 20) & (abs(recording.times - 50) > 1)
    design = bin_recording(keeping(recording, kept))
    assert not (abs(design.times - 100) < 19.9).any()
    assert design.scored[abs(design.times - 50) < 1].sum() == 40


def test_long_trials_can_be_cut_too():
    design = bin_recording(steady(stage=0), {"segment": 2.5})
    assert design.lengths.tolist() == [50] * 40
    assert design.trials["stage"].tolist()[:4] == [1, 1, 11, 11]


def test_time_between_trials_is_unknown_only_where_spikes_were_cut_out():
    assert "unknown history 1" not in bin_recording(steady()).regressors
    drowsy = keeping(steady(), steady().times % 2 < 1.2)  # down states, in and between trials
    assert "unknown history 1" not in bin_recording(drowsy).regressors
    declined = replace(cut_to_trials(), only_in_trials=False)
    assert "unknown history 1" not in bin_recording(declined).regressors
    design = bin_recording(cut_to_trials())
    assert design.scored.all()
    share = design.matrix(0)[:100, design.regressors.index("unknown history 5")]
    assert (share[0], share[52:].max()) == (pytest.approx(1), 0)
    counted = from_counts(design.counts, {}, design.lengths, bin_width=0.05, only_in_trials=True)
    np.testing.assert_allclose(
        counted.matrix(0)[:100, counted.regressors.index("unknown history 5")], share
    )


@pytest.mark.parametrize(("margin", "n_scored"), [(0, 100), (0.5, 120)])
def test_margins_are_scored_only_if_their_spikes_were_kept(margin, n_scored):
    design = bin_recording(cut_to_trials(margin, margin), {"epoch": {"before": 0.5, "after": 0.5}})
    assert design.scored.sum() == 20 * n_scored


def test_unknown_history_is_not_taken_for_silence():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(4, 0.25, (600, 1)), (600, 20)).reshape(
        -1, 1
    )  # steady in a trial
    given = {"bin_width": 0.05, "basis": {"duration": 0.5}, "lengths": [20] * 600}

    def first_bins(only_in_trials):
        design = from_counts(counts, only_in_trials=only_in_trials, **given)
        return SpikeGLMHMM(1, penalty=1.0).fit(design).predict(design)[::20].mean()

    assert first_bins(True) == pytest.approx(counts.mean(), rel=0.08)
    assert first_bins(False) < 0.8 * counts.mean()
