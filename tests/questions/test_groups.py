import numpy as np
import pytest
from scipy import stats

from statewise import build_design, compare_groups
from statewise.choice.questions.groups import welch
from statewise.p_values import holm
from tests.questions.cohorts import FIXED, TWO_STATES, played, pooled, subjects, task, varied


def compared(seed, shift=0.0, n=6):
    rng, groups = np.random.default_rng(seed), np.repeat(["control", "treated"], n)
    truths = [varied(rng, TWO_STATES) for _ in groups]
    for truth in truths[n:]:
        truth["weights"] += shift
    trials = played(task([2] * 2 * n, 400, groups=groups, seed=seed), FIXED, truths, seed)
    design = build_design(trials, FIXED)
    fits = pooled(design)
    return compare_groups(design, fits, subjects(design, fits, partial_pooling=True))


def test_welch_agrees_with_scipy_and_leaves_a_lone_subject_out():
    groups = np.repeat(["a", "b", "c"], [4, 7, 1])
    values = np.random.default_rng(0).normal(size=(12, 3)) * np.arange(1, 13)[:, None]
    ours, theirs = welch(values, groups), stats.ttest_ind(values[4:11], values[:4], equal_var=False)
    np.testing.assert_allclose(ours["p"][0], theirs.pvalue)
    high = ours["difference"] + ours["difference_margin"]
    np.testing.assert_allclose(high[0], theirs.confidence_interval().high)
    high = stats.ttest_1samp(values[:4], 0).confidence_interval().high
    np.testing.assert_allclose((ours["mean"] + ours["margin"])[0], high)
    assert ours["margin"].sel(group="c").isnull().all() and ours["p"][1:].isnull().all()


def test_holm():
    p = np.array([[0.04, np.nan, 0.01], [0.03, 0.005, 0.9]])
    np.testing.assert_allclose(holm(p), [[0.09, np.nan, 0.04], [0.09, 0.025, 0.9]])


def test_groups_that_are_alike_differ_at_about_the_nominal_rate():
    p = np.concatenate([compared(seed)["p"].values.ravel() for seed in range(16)])
    assert np.mean(p < 0.05) < 0.12
    assert 0.35 < np.mean(p < 0.5) < 0.65


def test_a_true_difference_is_not_shrunk_away():
    shift = np.array([[-1.5, 0], [0, 0]])
    found = [compared(seed, shift, n=10).isel(pair=0, measure=2) for seed in range(4)]
    assert (found[0]["quantity"], found[0]["state_name"]) == ("Weight: stimulus", "Engaged")
    assert np.mean([one["difference"] for one in found]) == pytest.approx(-1.5, rel=0.2)
    assert all(one["p_corrected"] < 0.05 for one in found)
