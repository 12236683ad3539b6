"""What goes with being in a state that does not follow the stimulus."""

import numpy as np
import xarray as xr

from statewise.analyses.choice.behaviour.cohort_states import CohortStates
from statewise.analyses.parts import Part, Unavailable
from statewise.support.arrays import Floats, Ints, first_rows
from statewise.support.tally import tally
from statewise.validation.findings import share_finding
from statewise.validation.intervals import (
    jackknife_interval,
    quantile_interval,
    ratio,
    share_interval,
)

FEWEST_TIMES = 10  # fewer response times have no 90th percentile to speak of
_POINTS = 100  # along a session
_REWARD_BINS = 10
_FEW_TRIALS = 20  # in one subject's bin, too few to show


def _slowing(cohort: CohortStates, times: Floats) -> Floats:
    """(subject, estimate): the 90th percentile of `times`, disengaged less engaged.

    The interval is over the subject's sessions.
    """
    engaged, lengths = cohort.need_engagement()[cohort.state], cohort.design.data.lengths
    timed = cohort.design.data.responded & (times > 0)
    session = np.arange(len(lengths)).repeat(lengths)
    result = np.full((len(cohort.models), 3), np.nan)
    for subject in range(len(result)):
        rows = cohort.rows_of(subject)
        groups = [rows[timed[rows] & (engaged[rows] == kind)] for kind in (False, True)]
        if min(map(len, groups)) >= FEWEST_TIMES:
            slow, fast = (quantile_interval(times[g], session[g], 0.9) for g in groups)
            below = np.hypot(slow[0] - slow[1], fast[2] - fast[0])
            above = np.hypot(slow[2] - slow[0], fast[0] - fast[1])
            result[subject] = slow[0] - fast[0] + np.array([0, -below, above])
    return result


def response_times(cohort: CohortStates) -> Part:
    cohort.need_engagement()
    times = cohort.response_time
    if times is None or not (times > 0).any():
        raise Unavailable("the data have no response times")
    gaps = {"slowing": _slowing(cohort, times)}
    if cohort.fixed and cohort.fixed.engagement_varies:
        gaps["slowing_fixed"] = _slowing(cohort.fixed, times)
    known = gaps["slowing"][~np.isnan(gaps["slowing"][:, 0]), 0]
    if not len(known):
        raise Unavailable(f"no subject has {FEWEST_TIMES} response times both engaged and not")
    finding = share_finding(
        "share_slower_disengaged",
        "The share of subjects whose 90th-percentile response time is longer when disengaged",
        known > 0,
    )
    variables = {name: (("subject", "estimate"), gap, {"units": "s"}) for name, gap in gaps.items()}
    return xr.Dataset(variables), [finding]


def stretched(values: Floats, lengths: Ints, n_points: int) -> Floats:
    """(session, point): the mean of (trial,) `values` in each of a session's equal parts."""
    edges = first_rows(lengths)[:, None] + lengths[:, None] * np.linspace(0, 1, n_points + 1)
    area = np.interp(edges, np.arange(len(values) + 1), np.append(0, values.cumsum()))
    return np.asarray(np.diff(area) * n_points / lengths[:, None])


def session_course(cohort: CohortStates) -> Part:
    """The states' mean probabilities from a session's start to its end."""
    cohort.need_states()
    lengths = cohort.design.data.lengths
    courses = np.stack([stretched(p, lengths, _POINTS) for p in cohort.posterior.T], axis=2)
    summary = xr.Dataset(
        {"state_course": (("progress", "state"), courses.mean(axis=0))},
        {"progress": ("progress", (np.arange(_POINTS) + 0.5) * 100 / _POINTS, {"units": "%"})},
    )
    if cohort.engagement_varies:
        sums = cohort.samples.sums(courses @ ~cohort.engaged)
        mean = share_interval(sums, np.bincount(cohort.samples.of_session)[:, None])
        summary["disengaged_course"] = ("estimate", "progress"), mean
    return summary, []


def reward_dependence(cohort: CohortStates) -> Part:
    """The probability of being disengaged against the reward input, in bins of equal width."""
    column, engaged = cohort.need_reward_input(), cohort.need_engagement()
    later = np.ones(len(cohort.subject), bool)
    later[first_rows(cohort.design.data.lengths)] = False  # these have no history
    reward, disengaged = cohort.unscaled("U", column)[later], (cohort.posterior @ ~engaged)[later]
    if not reward.size or not np.ptp(reward) or not np.ptp(disengaged):
        raise Unavailable("the outcomes or the states never vary")
    place = np.minimum((reward - reward.min()) / np.ptp(reward) * _REWARD_BINS, _REWARD_BINS - 1)
    place = np.unique(place.astype(int), return_inverse=True)[1]  # empty bins are left out

    def binned(unit: Ints) -> list[Floats]:
        shape = unit.max() + 1, place.max() + 1
        return [tally((unit[later], place), shape, values) for values in (disengaged, None)]

    sums, counts = binned(cohort.subject)
    own = np.where(counts >= _FEW_TRIALS, ratio(sums, counts), np.nan)
    name, r = cohort.pooled.inputs_[column], _correlation(reward, disengaged, cohort.sample[later])
    levels = np.bincount(place, reward) / np.bincount(place)
    variables = {
        "disengaged_by_reward": (("estimate", "reward"), share_interval(*binned(cohort.sample))),
        "subject_disengaged_by_reward": (("subject", "reward"), own),
    }
    summary = xr.Dataset(variables, {"reward": ("reward", levels, {"input": name, "r": r[0]})})
    meaning = f"Pearson's r between {name} and being disengaged"
    return summary, [cohort.finding("reward_disengagement_correlation", meaning, r)]


def _correlation(x: Floats, y: Floats, sample: Ints) -> Floats:
    """(estimate,): Pearson's r over all trials."""

    def pearson(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
        return ratio(n * xy - x * y, np.sqrt(np.abs((n * xx - x**2) * (n * yy - y**2))))

    sums = (np.bincount(sample, values) for values in (None, x, y, x * x, y * y, x * y))
    return np.clip(jackknife_interval(pearson, *sums), -1, 1)
