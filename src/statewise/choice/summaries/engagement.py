"""What goes with being in a state that does not follow the stimulus."""

import numpy as np
import xarray as xr

from statewise.arrays import Floats, Ints, first_rows
from statewise.choice.summaries.decoded import Decoded
from statewise.choice.summaries.intervals import estimate, pooled_mean, quantile_draws, ratio, tally
from statewise.choice.summaries.parts import Part, Unavailable
from statewise.findings import Finding
from statewise.parallel import seeded

FEWEST_TIMES = 10  # fewer response times have no 90th percentile to speak of
_POINTS = 100  # along a session
_REWARD_BINS = 10
_FEW_TRIALS = 20  # in one subject's bin, too few to show


def _slowing(cohort: Decoded, times: Floats) -> Floats:
    """(subject, estimate): the 90th percentile of `times`, disengaged less engaged."""
    engaged = cohort.need_engagement()[cohort.state]
    timed, result = cohort.design.data.responded & (times > 0), []
    for subject, name in enumerate(cohort.design.subjects):
        rows = cohort.rows(subject)
        rows = rows[timed[rows]]
        rng = seeded(cohort.seed, "response times", name)
        groups = times[rows[~engaged[rows]]], times[rows[engaged[rows]]]
        if min(map(len, groups)) < FEWEST_TIMES:
            result.append(np.full(3, np.nan))
        else:
            slow, fast = (quantile_draws(group, 0.9, rng) for group in groups)
            result.append(estimate(slow - fast))
    return np.array(result)


def response_times(cohort: Decoded) -> Part:
    cohort.need_engagement()
    if (times := cohort.response_time) is None or not (times > 0).any():
        raise Unavailable("the data have no response times")
    gaps = {"slowing": _slowing(cohort, times)}
    if (fixed := cohort.fixed) and fixed.engaged.any() and not fixed.engaged.all():
        gaps["slowing_fixed"] = _slowing(fixed, times)
    known = gaps["slowing"][~np.isnan(gaps["slowing"][:, 0]), 0]
    if not len(known):
        raise Unavailable(f"no subject has {FEWEST_TIMES} response times both engaged and not")
    finding = Finding(
        "share_slower_disengaged",
        f"The share of {len(known)} subjects whose 90th-percentile response time is longer when "
        "disengaged",
        float(np.mean(known > 0)),
    )
    variables = {name: (("subject", "estimate"), gap, {"units": "s"}) for name, gap in gaps.items()}
    return xr.Dataset(variables), [finding]


def stretched(values: Floats, lengths: Ints, n_points: int) -> Floats:
    """(session, point): the mean of (trial,) `values` in each of a session's equal parts."""
    edges = first_rows(lengths)[:, None] + lengths[:, None] * np.linspace(0, 1, n_points + 1)
    area = np.interp(edges, np.arange(len(values) + 1), np.append(0, values.cumsum()))
    return np.asarray(np.diff(area) * n_points / lengths[:, None])


def session_course(cohort: Decoded) -> Part:
    """The states' mean probabilities from a session's start to its end."""
    cohort.need_states()
    lengths = cohort.design.data.lengths
    courses = np.stack([stretched(p, lengths, _POINTS) for p in cohort.posterior.T], axis=2)
    summary = xr.Dataset(
        {"state_course": (("progress", "state"), courses.mean(axis=0))},
        {"progress": ("progress", (np.arange(_POINTS) + 0.5) * 100 / _POINTS, {"units": "%"})},
    )
    if cohort.engaged.any() and not cohort.engaged.all():
        sums = np.zeros((len(cohort.models), _POINTS))
        np.add.at(sums, cohort.session_subject, courses @ ~cohort.engaged)
        mean = pooled_mean(sums, np.bincount(cohort.session_subject)[:, None], cohort.seed)
        summary["disengaged_course"] = ("estimate", "progress"), mean
    return summary, []


def reward_dependence(cohort: Decoded) -> Part:
    """The probability of being disengaged against the reward input, in bins of equal width."""
    column, engaged = cohort.need_reward_input(), cohort.need_engagement()
    later = np.ones(len(cohort.subject), bool)
    later[first_rows(cohort.design.data.lengths)] = False  # these have no history
    reward, subject = cohort.unscaled("U", column)[later], cohort.subject[later]
    disengaged = (cohort.posterior @ ~engaged)[later]
    if not reward.size or not np.ptp(reward) or not np.ptp(disengaged):
        raise Unavailable("the outcomes or the states never vary")
    place = np.minimum((reward - reward.min()) / np.ptp(reward) * _REWARD_BINS, _REWARD_BINS - 1)
    shape = len(cohort.models), _REWARD_BINS
    counts, sums, levels = (tally((subject, place), shape, v) for v in (None, disengaged, reward))
    seen = counts.any(axis=0)
    counts, sums, levels = counts[:, seen], sums[:, seen], levels[:, seen]
    own = np.where(counts >= _FEW_TRIALS, ratio(sums, counts), np.nan)
    name, r = cohort.pooled.inputs_[column], float(np.corrcoef(reward, disengaged)[0, 1])
    summary = xr.Dataset(
        {
            "disengaged_by_reward": (
                ("estimate", "reward"),
                pooled_mean(sums, counts, cohort.seed),
            ),
            "subject_disengaged_by_reward": (("subject", "reward"), own),
        },
        {"reward": ("reward", levels.sum(axis=0) / counts.sum(axis=0), {"input": name, "r": r})},
    )
    meaning = f"Pearson's r over trials between {name} and being disengaged"
    return summary, [Finding("reward_disengagement_correlation", meaning, r)]
