"""The verdict on spike states. Its error rates are measured by benchmarks/spike_verdicts.py."""

import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter

from statewise import from_counts
from statewise.analyses.spikes.across.overview import overview
from statewise.analyses.spikes.verdict.figure import sheet
from statewise.io.recordings.reading import Reading
from statewise.pipeline.one_recording import analyse_recording
from statewise.pipeline.spike_study import SpikeStudy
from statewise.spikes.contest.contenders import Contender, latent_counts
from statewise.spikes.contest.decision import lead
from statewise.spikes.contest.scores import (
    fit_and_score_folds,
    join_scores,
    score_folds,
    trial_blocks,
)
from statewise.spikes.contest.stored_fits import fits_from_dataset, fits_to_dataset
from statewise.spikes.contest.twins import has_twin
from statewise.spikes.fitted import PAPER_MODEL
from statewise.spikes.fitting.settings import Fitting
from statewise.store import load_dataset, save_dataset
from statewise.validation.findings import answers_in, findings_in, notes_in, warnings_in
from statewise.validation.intervals import t_interval
from tests.plots.drawn import drawn, shows

BINS, NEURONS = 3200, 12
QUICK = {"penalty": 30, "n_starts": 1}


def population(kind):
    rng = np.random.default_rng(0)
    if kind == "states":
        visits = np.cumsum(rng.random(BINS) < 0.1)
        shared = rng.normal(0, 0.7, (3, NEURONS))[rng.integers(3, size=BINS)[visits]]
    else:
        gain = lfilter([0.3], [1, -0.9], rng.normal(size=(BINS, 1)), axis=0)
        shared = gain * np.full(NEURONS, kind == "gain")
    return from_counts(rng.poisson(np.exp(shared)), {}, [50] * 64, bin_width=0.05)


def found(summary):
    return {finding.name: finding for finding in findings_in(summary)}


def test_states_are_supported_and_counted():
    study = SpikeStudy.parse({"n_states": "auto", "folds": 2, "fitting": QUICK})
    results = analyse_recording(population("states"), study, paths=True)
    findings = found(results.verdict)
    assert findings["spike_states_supported"].value == 1
    assert findings["spike_gain_over_rival"].low > 0
    assert findings["spike_cosmoothing_states"].low > findings["spike_cosmoothing_one_state"].high
    assert answers_in(results.verdict)[0].text.startswith("Yes.")
    assert "path" not in results.verdict
    assert sheet(results.verdict).next_heading is None
    assert found(results.validation)["spike_n_states"].value == results.model.n_states == 3
    assert results.validation["seconds"].sum() == pytest.approx(BINS * 0.05)


def test_a_gain_beats_one_state_but_is_no_state_even_under_the_paper_s_model():
    study = SpikeStudy.parse({"n_states": 2, "folds": 2, "fitting": QUICK | PAPER_MODEL})
    results = analyse_recording(population("gain"), study, paths=True)
    assert found(results.validation)["one_state_margin_bits_per_s"].low > 0
    assert found(results.verdict)["spike_states_supported"].value == 0
    assert found(results.verdict)["spike_gain_over_rival"].high < 0
    (answer,) = answers_in(results.verdict)
    assert answer.is_verdict
    assert answer.text.startswith("No.")
    assert "negative binomial" in notes_in(results.verdict)[0]
    axes, section = drawn(sheet(results.verdict))
    assert shows(axes["b"], results.verdict["block_lead"])
    assert shows(axes["d"], results.verdict["path"][:50, 0])
    assert answer.text in section.caption
    assert "description" in section.next_heading[0]


def test_independent_neurons_have_neither_states_nor_latents():
    study = SpikeStudy.parse({"n_states": 2, "folds": 2, "fitting": QUICK})
    summary = analyse_recording(population("nothing"), study, paths=True).verdict
    assert answers_in(summary)[0].text.startswith("There is no evidence")
    assert "path" not in summary


def test_one_neuron_s_own_switching_is_no_shared_state():
    rng, rates = np.random.default_rng(0), np.ones((BINS, NEURONS))
    rates[:, 0] = rng.choice([0.1, 4], BINS)[np.cumsum(rng.random(BINS) < 0.1)]
    design = from_counts(rng.poisson(rates), {}, [200] * 16, bin_width=0.05, continuous=True)
    study = SpikeStudy.parse({"n_states": 2, "folds": 2, "fitting": QUICK})
    results = analyse_recording(design, study)
    assert found(results.verdict)["spike_gain_over_rival"].low > 0
    assert found(results.verdict)["spike_states_supported"].value == 0
    assert "no evidence of states that the neurons share" in answers_in(results.verdict)[0].text
    summaries = {"spike_verdict": results.verdict, "spike_states": results.validation}
    row = overview(Reading("day", "", "", "", []), results.scores, summaries, [])
    assert row["gain_bounds"][0] == 0  # so it cannot add up to a verdict across recordings


