"""The states' numbers, figures and tables, on short uneven trials from a known model."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from statewise import SpikeGLMHMM, from_counts
from statewise.analyses.questions import QUESTIONS
from statewise.analyses.spikes.responses import figure as responses_figure
from statewise.analyses.spikes.responses import summary as responses
from statewise.analyses.spikes.states import figure as states_figure
from statewise.analyses.spikes.states import summary as states
from statewise.analyses.spikes.states.wording import percentage, probability
from statewise.analyses.spikes.timing import figure as timing_figure
from statewise.analyses.spikes.timing import summary as timing
from statewise.io.recordings.export import state_tables, write_state_tables
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.support.arrays import first_rows
from statewise.validation.findings import answers_in, significance_tests_in
from tests.plots.drawn import cells, drawn, shows

WIDTH, LENGTHS = 0.05, np.tile([10, 14, 20], 100)
RATES = np.array([[10.0, 40.0], [10.0, 40.0], [30.0, 10.0], [30.0, 10.0]])  # (neuron, state), Hz
TRANSITIONS = [[0.997, 0.003], [0.2, 0.8]]


def known_model(design, cue=0.0):
    """The cue excites half of the neurons, and inhibits the others as much."""
    weights = np.zeros((4, 2, len(design.regressors)))
    weights[..., 0] = np.log(RATES * WIDTH)
    weights[..., 1] = cue * np.array([[1], [-1], [1], [-1]])
    return SpikeGLMHMM.from_parameters(
        design, weights=weights, transitions=TRANSITIONS, standardised=False
    )


def simulated(cue=0.0, events=("cue",)):
    onsets = np.isin(np.arange(LENGTHS.sum()), first_rows(LENGTHS))
    impulses = dict.fromkeys(events, onsets)
    design = from_counts(np.ones((len(onsets), 4)), impulses, LENGTHS, bin_width=WIDTH)
    design, _ = known_model(design, cue).simulate(design)
    return design, known_model(design, cue)


@pytest.fixture(scope="module")
def plain():
    return simulated()


def test_the_states_have_their_true_rates_and_stays(plain):
    summary = states.summarise(*plain, {})
    np.testing.assert_allclose(summary["neuron_rate"], RATES, rtol=0.2)
    np.testing.assert_allclose(summary["dwell"], [WIDTH / 0.003, WIDTH / 0.2])
    assert float(summary["occupancy"] @ summary["relative_rate"]) == pytest.approx(1)
    first, second = answers_in(summary)[0].text.split(";")
    assert "below the mean" in first
    assert first.endswith("longer than a trial")
    assert "above the mean" in second
    assert "lasts 0.25 s" in second
    axes, _ = drawn(states_figure.sheet(summary))
    assert "".join(axes) == "abcdef"
    assert cells(axes["d"]) == np.ravel(TRANSITIONS).tolist()
    assert shows(axes["b"], summary["neuron_rate"][:, 1])


def test_the_raster_is_of_the_example_trial_and_those_after_it(plain):
    design, model = plain
    summary = states.summarise(design, model, {"example_trial": 2})
    assert np.unique(summary["raster_trial"]).tolist() == list(range(2, 14))
    np.testing.assert_array_equal(summary["raster"][:14], design.counts[10:24].toarray())
    np.testing.assert_array_equal(summary["raster_posterior"][:14], model.posterior(design)[10:24])


def test_nothing_uncertain_is_printed_as_certain():
    texts = [probability(p) for p in (0.997, 0.9997, 0.999997, 3e-6, 1)]
    assert texts == ["0.997", "0.9997", ">0.9999", "<0.0001", "1.000"]
    assert [percentage(p) for p in (0.997, 0.9997, 0.38)] == ["99.7%", "over 99.9%", "38%"]


def test_nothing_is_shown_beyond_the_longest_trial(plain):
    """The next trial begins well within the default window, and the kernels last 2.6 s."""
    when, how = timing.summarise(*plain, {}), responses.summarise(*plain, {})
    steps = np.arange(20)
    np.testing.assert_allclose(when["time"], WIDTH * steps)
    np.testing.assert_array_equal(when["state_map"].count("time"), LENGTHS)
    np.testing.assert_allclose(when["event_kernel"].dropna("lag")["lag"], WIDTH * steps)
    assert when["history_kernel"].dropna("history_lag")["history_lag"].max() < 1
    np.testing.assert_allclose(how["time"], WIDTH * (steps + 0.5))
    assert (how["kernels"].count("lag") == 20).all()


def test_opposite_tuning_does_not_cancel():
    design, model = simulated(cue=1.0)
    when, bump = timing.summarise(design, model, {}).dropna("lag"), design.basis[:20, 0]
    np.testing.assert_allclose(when["event_kernel"], 0, atol=1e-12)
    np.testing.assert_allclose(when["event_kernel_rms"][0, 0], bump)
    assert not significance_tests_in(when)  # the states share their history kernels
    kernels = responses.summarise(design, model, {})["kernels"].dropna("lag")
    np.testing.assert_allclose(kernels[:2, 0, 0], [bump, -bump])


@pytest.mark.parametrize("history", ["linear", "saturating"])
def test_the_history_kernel_is_what_one_spike_does_to_the_prediction(history):
    design = from_counts((np.arange(2000) == 100)[:, None] + np.ones(2), bin_width=WIDTH)
    weights = np.tile([-2, 0.2, -0.1, 0.05, -0.05, 0.02], (2, 1, 1))
    model = SpikeGLMHMM.from_parameters(
        design, weights=weights, transitions=[[1.0]], standardised=False, history=history
    )
    kernel = timing.summarise(design, model, {})["history_kernel"][0]
    log_means = np.log(model.predict(design)[:, 0])
    effect = log_means[101 : 101 + len(kernel)] - log_means[-1]
    np.testing.assert_allclose(kernel, effect, atol=1e-4)


def test_aligned_rates_are_means_over_the_trials_that_last_so_long(monkeypatch):
    design, model = simulated(cue=1.0)
    monkeypatch.setattr(responses, "_MOST_PREDICTED", 5000)
    summary = responses.summarise(design, model, {})
    bins = first_rows(LENGTHS)[LENGTHS > 12] + 12
    for source, counts in (("recorded", design.counts.toarray()), ("model", model.predict(design))):
        rates = summary["rate"].sel(source=source)[12]
        np.testing.assert_allclose(rates, counts[bins].mean(axis=0) / WIDTH, rtol=1e-6)
    axes, _ = drawn(responses_figure.sheet(summary))
    assert "".join(axes) == "abcd"
    assert shows(axes["c"], summary["rate"].sel(source="model").mean("neuron"))


def test_a_signal_s_kernel_peaks_at_the_lag_at_which_it_acts():
    rng = np.random.default_rng(0)
    speed = 40 * rng.normal(size=6000)
    counts = rng.poisson(np.exp(np.outer(np.roll(speed, -8), [0.01, -0.01])))  # 8 bins before
    given = {"signals": {"speed": speed}, "windows": {"speed": ["before", "after"]}}
    design = from_counts(counts, {}, [600] * 10, bin_width=0.05, continuous=True, **given)
    summary = responses.summarise(design, SpikeGLMHMM(1, penalty=1.0).fit(design), {})
    kernels = summary["signal_kernels"].isel(state=0)
    before, after = (kernels.sel(signal_kernel=f"speed {w}").values for w in ("before", "after"))
    lags = np.arange(1 - before.shape[1], 1)
    assert lags[[before[0].argmax(), before[1].argmin()]] == pytest.approx([-8, -8], abs=3)
    assert np.abs(after).max() < before.max() / 2
    assert "continuous signals" in drawn(responses_figure.sheet(summary))[1].caption


def test_a_study_with_no_events_and_one_state_is_drawn():
    design, _ = simulated(events=())
    weights = np.zeros((4, 1, len(design.regressors)))
    model = SpikeGLMHMM.from_parameters(design, weights=weights, transitions=[[1.0]])
    for question, figure, letters in (
        (states, states_figure, "abc"),
        (timing, timing_figure, "abcd"),
        (responses, responses_figure, "abc"),
    ):
        axes, _ = drawn(figure.sheet(question.summarise(design, model, {})))
        assert "".join(axes) == letters


def test_the_labels_of_thirty_events_keep_apart():
    impulses = {f"event {n}": np.arange(200) == 20 + 3 * n for n in range(30)}
    design = from_counts(np.ones((200, 4)), impulses, bin_width=WIDTH)
    axes, _ = drawn(timing_figure.sheet(timing.summarise(design, known_model(design), {})))
    labels = [text for text in axes["a"].texts if text.get_text().startswith("event")]
    assert sum(1 + int(label.get_text().partition("+")[2] or 0) for label in labels) == 30
    assert all(abs(a.xy[0] - b.xy[0]) > 0.3 for a, b in combinations(labels, 2))


def test_the_tables_hold_real_times_and_the_users_own_columns(plain, tmp_path):
    design, model = plain
    own = {
        "Trial": 7 + 2 * np.arange(300),
        "note": "=1+1",
        "code": "007",
        "odd": [1, "a", None] * 100,
    }
    scored = np.arange(design.n_bins) >= 4
    design = replace(
        design, trials=design.trials.assign(**own), starts=design.starts + 1000, scored=scored
    )
    write_state_tables(SpikeDesign.from_dataset(design.to_dataset()), model, tmp_path)
    declared = next(question.files for question in QUESTIONS if question.name == "spike_states")
    assert sorted(file.name for file in tmp_path.iterdir()) == declared

    bins, trials = (pd.read_parquet(tmp_path / f"spike_{n}.parquet") for n in ("bins", "trials"))
    posterior = model.posterior(design)
    np.testing.assert_allclose(bins["bin_start"], design.times, rtol=0, atol=1e-8)
    np.testing.assert_array_equal(bins["Trial"], np.repeat(own["Trial"], LENGTHS))
    np.testing.assert_array_equal(bins["p_state_2"], np.where(scored, posterior[:, 1], np.nan))
    np.testing.assert_array_equal(bins["most_likely_state"][4:], posterior[4:].argmax(axis=1) + 1)
    np.testing.assert_array_equal(bins["viterbi_state"][4:], model.viterbi(design)[4:] + 1)
    np.testing.assert_allclose(
        trials["p_state_1"], bins.groupby("trial_position")["p_state_1"].mean()
    )
    assert trials.loc[1, ["note", "code", "odd", "simulated"]].tolist() == [
        "=1+1",
        "007",
        "a",
        True,
    ]
    text = pd.read_csv(tmp_path / "spike_trials.csv", dtype=str)
    assert text.loc[0, ["note", "code"]].tolist() == ["'=1+1", "007"]


def test_a_column_of_the_users_is_never_overwritten(plain):
    design, model = plain
    bins, trials = state_tables(replace(design, trials=design.trials.assign(p_state_1="x")), model)
    assert set(trials["p_state_1"].to_pylist()) == {"x"}
    assert {"statewise_p_state_1", "statewise_trial_position"} < {*bins.column_names} & {
        *trials.column_names
    }
