import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import stats

from benchmarks.conditions import FITTED, Case, compared, passed, study
from statewise import ChoiceGLMHMM, InputError, build_design, compare_conditions, read_trials
from statewise.analyses.choice.conditions.figure import sheet
from statewise.analyses.choice.conditions.measures import DECODED
from statewise.analyses.choice.conditions.schedule import find_schedule
from statewise.analyses.choice.conditions.summary import conditions_under
from statewise.data.trials import TrialCondition
from statewise.pipeline.study import Study
from statewise.store import load_dataset, save_dataset
from statewise.validation.findings import answers_in, notes_in, significance_tests_in, warnings_in
from statewise.validation.significance import paired_differences
from tests.analyses.choice.cohorts import findings, pooled, task
from tests.plots.drawn import drawn, shows


def under(trials, n_states=1, inputs=FITTED):
    design = build_design(trials, inputs)
    model = ChoiceGLMHMM(n_states, n_starts=1).fit_quietly(design)
    return conditions_under(model, design, trials.condition)


def with_levels(trials, level, **changes):
    return replace(trials, condition=trials.condition._replace(level=level, **changes))


def measure(summary, quantity, state="Overall"):
    chosen = (summary["quantity"] == quantity) & (summary["state_name"] == state)
    return summary.isel(measure=int(np.flatnonzero(chosen).item()))


def test_paired_tests_agree_with_scipy_and_skip_what_cannot_be_tested():
    rng = np.random.default_rng(0)
    changes = rng.normal(0.5, 1, (8, 4))
    changes[:3, 1], changes[2:, 2], changes[:, 3] = np.nan, np.nan, 0
    ours = paired_differences(changes, rng)
    theirs = stats.ttest_1samp(changes[:, :2], 0, nan_policy="omit")
    np.testing.assert_allclose(ours["p"], [*theirs.pvalue, np.nan, np.nan])
    high = (ours["difference"] + ours["difference_margin"])[:2]
    np.testing.assert_allclose(high, theirs.confidence_interval().high)


def test_five_samples_can_pass_and_copies_of_a_measure_cost_nothing():
    rng = np.random.default_rng(0)
    effect = np.array([[1.0], [1.5], [0.7], [1.3], [0.5]])
    copies = paired_differences(np.tile(effect, 20), rng)
    assert copies["p_corrected"][0] == pytest.approx(float(copies["p"][0]), abs=0.003)
    among = paired_differences(np.column_stack([effect, rng.normal(size=(5, 19))]), rng)
    assert among["p_corrected"][0] == pytest.approx(20 * float(among["p"][0]), rel=0.2)


@pytest.mark.parametrize("schedule", ["late", "blocks"])
def test_a_smooth_drift_adds_nothing_to_a_difference(schedule):
    trials = study(Case(schedule, subjects=3), 0)
    sample = find_schedule(build_design(trials, FITTED), trials.condition).samples[0]
    session, trial = np.divmod(np.arange(len(sample.level)), 300)
    drift = session**2 / 50 + trial / 100
    plain = drift[sample.level == 1].mean() - drift[sample.level == 0].mean()
    means = sample.contrasts().means(drift + 0.25 * sample.level)
    assert plain > 0.3 and np.diff(means) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("case", "true", "false"),
    [
        (Case("sessions", leaving=4), "Occupancy or transitions", "States' weights"),
        (Case("trials", gain=0.5), "States' weights", "Occupancy or transitions"),
        (Case("blocks", bias=1), "States' weights", "Occupancy or transitions"),
    ],
)
def test_each_kind_of_effect_is_found_as_itself(case, true, false):
    found = [passed(compared(case, seed)) for seed in range(5)]
    assert sum(one[true] for one in found) >= 4 and sum(one[false] for one in found) <= 1


