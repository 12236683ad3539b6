"""The figures and tables of the spike model show its numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from statewise import InputError, SpikeGLMHMM, bin_recording
from statewise.analyses.spikes.ablations.figure import sheet as ablations
from statewise.analyses.spikes.ablations.summary import summarise as summarise_ablations
from statewise.analyses.spikes.ablations.variants import run_ablations
from statewise.analyses.spikes.alignment import align_trials
from statewise.analyses.spikes.selection.figure import sheet as selection
from statewise.analyses.spikes.selection.summary import summarise as summarise_selection
from statewise.analyses.spikes.states.settings import Figures
from statewise.analyses.spikes.timing.figure import sheet as timing
from statewise.analyses.spikes.timing.summary import summarise as summarise_timing
from statewise.analyses.spikes.validation.figure import sheet as validation
from statewise.analyses.spikes.validation.summary import summarise as summarise_validation
from statewise.spikes.contest.scores import score_folds
from statewise.spikes.example_recording import simulate_recording
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.validation import leave_one_out
from tests.plots.drawn import cells, drawn, shows
from tests.spikes.conftest import CUE


@pytest.fixture(scope="module")
def fitted():
    recording, _ = simulate_recording({"neurons": 4, "trials": 6, "trial_duration": 8})
    design = bin_recording(recording, CUE)
    return design, SpikeGLMHMM(1).fit(design), SpikeGLMHMM(2, n_starts=1).fit(design)


def test_validation(fitted):
    design, _, model = fitted
    summary = summarise_validation(design, model, [], [leave_one_out(design, 2, Fitting())])
    axes, section = drawn(validation(summary))
    assert shows(axes["a"], -model.trace_[1:, 0] / 1000)
    assert cells(axes["f"]) == pytest.approx(
        summary["kernel_correlation"].values.ravel(), abs=0.005
    )
    assert [label.get_text() for label in axes["d"].get_xticklabels()] == [
        "Shuffled",
        "One state",
        "Model",
    ]
    means = summary["bits_per_s"].mean("trial").sel(model=["shuffled", "one_state", "real"])
    assert shows(axes["d"], means)
    assert f"{abs(means[2] - means[1]).item():.3g} bits/s" in section.caption


def test_validation_on_the_folds_of_all_trials(fitted):
    design, _, model = fitted
    scores = score_folds(design, [2], Fitting(), 2)
    summary = summarise_validation(design, model, [scores])
    axes, section = drawn(validation(summary))
    assert shows(axes["d"], summary["bits_per_s"].mean("block").sel(model=["one_state", "real"]))
    assert summary["bits"].sel(model="real").sum() == pytest.approx(scores["bits"][:, 1].sum())
    assert "no evidence for states" in section.caption


def test_selection(fitted):
    design, *models = fitted
    summary = summarise_selection(design, models, [score_folds(design, [1, 2], Fitting(), 2)])
    axes, section = drawn(selection(summary))
    assert shows(axes["a"], summary["pooled_bits_per_s"])
    assert shows(axes["b"], (summary["bic"] - summary["bic"].min()) / 1000)
    assert section.tables[0].rows[1][2] == f"{models[1].log_likelihood(design):,.0f}"


def test_timing(fitted):
    design, _, model = fitted
    summary = summarise_timing(design, model, {"group_by": "side"})
    axes, _ = drawn(timing(summary))
    assert shows(axes["a"], summary["example"][:, 1])
    assert shows(axes["b"], summary["history_kernel"][1])
    first_group = summary["state_map"].values[summary["row_group"].values == 0]
    np.testing.assert_array_equal(axes["c"].images[0].get_array().filled(np.nan), first_group)
    assert shows(axes["d"], summary["share"][0, :, 1])
    kernels = [one for one in axes["e"].figure.axes if one.get_ylabel() == "Change in log rate"]
    assert len(kernels) == 2
    assert kernels[0].get_ylim() == kernels[1].get_ylim()


@pytest.mark.parametrize("setting", ["align", "group_by", "sort_by", "path_stop"])
def test_a_misspelt_column_is_refused_without_a_fit(fitted, setting):
    design = replace(fitted[0], positions=pd.DataFrame({"time": [0.0], "x": [0.0], "y": [0.0]}))
    with pytest.raises(InputError, match="sied"):
        align_trials(design, Figures.parse({setting: "sied"}))


def test_ablations(fitted):
    design, glm, _ = fitted
    runs = run_ablations(design, glm, ["no_penalty", "reference"], 2, Fitting(max_iterations=3))
    axes, section = drawn(ablations(summarise_ablations(design, [runs])))
    traces = runs["trace"].sel(quantity="log_likelihood")
    assert shows(axes["b"], traces.max() - traces.sel(variant="reference") + 1)
    assert [row[0] for row in section.tables[0].rows] == ["Reference", "No penalty"]
