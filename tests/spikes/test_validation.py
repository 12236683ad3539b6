from dataclasses import replace

import numpy as np
import pytest

from statewise import SpikeGLMHMM
from statewise.analyses.spikes.ablations.summary import summarise as summarise_ablations
from statewise.analyses.spikes.ablations.variants import run_ablations
from statewise.analyses.spikes.selection.summary import summarise as summarise_selection
from statewise.analyses.spikes.states.settings import Figures
from statewise.analyses.spikes.timing import summary as timing
from statewise.analyses.spikes.validation.summary import summarise as summarise_validation
from statewise.spikes.arguments import held_out_trials
from statewise.spikes.contest.scores import score_folds
from statewise.spikes.design.binning import bin_recording
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.held_out_settings import HeldOut
from statewise.spikes.validation import fit_fold, leave_one_out
from statewise.validation.findings import findings_in
from tests.spikes.conftest import CUE


@pytest.mark.parametrize("shuffle", [False, True])
def test_no_held_out_spike_reaches_the_fit(recording, shuffle):
    """The trials touch, so the next one's history lies in the held-out one."""
    trials = recording.trials.assign(start=4.0 * np.arange(10), stop=4.0 * np.arange(1, 11))
    recording = replace(recording, trials=trials.assign(cue=trials["start"] + 1))
    rng = np.random.default_rng(0)
    louder = replace(
        recording,
        times=np.r_[recording.times, rng.uniform(12, 16, 700)],
        units=np.r_[recording.units, rng.integers(0, 7, 700)],
        names=(*recording.names, "only in the held-out trial"),
    )
    fits = []
    for version in (recording, louder):
        training, _ = bin_recording(version, CUE).split(np.arange(10) == 3)
        assert np.flatnonzero(~training.scored).tolist() == list(range(240, 292))
        training = training.shuffled(np.random.default_rng(1)) if shuffle else training
        fits.append(fit_fold(training, [2], SpikeGLMHMM(n_starts=1))[2].to_dataset())
    assert fits[0].equals(fits[1])


def test_the_shuffle_moves_whole_bins_within_trials(design):
    shuffled = design.shuffled(np.random.default_rng(0))
    before, after = (d.counts.toarray().reshape(10, 160, 6).tolist() for d in (design, shuffled))
    assert before != after
    assert list(map(sorted, before)) == list(map(sorted, after))
    assert (design.events != shuffled.events).nnz == 0


def test_held_out_scores_find_the_states_however_the_jobs_are_split(design):
    whole = leave_one_out(design, 2, Fitting())
    part = leave_one_out(design, 2, Fitting(), share=slice(1, None, 5))
    assert part.equals(whole.sel(trial=[2, 7]))
    model = SpikeGLMHMM(2).fit(design)
    summary = summarise_validation(
        design, model, [], [whole, leave_one_out(design, 2, Fitting(), share=slice(10, None))]
    )
    found = {finding.name: finding.value for finding in findings_in(summary)}
    assert found["heldout_bits_per_s"] > found["one_state_bits_per_s"] > 0
    assert found["heldout_bits_per_s"] > found["shuffled_bits_per_s"]
    assert found["shuffle_p"] < 0.05
    assert found["heldout_bits_per_s"] == pytest.approx(
        float(whole["bits"].sel(model="real").mean()) / 8
    )
    expected = np.mean([np.corrcoef(weights)[0, 1] for weights in model.weights_])
    assert found["state_weight_correlation"] == pytest.approx(expected)

    models = [SpikeGLMHMM(1).fit(design), model]
    selection = summarise_selection(design, models, [score_folds(design, [1, 2], Fitting(), 2)])
    assert findings_in(selection)[0].value == 2
    assert selection["aic"][1] == pytest.approx(
        2 * (6 * (2 * 16 + 2 + 1) + 3) - 2 * model.log_likelihood(design)
    )


def test_held_out_trials(design):
    chosen = held_out_trials(design, HeldOut(where={"side": 1}, first=3))
    assert (
        np.flatnonzero(chosen).tolist() == np.flatnonzero(design.trials["side"] == 1)[:3].tolist()
    )


def test_each_ablation_changes_the_run_and_only_newton_can_fail(design):
    variants = [
        "reference",
        "unpenalised_start",
        "random_start",
        "no_penalty",
        "large_noise",
        "newton",
        "staged_start",
    ]
    glm = SpikeGLMHMM(1).fit(design)
    runs = run_ablations(design, glm, variants, 2, Fitting(max_iterations=4))
    assert len(set(runs["trace"].values[:, 1, 0])) == len(variants)
    wild = run_ablations(
        design,
        glm,
        ["large_noise", "newton_large_noise"],
        2,
        Fitting(max_iterations=4, start_noise=20),
    )
    summary = summarise_ablations(design, [wild])
    assert summary["stop_reason"].values.tolist() == ["iteration limit", "non-finite weights"]
    assert (summary["final"].sel(quantity="nonfinite_share") > 0).values.tolist() == [False, True]


def test_kernels_are_in_real_units_and_maps_in_real_time(design):
    weights = np.zeros((6, 2, 16))
    weights[..., 0], weights[:, 0, 1], weights[:, 0, 6] = [-1, -2], 0.5, 0.2
    scaling = SpikeGLMHMM.from_parameters(design, weights=weights, transitions=np.full((2, 2), 0.5))
    model = SpikeGLMHMM.from_parameters(
        design, weights=weights * scaling.sd_[:, None], transitions=np.full((2, 2), 0.5)
    )
    summary = timing.summarise(design, model, Figures(group_by="side", window=(-20, 1)))
    kernels = summary["event_kernel"].sel(state=1, lag=slice(0, None))
    np.testing.assert_allclose(kernels, np.outer([0.3, 0.7], design.basis[:, 0]), atol=1e-12)
    assert summary["group"].values.tolist() == ["side -1", "side 1"]
    first = summary["state_map"].values[summary["row_trial"].values == 1][0]
    cue = int(design.trials["cue"][1] / 0.05)
    np.testing.assert_array_equal(
        first[~np.isnan(first)], model.posterior(design)[: cue + 20].argmax(axis=1) + 1
    )
