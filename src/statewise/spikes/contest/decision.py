"""Who won: the best states against the best account without them, on the held-out blocks.

Both are picked by their held-out scores, which would flatter the winner. So every pair of states
and rival gets an interval, widened for the number of candidates, and the
states lead only if some of them lead every rival. The one-state model is a rival too.

States can also lead by following one neuron's own bursts, or a cell that was sorted twice. So they
count only if they are shared: they must beat the one-state model in co-smoothing too.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit

from statewise.spikes.contest.contenders import LATENTS, ONE_STATE, STATES, Contender, contenders_in
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded
from statewise.validation.intervals import effective_count, mean_interval
from statewise.validation.verdict import Verdict

_TAIL = 0.025  # on each side of an interval
_DRAWS = 20_000


class Lead(NamedTuple):
    """Of the best on one side over the best on the other, in bits a second."""

    best: Contender
    other: Contender
    value: float
    low: float
    high: float
    p_value: float  # two-sided, with no allowance for the number of candidates
    corrected_p_value: float  # under 0.05 just if the interval excludes 0

    @property
    def estimates(self) -> tuple[float, float, float]:
        return self.value, self.low, self.high


class Decision(NamedTuple):
    over_rival: Lead
    states_over_one_state: Lead
    latents_over_one_state: Lead
    states_are_shared: bool  # of the best of each
    latents_are_shared: bool

    @property
    def verdict(self) -> Verdict:
        low = self.over_rival.low if self.states_are_shared else -np.inf
        return Verdict.from_interval(low, self.over_rival.high)


def decide(scores: xr.Dataset) -> Decision:
    """From the `score_folds` of all folds."""
    bits = scores["contender_bits"].sum("fold", skipna=False).transpose("contender", "block")
    by_contender = dict(zip(contenders_in(scores), bits.values, strict=True))
    seconds = scores["block_seconds"].sum("fold").values

    def of(*kinds: str) -> dict[Contender, Floats]:
        return {one: values for one, values in by_contender.items() if one.kind in kinds}

    states = lead(of(*STATES), of(ONE_STATE), seconds)
    latents = lead(of(LATENTS), of(ONE_STATE), seconds)
    return Decision(
        lead(of(*STATES), of(ONE_STATE, LATENTS), seconds),
        states,
        latents,
        _is_shared(scores, states),
        _is_shared(scores, latents),
    )


def _is_shared(scores: xr.Dataset, over_one_state: Lead) -> bool:
    """Whether the leader also leads in co-smoothing. A lone neuron has none, and passes."""
    totals = scores[["cosmoothing_bits", "block_seconds"]].sum("fold", skipna=False)
    pair = [contenders_in(scores).index(one) for one in over_one_state[:2]]
    gains = totals["cosmoothing_bits"].transpose("block", "contender").values[:, pair] @ [1, -1]
    return bool(
        np.isnan(gains).any() or mean_interval(gains, totals["block_seconds"].values)[1] > 0
    )


def lead(side: dict[Contender, Floats], other: dict[Contender, Floats], seconds: Floats) -> Lead:
    """From each contender's (block,) bits."""
    ours, theirs = np.transpose(list(side.values())), np.transpose(list(other.values()))
    bits, total = ours[:, :, None] - theirs[:, None], seconds.sum()
    gains, freedom = bits.sum(axis=0) / total, max(float(effective_count(seconds)), 2) - 1
    residuals = (bits - gains * seconds[:, None, None]) / total
    errors = np.sqrt((residuals**2).sum(axis=0) * (freedom + 1) / freedom) + 1e-12

    def bound(gains: Floats, errors: Floats, residuals: Floats) -> list[float]:
        """The least that the best row leads every column by, and the two p-values of no lead."""
        tries = _independent_tries(residuals, freedom)
        lows = gains - stdtrit(freedom, 1 - _TAIL / tries) * errors
        plain = 2 * stdtr(freedom, -gains / errors)
        p_values = [min(p.max(axis=1).min(), 1) for p in (plain, tries * plain)]
        return [float(value) for value in (lows.min(axis=1).max(), *p_values)]

    low, *ahead = bound(gains, errors, residuals)
    trail, *behind = bound(-gains.T, errors.T, residuals.swapaxes(1, 2))
    best = int(ours.sum(axis=0).argmax()), int(theirs.sum(axis=0).argmax())
    names = list(side)[best[0]], list(other)[best[1]]
    return Lead(*names, float(gains[best]), low, -trail, *map(min, ahead, behind))


def _independent_tries(residuals: Floats, freedom: float) -> Floats:
    """(column,): how many independent candidates the rows of (block, row, column) are worth.

    Contenders that are alike rise and fall together, so the best of them is lucky less often than
    Bonferroni's rule fears. The largest of their correlated t values is simulated.
    """
    n_blocks, n_rows, _ = residuals.shape
    rng = seeded(0, "spike contest")
    directions = residuals / (np.linalg.norm(residuals, axis=0) + 1e-300)
    largest = np.tensordot(rng.standard_normal((_DRAWS, n_blocks)), directions, 1).max(axis=1)
    largest /= np.sqrt(rng.chisquare(freedom, (_DRAWS, 1)) / freedom)
    critical = np.quantile(largest, 1 - _TAIL, axis=0)
    return np.asarray(np.clip(_TAIL / stdtr(freedom, -critical), 1, n_rows))
