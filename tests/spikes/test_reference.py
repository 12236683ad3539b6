"""Against the insula recording and the values in reference/spikes."""

import numpy as np
import pandas as pd
import pytest
import yaml

from statewise import SpikeGLMHMM
from statewise.errors import FitWarning
from statewise.io.recordings.read import read_recording
from statewise.spikes.design.basis import raised_cosines
from statewise.spikes.design.binning import bin_recording, from_counts
from statewise.spikes.design.settings import Basis
from statewise.spikes.fitted import PAPER_MODEL


@pytest.fixture(scope="module")
def reference(shared):
    return lambda name: np.load(shared / "reference/spikes" / f"{name}.npz")


def authors_design(binned, **options):
    lengths, both = binned["trial_len"], ["before", "after"]
    code = np.repeat(binned["trial_sign"], lengths)
    insert, retract, entry, press = binned["impulses"].T
    impulses = {"LI": insert, "cLI": code * insert, "LR": retract, "cLR": code * retract}
    impulses |= {"seek": entry * (code > 0), "abstain": entry * (code < 0), "LP": press}
    scalars = {"trial": np.arange(1, 74), "latency": binned["trial_latency"]}
    return from_counts(
        binned["Y"][binned["kept"]].T,
        impulses,
        bin_width=0.05,
        windows=dict.fromkeys(["seek", "abstain", "LP"], both),
        scalars={name: np.repeat(values, lengths) for name, values in scalars.items()},
        **options,
    )


@pytest.fixture(scope="module")
def design(reference):
    return authors_design(reference("insula_binned"))


@pytest.fixture(scope="module")
def model(reference, design):
    fit = reference("insula_authors_fit")
    return SpikeGLMHMM.from_parameters(
        design, weights=fit["W"].swapaxes(1, 2), transitions=fit["A"]
    )


def test_design_rows_and_bases(reference, design, model):
    expected = reference("design")
    rows = (design.matrix(0)[expected["rows"]] - model.mean_[0]) / model.sd_[0]
    np.testing.assert_allclose(rows, expected["X_rows"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(model.sd_[:, 51:56], expected["hist_sd"], rtol=1e-9)
    np.testing.assert_allclose(design.basis, expected["basis_50ms"], atol=1e-12)
    fine = raised_cosines(Basis(bumps=13, offset=5, last_peak=200), 0.01)
    np.testing.assert_allclose(fine, expected["basis_10ms"], atol=1e-12)


def test_e_step(reference, design, model):
    expected, binned = reference("insula_estep"), reference("insula_binned")
    assert model.log_likelihood(design) == pytest.approx(expected["ll_correct_noclip"], rel=1e-9)
    assert model.null_log_likelihood(design) == pytest.approx(expected["ll_null"], rel=1e-12)
    np.testing.assert_allclose(
        model.posterior(design)[::50], expected["gamma_every50"], rtol=0, atol=1e-8
    )
    by_trial = authors_design(binned, lengths=binned["trial_len"], continuous=True)
    assert model.log_likelihood(by_trial) == pytest.approx(expected["ll_per_trial"].sum(), rel=1e-9)


def test_one_full_em_step(reference, design, model):
    rho = reference("insula_authors_init")["rho"]
    with pytest.warns(FitWarning, match="did not converge"):
        new = SpikeGLMHMM(4, penalty=rho, max_iterations=1, full_m_step=True, **PAPER_MODEL).fit(
            design, start=model
        )
    assert new.log_likelihood(design) >= -1_096_584
    expected = reference("insula_one_em_step")["A"]
    np.testing.assert_allclose(np.sort(new.transitions_, None), np.sort(expected, None), atol=1e-8)


def test_the_released_file_bins_as_the_authors_did(shared, reference, pytestconfig):
    study = yaml.safe_load((pytestconfig.rootpath / "config/insula.yaml").read_text())
    folder, binned = shared / "data/insula", reference("insula_binned")
    recording = read_recording(folder / "insula.mat")
    tidy = pd.read_csv(folder / "trials.csv")
    pd.testing.assert_frame_equal(
        recording.trials[tidy.columns].reset_index(drop=True), tidy, check_dtype=False
    )
    design, twin = (
        bin_recording(r, study["spikes"]["design"]) for r in (recording, read_recording(folder))
    )
    assert (design.spikes != twin.spikes).nnz == (design.events != twin.events).nnz == 0
    assert (len(design.lengths), len(design.regressors)) == (72, 58)
    assert (np.diff(design.times) > 0.05 - 1e-9).all()
    # The authors' epochs are longer, since they overlap, but they begin at the same times.
    firsts = np.cumsum(binned["trial_len"]) - binned["trial_len"]
    same = np.concatenate(
        [first + np.arange(n) for first, n in zip(firsts, design.lengths, strict=False)]
    )
    np.testing.assert_array_equal(design.counts.toarray(), binned["Y"].T[same])
    theirs = authors_design(binned).events[same]
    np.testing.assert_allclose(
        design.events[:, :20].toarray(), theirs[:, :20].toarray(), atol=1e-12
    )


def test_the_default_model_holds_on_held_out_trials(shared, pytestconfig):
    study = yaml.safe_load((pytestconfig.rootpath / "config/insula.yaml").read_text())
    recording = read_recording(shared / "data/insula/insula.mat")
    design = bin_recording(recording, study["spikes"]["design"])
    training, test = design.split(np.arange(72) % 3 == 0)
    # A single start, stopped early, keeps this quick. benchmarks/spike_models.py has the defaults.
    model = SpikeGLMHMM(4, n_starts=1, tolerance=1e-4).fit(training)
    bits = (model.log_likelihood(test) - model.null_log_likelihood(test)) / np.log(2)
    assert bits / (test.scored.sum() * test.bin_width) > 60
    predicted, spikes = model.predict(test), test.totals()[model.positions_in(test)].sum()
    assert predicted.sum() == pytest.approx(spikes, rel=0.05)
    assert predicted.max() / test.bin_width < 1000
    assert model.simulate(test)[0].totals().sum() == pytest.approx(spikes, rel=0.15)