def test_a_lasers_bias_is_measured_and_told():
    summary = compared(Case("trials", bias=1), 0)
    bias = measure(summary, "Weight: bias", "Engaged").isel(pair=0)
    assert bias["difference"] == pytest.approx(1, abs=0.25)
    plain, in_states = (answer.text for answer in answers_in(summary))
    assert plain.startswith("From treatment = 0 to treatment = 1, accuracy")
    assert f"bias in Engaged rose from {bias['reference_mean']:.2f}".replace("-", "−") in in_states
    tests = significance_tests_in(summary)
    assert len(tests) == summary["p"].count() == 4 + 3 + 3 + 4 + 6 + 9
    n_passed = sum(test.corrected_p_value < 0.05 for test in tests)
    assert findings(summary)["n_condition_differences"].value == n_passed > 0


def test_of_three_choices_only_the_favoured_ones_bias_changes():
    trials, rng = task([2] * 6, 500, n_choices=3), np.random.default_rng(1)
    level = rng.integers(2, size=6000) * 1.0
    choice = (rng.gumbel(size=(6000, 3)) + np.outer(level, [0, 0, 1])).argmax(axis=1) * 1.0
    trials = replace(trials, choice=choice, condition=TrialCondition("laser", ("off", "on"), level))
    summary = under(trials, inputs={"choice_inputs": ["stimulus", "bias"]})
    np.testing.assert_allclose(summary["difference"][0], [0, 0, 0, 1], atol=0.25)
    assert "the weight of bias on c rose" in answers_in(summary)[0].text


def test_what_needs_no_states_does_not_depend_on_their_number():
    trials = study(Case("sessions", gain=0.4), 0)
    two, three = (measure(under(trials, k), "Accuracy")["p_corrected"] for k in (2, 3))
    assert two == three < 1


def test_easier_stimuli_are_no_gain_in_accuracy():
    trials = study(Case("trials"), 0)
    easy = (
        np.random.default_rng(0).random(len(trials.choice)) < 0.3 + trials.table["stimulus"].abs()
    )
    correct = trials.choice == trials.answer
    assert correct[easy].mean() - correct[~easy].mean() > 0.1
    accuracy = measure(under(with_levels(trials, easy.to_numpy() * 1.0)), "Accuracy")
    assert abs(accuracy["difference"]) < 0.02


def test_late_sessions_are_said_to_be_confounded_with_time():
    late = under(study(Case("late", subjects=4), 0))
    assert "1 comes later in the experiment than 0 in 100%" in warnings_in(late)[0]
    assert "a drift could pass" in answers_in(late)[0].text
    assert not warnings_in(under(study(Case("trials", subjects=4), 0)))


def test_subjects_that_lack_a_level_and_empty_cells_are_left_out():
    trials = study(Case("sessions", subjects=6, levels=3, gain=0.4), 0)
    level = trials.condition.level.reshape(6, -1).copy()
    level[0], level[1, level[1] == 2], level[2, :300] = 1, 1, np.nan
    summary = under(with_levels(trials, level.ravel()), 2)
    assert summary["sample"].values.tolist() == list("12345")
    assert measure(summary, "Accuracy")["n_samples"].values.tolist() == [5, 4]
    notes = " ".join(notes_in(summary))
    assert "comparable times: 0." in notes and "The 300 trials with an empty" in notes
    assert "treatment = 2 can be compared in 4 of the 5 subjects." in notes
    assert answers_in(summary)[0].text.startswith("Against treatment = 0, at ")
    assert drawn(sheet(summary))[0]


@pytest.mark.parametrize(("schedule", "n_samples"), [("trials", 12), ("late", 1)])
def test_one_subject_is_tested_over_its_sessions_if_they_allow(schedule, n_samples):
    summary = under(study(Case(schedule, subjects=1, bias=1), 0), 2)
    assert summary.sizes["sample"] == n_samples
    told = "these subjects alone" if n_samples > 1 else "Too few"
    assert told in answers_in(summary)[0].text
    assert ("n_condition_differences" in findings(summary)) == (n_samples > 1)
    assert drawn(sheet(summary))[0]


