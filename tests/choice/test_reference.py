"""Against the authors' program, and on the IBL's mice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statewise import ChoiceGLMHMM, build_design, read_trials


@pytest.fixture(scope="module")
def reference(shared):
    return {
        k: v
        for n in ("mouse", "expected")
        for k, v in np.load(shared / f"reference/choice/{n}.npz").items()
    }


def model_at(reference, suffix):
    names = {"weights": "W", "baseline": "B", "transition_weights": "V", "initial": "pi"}
    return ChoiceGLMHMM.from_parameters(**{k: reference[v + suffix] for k, v in names.items()})


@pytest.mark.parametrize("prefix", ["true_", "true_masked_"])
def test_inference_matches_the_authors(reference, prefix):
    model, rest = model_at(reference, "_true"), {k: reference[k] for k in ("U", "lengths")}
    data = reference["X"], np.where(reference["mask"] | (prefix == "true_"), reference["y"], np.nan)
    assert_allclose(
        model.session_log_likelihoods(*data, **rest), reference[prefix + "ll"], rtol=1e-9
    )
    assert_allclose(model.log_likelihood(*data, **rest), reference[prefix + "ll"].sum(), rtol=1e-9)
    assert_allclose(model.posterior(*data, **rest), reference[prefix + "gamma"], atol=1e-8, rtol=0)
    assert_allclose(
        model.predicted_states(*data, **rest), reference[prefix + "predicted"], atol=1e-8, rtol=0
    )
    assert_array_equal(model.viterbi(*data, **rest), reference[prefix + "viterbi"])


@pytest.mark.parametrize("method", ["quasi-newton", "em"])
def test_both_methods_reach_the_optimum(reference, method):
    X, y, U, lengths = (reference[key] for key in ("X", "y", "U", "lengths"))
    model = ChoiceGLMHMM(n_states=4, n_starts=1, method=method)
    model.fit(X, y, U=U, lengths=lengths, start=model_at(reference, "0"))
    assert model.converged_
    assert model.log_likelihood_ == pytest.approx(-16583.04, abs=0.2)
    assert model.log_likelihood(X, y, U=U, lengths=lengths) == pytest.approx(model.log_likelihood_)


@pytest.fixture(scope="module")
def mice(shared, paper):
    return build_design(read_trials(shared / "data/ibl", paper.table), paper, tau=4)


@pytest.mark.parametrize(("n_states", "best"), [(4, -317_303), (5, -312_337)])
def test_the_starts_find_the_best_known_optimum(mice, n_states, best):
    model = ChoiceGLMHMM(n_states, n_starts=20).fit(mice)
    assert model.log_likelihood_ > best - 5
    names = ["Engaged-L", "Engaged-R", "Biased-L", "Biased-R", "Past-choice"]
    assert model.state_names_ == names[:n_states]
