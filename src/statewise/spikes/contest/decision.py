"""Who won: the best states against the best account without them, on the held-out blocks.

Both are picked by their held-out scores, which would flatter the winner. So every pair of states
and rival gets an interval, widened by Bonferroni's rule for the number of candidates, and the
states lead only if some of them lead every rival. The one-state model is a rival too.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit

from statewise.spikes.contest.contenders import LATENTS, ONE_STATE, STATES, Contender
from statewise.support.arrays import Floats
from statewise.validation.intervals import critical_value, effective_count, mean_interval, ratio
from statewise.validation.verdict import Verdict


class Lead(NamedTuple):
    """Of the best on one side over the best on the other, in bits a second."""

    best: Contender
    other: Contender
    value: float
    low: float
    high: float
    p_value: float  # two-sided, were these two the only candidates
    corrected_p_value: float  # under 0.05 just if the interval excludes 0

    @property
    def estimates(self) -> tuple[float, float, float]:
        return self.value, self.low, self.high


class Decision(NamedTuple):
    over_rival: Lead
    states_over_one_state: Lead
    latents_over_one_state: Lead

    @property
    def verdict(self) -> Verdict:
        return Verdict.from_interval(self.over_rival.low, self.over_rival.high)


def contenders_in(scores: xr.Dataset) -> list[Contender]:
    return list(map(Contender, scores["kind"].values.tolist(), scores["size"].values.tolist()))


def decide(scores: xr.Dataset) -> Decision:
    """From the `score_folds` of all folds."""
    bits = scores["contender_bits"].sum("fold", skipna=False).transpose("contender", "block")
    by_contender = dict(zip(contenders_in(scores), bits.values, strict=True))
    seconds = scores["block_seconds"].sum("fold").values

    def of(*kinds: str) -> dict[Contender, Floats]:
        return {one: values for one, values in by_contender.items() if one.kind in kinds}

    return Decision(
        lead(of(*STATES), of(ONE_STATE, LATENTS), seconds),
        lead(of(*STATES), of(ONE_STATE), seconds),
        lead(of(LATENTS), of(ONE_STATE), seconds),
    )


def lead(side: dict[Contender, Floats], other: dict[Contender, Floats], seconds: Floats) -> Lead:
    """From each contender's (block,) bits."""
    ours, theirs = np.transpose(list(side.values())), np.transpose(list(other.values()))
    gains, _, high = mean_interval(ours[:, :, None] - theirs[:, None], seconds[:, None, None])
    n_blocks = effective_count(seconds)
    errors, freedom = (high - gains) / critical_value(n_blocks), max(float(n_blocks), 2) - 1
    for_skew = critical_value(n_blocks) - stdtrit(freedom, 0.975)

    def bound(gains: Floats, errors: Floats) -> tuple[float, float]:
        """The least that the best row leads every column by, and the p-value of no lead."""
        width = stdtrit(freedom, 1 - 0.025 / len(gains)) + for_skew
        t = ratio(gains, errors).min(axis=1).max() - for_skew
        return (gains - width * errors).min(axis=1).max(), 2 * len(gains) * stdtr(freedom, -t)

    (low, p_ahead), (trail, p_behind) = bound(gains, errors), bound(-gains.T, errors.T)
    best = int(ours.sum(axis=0).argmax()), int(theirs.sum(axis=0).argmax())
    p_value = 2 * stdtr(freedom, for_skew - abs(ratio(gains, errors)[best]))
    p_values = np.minimum([p_value, min(p_ahead, p_behind)], 1).tolist()
    names = list(side)[best[0]], list(other)[best[1]]
    return Lead(*names, float(gains[best]), float(low), float(-trail), *p_values)