def test_a_column_that_differs_only_between_subjects_is_sent_to_the_groups():
    trials = study(Case("sessions", subjects=4, sessions=2), 0)
    summary = under(with_levels(trials, np.repeat([0.0, 1.0], 1200)))
    assert "as `group`" in answers_in(summary)[0].text and not findings(summary)
    assert drawn(sheet(summary))[1].warnings


def test_a_covariate_of_the_condition_takes_nothing_from_its_effect():
    trials = study(Case("trials", bias=1, subjects=5), 0)
    trials.table["Treatment"] = trials.condition.level
    inputs = FITTED | {"choice_inputs": [*FITTED["choice_inputs"], "Treatment"]}
    plain, beside = under(trials), under(trials, inputs=inputs)
    np.testing.assert_allclose(beside["difference"], plain["difference"], atol=0.02)
    assert "leave them out: Treatment" in notes_in(beside)[-1]


def test_a_shift_under_the_pooled_weights_is_tested_and_not_called_occupancy():
    summary = compared(Case("trials", gain=0.1), 0)
    assert measure(summary, DECODED, "Engaged")["p_corrected"] < 0.05
    answer = answers_in(summary)[1]
    assert "the share of trials that look like" in answer.text and answer.of_states
    assert "Either the time in that state changed, or the weights" in answer.text


def test_a_pooled_weight_on_the_condition_does_not_move_the_shares():
    trials = study(Case("sessions"), 0)
    trials.table["treatment"] = trials.condition.level
    design = build_design(trials, FITTED | {"transition_inputs": ["treatment"]})
    model = ChoiceGLMHMM(2, n_starts=1).fit_quietly(design)
    model.parameters_.transition_weights[0, :, 0] = [-3, 3]
    shares = measure(conditions_under(model, design, trials.condition), DECODED, "Engaged")
    assert abs(shares["difference"]) < 0.1 and shares["p_corrected"] > 0.05


def test_an_effect_in_one_group_only_is_found_stored_and_drawn(tmp_path):
    trials, untouched = (study(Case("trials", sessions=4, bias=bias), 0) for bias in (1.5, 0))
    trials.choice[6000:] = untouched.choice[6000:]
    trials.sessions["group"] = np.repeat(["opsin", "control"], 20)
    design = build_design(trials, FITTED | {"transition_inputs": ["previous_choice"]})
    save_dataset(compare_conditions(design, pooled(design), trials.condition), tmp_path / "s.nc")
    summary = load_dataset(tmp_path / "s.nc")
    assert findings(summary)["n_condition_group_differences"].value >= 1
    assert "weight of bias (the change in opsin less that in control is +" in (
        answers_in(summary)[-1].text
    )
    panels, section = drawn(sheet(summary))
    assert shows(panels["a"], summary["observed_curve"][0, 1, :, 1])
    assert shows(panels["b"], measure(summary, "Accuracy")["value"])
    assert section.tables[1].rows[0][2] == "opsin − control"
    with pytest.raises(InputError, match=r"trials\.condition"):
        compare_conditions(design, pooled(design, 1), None)


@pytest.mark.skipif("STATEWISE_DATA" not in os.environ, reason="needs STATEWISE_DATA")
def test_the_drug_example_reads_its_data_and_agrees_with_pandas():
    file = Path(__file__).parents[3] / "config/examples/drug.yaml"
    choice = Study.parse(yaml.safe_load(file.read_bytes())).choice
    trials = read_trials(Path(os.environ["STATEWISE_DATA"], "data/drug"), choice.table)
    design = build_design(trials, choice.only_inputs(), tau=4)
    assert design.data.X.shape == (44_583, 7) and trials.condition.levels == ("0", "1")
    summary = conditions_under(ChoiceGLMHMM(1).fit(design), design, trials.condition)
    hits = trials.table.groupby(["subject", "Drug"])["Hit"].mean().unstack()
    np.testing.assert_allclose(measure(summary, "Accuracy")["value"], hits, atol=0.012)
