import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from benchmarks.groups import Case, cohort, compared, rates
from statewise import ChoiceGLMHMM, build_design, compare_groups
from statewise.analyses.choice.groups.summary import groups_under
from statewise.validation.significance import differences, holm
from tests.analyses.choice.cohorts import FIXED, TWO_STATES, findings, played, pooled, task, varied


def two_groups(seed, shift=0.0, n=6, inputs=FIXED):
    rng, groups = np.random.default_rng(seed), np.repeat(["control", "treated"], n)
    truths = [varied(rng, TWO_STATES) for _ in groups]
    for truth in truths[n:]:
        truth["weights"] += shift
    trials = played(task([2] * 2 * n, 400, groups=groups, seed=seed), FIXED, truths, seed)
    design = build_design(trials, inputs)
    return compare_groups(design, pooled(design))


def test_welch_agrees_with_scipy_and_leaves_a_lone_subject_out():
    groups, rng = np.repeat(["a", "b", "c"], [4, 7, 1]), np.random.default_rng(0)
    values = rng.normal(size=(12, 3)) * np.arange(1, 13)[:, None]
    ours = differences(values, groups, rng)
    theirs = stats.ttest_ind(values[4:11], values[:4], equal_var=False)
    np.testing.assert_allclose(ours["p"][0], theirs.pvalue)
    high = ours["difference"] + ours["difference_margin"]
    np.testing.assert_allclose(high[0], theirs.confidence_interval().high)
    high = stats.ttest_1samp(values[:4], 0).confidence_interval().high
    np.testing.assert_allclose((ours["mean"] + ours["margin"])[0], high)
    assert ours["margin"].sel(group="c").isnull().all() and ours["p_corrected"][1:].isnull().all()


def test_few_subjects_are_split_in_every_way():
    groups, rng = np.repeat(["a", "b"], [3, 5]), np.random.default_rng(0)
    values = rng.normal(size=(8, 4)) + np.outer(groups == "a", [9, 2, 0, 0])
    splits = (np.isin(range(8), first) for first in combinations(range(8), 3))
    t = np.abs([stats.ttest_ind(values[a], values[~a], equal_var=False)[0] for a in splits])
    ours = differences(np.column_stack([values, np.ones(8)]), groups, rng).isel(pair=0)
    expected = (t.max(axis=1)[:, None] >= t[0]).mean(axis=0)
    np.testing.assert_allclose(ours["p_corrected"], [*expected, np.nan])
    assert ours["least_p"] == pytest.approx(1 / 56)


def test_of_three_groups_only_the_odd_one_differs_and_the_seed_fixes_p():
    groups = np.repeat(["a", "b", "c"], 6)
    values = np.random.default_rng(0).normal(size=(18, 5))
    values[groups == "c", 2] += 5
    p, same, other = (
        differences(values, groups, np.random.default_rng(seed))["p_corrected"].values
        for seed in (0, 0, 1)
    )
    assert np.argwhere(p < 0.05).tolist() == [[1, 2], [2, 2]]
    assert (p == same).all() and (p != other).any()


def test_holm():
    p = np.array([[0.04, np.nan, 0.01], [0.03, 0.005, 0.9]])
    np.testing.assert_allclose(holm(p), [[0.09, np.nan, 0.04], [0.09, 0.025, 0.9]])


def test_no_subjects_values_depend_on_the_labels():
    design = cohort(Case((3, 3), bias=1.5, sessions=(2, 2)), 0)
    model = ChoiceGLMHMM(3, n_starts=2).fit_quietly(design)
    relabelled = replace(design, group=np.roll(design.group, 2))
    one, other = groups_under(model, design), groups_under(model, relabelled)
    np.testing.assert_array_equal(one["value"], other["value"])
    assert (one["mean"] != other["mean"]).all()


@pytest.mark.parametrize("case", [Case((8, 8), bias=3, spreads=(0.3, 0.3)), Case((3, 13), bias=3)])
def test_a_side_bias_is_found_and_passes_for_nothing_else(case):
    false, found, covered = rates(case, range(15))
    assert false <= 0.2 and found >= 0.7 and covered >= 0.9


def test_states_that_only_told_the_groups_apart_lose_their_names():
    summary = compared(Case((8, 8), bias=3, spreads=(0.3, 0.3)), 0)
    assert summary["state_name"][0] == "Refitted 1" and "other states" in summary.attrs["notes"]


def test_a_side_bias_is_no_occupancy_in_a_model_without_a_bias():
    inputs = FIXED | {"choice_inputs": ["stimulus", "recent_choice"]}
    summary = two_groups(0, np.array([0, 1.5]), n=8, inputs=inputs)
    assert findings(summary)["n_group_differences"].value == 0


def test_a_threefold_dwell_time_is_found():
    false, found, covered = rates(Case((8, 8), dwell=(3, 3, 3)), range(15))
    assert false <= 0.2 and found >= 0.8 and covered >= 0.9


def test_a_true_difference_is_not_shrunk_away():
    shift = np.array([[-1.5, 0], [0, 0]])
    found = [two_groups(seed, shift, n=10).isel(pair=0, measure=5) for seed in range(4)]
    assert (found[0]["quantity"], found[0]["state_name"]) == ("Weight: stimulus", "Engaged")
    assert np.mean([one["difference"] for one in found]) == pytest.approx(-1.5, rel=0.2)
    assert all(one["p_corrected"] < 0.05 for one in found)


@pytest.mark.parametrize(("n", "too_small"), [(3, True), (4, False)])
def test_groups_too_small_for_any_test_are_told_so(n, too_small):
    summary = two_groups(0, np.array([0, -3]), n)
    notes, finding = json.loads(summary.attrs["notes"]), findings(summary)["n_group_differences"]
    assert any("would be at least 0.1." in note for note in notes) == too_small
    assert ("too small" in finding.meaning) == too_small == (finding.value == 0)
