import numpy as np
import pytest

from statewise import InputError, build_design, fit_synthetic, summarise_recovery
from statewise.analyses.choice.recovery import synthetic_fits
from statewise.choice.inference.parameters import from_arrays
from tests.analyses.choice.cohorts import (
    DRIVEN,
    TWO_STATES,
    findings,
    played,
    pooled,
    subjects,
    task,
    varied,
)

CUED = TWO_STATES | {"transition_weights": [[1.0], [-1.0]]}


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    truths = [varied(rng, CUED, 0.4) for _ in range(6)]
    design = build_design(played(task([8] * 6, 500), DRIVEN, truths), DRIVEN)
    fits = [(given, pooled(given)) for given in (design, design.without_inputs())]
    return design, [(one, subjects(given, one)) for given, one in fits]


def test_a_gain_is_found_only_where_inputs_drive_the_states(study):
    design, fits = study
    found = findings(summarise_recovery(*(fit_synthetic(design, *f, n_starts=1) for f in fits)))
    assert found["synthetic_gain_driven"].low > 0.004
    assert found["synthetic_pooled_gain_driven"].low > 0.004
    assert abs(found["synthetic_gain_fixed"].value) < 0.001
    assert found["recovery_choice_weights"].value > 0.8
    assert found["recovery_transition_weights"].value > 0.6
    ceiling = found["recovery_state_accuracy_ceiling"].value
    assert 0.75 < ceiling < 1
    assert found["recovery_state_accuracy"].value == pytest.approx(ceiling, abs=0.02)


def test_the_truth_reaches_the_fits_only_through_the_simulated_choices(study, monkeypatch):
    design, [(cohort, own), _] = study
    simulated = synthetic_fits.simulate_subjects(
        dict.fromkeys(design.subjects, from_arrays(**CUED)), design, 0
    )
    monkeypatch.setattr(synthetic_fits, "simulate_subjects", lambda *_: simulated)
    honest = fit_synthetic(design, cohort, own, n_starts=1)
    wrong = (fits.assign(weights=fits["weights"] * 3) for fits in (cohort, own))
    np.testing.assert_array_equal(
        fit_synthetic(design, *wrong, n_starts=1)["heldout"], honest["heldout"]
    )
    # These subjects are all alike, so the real ones' deviations must not be "recovered".
    assert abs(findings(summarise_recovery(honest))["recovery_choice_weights"].value) < 0.6


def test_each_subject_plays_its_own_sessions_in_closed_loop():
    inputs = DRIVEN | {"transition_inputs": ["recent_choice"]}
    design = build_design(played(task([2, 2]), inputs, CUED), inputs)
    truths = {"m00": -30, "m01": 30}
    truths = {name: from_arrays([[0, bias]] * 2) for name, bias in truths.items()}
    synthetic, _ = synthetic_fits.simulate_subjects(truths, design, 0)
    expected = np.where(design.data.responded, np.repeat([0, 1], 400), np.nan)
    np.testing.assert_array_equal(synthetic.data.y, expected)
    centre, _ = design.recipe.scaling["U"][0]
    np.testing.assert_allclose(synthetic.data.U[[199, 799], 0] + centre, [-1, 1])


def test_fits_to_other_sessions_are_refused(study):
    design, [fits, _] = study
    with pytest.raises(InputError, match="sessions of this design"):
        fit_synthetic(design.subset(np.arange(40)), *fits)
