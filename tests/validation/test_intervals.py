"""Intervals hold where subjects differ, and where a subject's trials are not independent."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from statewise.choice.cohort.scores import bits_interval, preferred_states
from statewise.validation import intervals


def coverage(estimates, truth):
    return np.mean((estimates[1] <= truth) & (truth <= estimates[2]))


def scores_of(subjects):
    labels = {"session_subject": ("session", subjects)}
    return xr.Dataset(labels | {"n_responses": ("session", np.full(len(subjects), 100))})


def test_equal_samples_give_students_error():
    values = np.random.default_rng(0).normal(size=9)
    value, low, high = intervals.mean_interval(values, np.ones(9))
    assert value == pytest.approx(values.mean())
    assert (high - low) / 2 / intervals.critical_value(9) == pytest.approx(stats.sem(values))
    assert intervals.critical_value(np.inf) == pytest.approx(1.96, abs=1e-3)
    assert np.isnan(intervals.mean_interval(values[:1], np.ones(1))[1:]).all()


@pytest.mark.parametrize("n", [3, 8, 30])
def test_means_of_skewed_subjects_of_unequal_size_are_covered(n):
    rng = np.random.default_rng(n)
    values, sizes = rng.gamma(2, size=(n, 4000)), rng.integers(100, 500, (n, 4000))
    assert 0.93 < coverage(intervals.mean_interval(values * sizes, sizes), 2) < 0.985


@pytest.mark.parametrize("n", [3, 8, 30])
def test_medians_of_subjects_are_covered(n):
    values = np.random.default_rng(n).lognormal(2, 0.7, (n, 2000))
    assert 0.94 < coverage(intervals.median_interval(values), np.exp(2)) < 0.995


def test_a_quantile_of_trials_takes_its_width_from_the_samples():
    rng, sample = np.random.default_rng(0), np.arange(8).repeat(200)
    draws = (rng.normal(size=8)[sample] + rng.normal(size=1600) for _ in range(300))
    estimates = np.array([intervals.quantile_interval(values, sample) for values in draws]).T
    assert 0.93 < coverage(estimates, 0) < 0.995


def test_a_share_of_subjects_has_the_exact_interval():
    for hits in (0, 3, 20):
        expected = stats.binomtest(hits, 20).proportion_ci()
        assert intervals.binomial_interval(hits, 20) == pytest.approx([hits / 20, *expected])


def test_more_sessions_of_the_same_subjects_narrow_nothing():
    def interval(copies):
        gain = xr.DataArray(np.repeat([1.0, 5, 2, 9], copies), dims="session")
        return bits_interval(gain, scores_of(np.repeat(list("abcd"), copies)))

    assert interval(50).values == pytest.approx(interval(1).values)
    assert interval(1).attrs["samples"] == "over subjects"


def test_two_subjects_get_an_interval_over_sessions_that_says_so():
    gain = xr.DataArray([1.0, 2, 3, 4, np.nan], dims="session")
    found = bits_interval(gain, scores_of(list("aabbb")))
    expected = intervals.mean_interval(gain.values[:4], np.full(4, 100 * np.log(2)))
    assert found.values == pytest.approx(expected)
    assert "these subjects alone" in found.attrs["samples"]


def test_one_subjects_many_sessions_do_not_decide_the_number_of_states():
    subjects = np.repeat(list("abcde"), 20)
    for gain, expected in ((5.0 * (subjects == "a"), 1), (1.0 + (subjects == "a"), 2)):
        heldout = xr.DataArray([0 * gain, gain], {"n_states": [1, 2]}, ("n_states", "session"))
        assert preferred_states(heldout, scores_of(subjects)) == expected


def test_an_interval_that_just_reaches_zero_has_a_p_value_of_five_percent():
    assert abs(intervals.p_value(-1.0, 0.0, 6) - 0.05) < 1e-9
    assert intervals.p_value(1.0, 1.5, 6) < 0.05 < intervals.p_value(1.0, 2.5, 6)