def test_a_cell_that_was_sorted_twice_is_named_and_shares_nothing():
    counts = np.random.default_rng(0).poisson(0.3, (BINS, NEURONS))
    counts[:, 5] = counts[:, 2]
    design = from_counts(counts, {}, [50] * 64, bin_width=0.05)
    study = SpikeStudy.parse({"n_states": 2, "folds": 2, "fitting": QUICK})
    summary = analyse_recording(design, study).verdict
    assert found(summary)["spike_states_supported"].value == 0
    assert "no evidence of states that the neurons share" in answers_in(summary)[0].text
    assert "sorted twice: 2, 5." in warnings_in(summary)[-1]
    assert not has_twin(population("states"), np.arange(NEURONS)).any()


def test_one_neuron_and_two_trials_give_no_verdict_for_states():
    counts = np.random.default_rng(0).poisson(1, (200, 1))
    design = from_counts(counts, {}, [100, 100], bin_width=0.05)
    study = SpikeStudy.parse({"n_states": 2, "folds": 2, "fitting": QUICK})
    summary = analyse_recording(design, study).verdict
    assert found(summary)["spike_states_supported"].value == 0
    assert np.isnan(found(summary)["spike_cosmoothing_states"].value)
    drawn(sheet(summary))


def test_the_contest_depends_on_neither_the_jobs_nor_the_study_s_model(design):
    whole = score_folds(design, [2], Fitting(**QUICK), 2)
    part = score_folds(design, [2], Fitting(**QUICK | PAPER_MODEL), 2, share=slice(1, None, 2))
    assert part["contender_bits"].equals(whole["contender_bits"].sel(fold=[2]))
    assert not np.allclose(part["bits"], whole["bits"].sel(fold=[2]))
    np.testing.assert_allclose(whole["block_bits"].sum("block"), whole["bits"])


@pytest.mark.parametrize("model", [{}, PAPER_MODEL])
def test_counts_that_are_added_later_score_as_if_they_had_been_there(design, model, tmp_path):
    fitting, parts = Fitting(**QUICK | model), []
    for share in (slice(1, 2), slice(1)):
        scores, common = fit_and_score_folds(design, [3, 7], fitting, 2, 0, share)
        save_dataset(fits_to_dataset(common), tmp_path / "fits.nc")
        common = fits_from_dataset(load_dataset(tmp_path / "fits.nc"))
        later, refitted = fit_and_score_folds(design, [2, 6], fitting, 2, 0, share, common)
        assert not refitted
        assert later["size"].values.tolist() == [1, 5, 2, 6, 6]
        parts += [later, scores]
    xr.testing.assert_equal(join_scores(parts), score_folds(design, [2, 3, 6, 7], fitting, 2))


def test_picking_the_best_of_many_equals_seldom_gives_a_lead():
    rng, seconds, wins, plain_wins = np.random.default_rng(0), np.ones(15), 0, 0
    for _ in range(200):
        side = {Contender("rates", size): rng.normal(size=15) for size in range(2, 10)}
        result = lead(side, {Contender("latents", 1): np.zeros(15)}, seconds)
        assert result.low <= result.value <= result.high
        assert result.p_value <= result.corrected_p_value
        assert (result.corrected_p_value < 0.05) == (result.low > 0 or result.high < 0)
        wins, plain_wins = wins + (result.low > 0), plain_wins + (result.p_value < 0.05)
    assert wins <= 10 < 20 < plain_wins  # 5 and 37 are expected


def test_copies_of_a_contender_do_not_widen_its_interval():
    bits, seconds = np.random.default_rng(0).normal(size=15), np.ones(15)
    copies = {Contender("rates", size): bits for size in range(2, 10)}
    result = lead(copies, {Contender("latents", 1): np.zeros(15)}, seconds)
    assert result.estimates == pytest.approx(t_interval(bits), abs=0.01)


def test_blocks_are_neighbours_and_latents_span_the_states():
    assert trial_blocks(60).tolist() == np.repeat(range(20), 3).tolist()
    assert trial_blocks(3).tolist() == [0, 1, 2]
    assert [latent_counts(n) for n in (2, 4, 5, 7)] == [[1], [1, 2, 3], [1, 2, 4], [1, 2, 4, 6]]
