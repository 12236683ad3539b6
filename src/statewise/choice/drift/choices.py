"""One trial's choice, given Gaussian beliefs about its logits: probabilities and derivatives.

With the logits' means μ and the mean variance v of a difference of two of them,

    p = softmax(κ μ),  κ = 1 / √(1 + π v / 8),  Z = λ[y] + (1 − Σλ) p[y].

Two choices have one filter, for the second's logit. More have one filter each, so that no choice
is singled out. `lapses` is a tuple, which makes the number of choices known to the compiler.
"""

import math
from typing import NamedTuple

import numpy as np

from statewise.support.arrays import Floats
from statewise.support.jit import inline, kernel

Lapses = tuple[float, ...]

_MAX_LOGIT = 300.0  # its exponential, and the ratio of two, are still numbers
# One choice removes at most this share of a logit's variance. It binds only with four or more.
_MOST_LEARNED = 0.9


class Beliefs(NamedTuple):
    """What is believed of each trial's logits, and what its choice then teaches."""

    logits: Floats  # μ: (trial, choice)
    variance: Floats  # (trial, filter)
    intended: Floats  # p: (trial, choice), the probabilities if there is no lapse
    slope: Floats  # g = ∂ log Z / ∂μ: (trial, filter)
    bend: Floats  # h = ∂² log Z / ∂μ²: (trial, filter)
    evidence: Floats  # Z: (trial,), and 1 where there is no response

    @classmethod
    def blank(cls, n_trials: int, n_choices: int) -> "Beliefs":
        n_filters = 1 if n_choices == 2 else n_choices
        widths = n_choices, n_filters, n_choices, n_filters, n_filters
        logits, variance, intended, slope, bend = (np.zeros((n_trials, n)) for n in widths)
        return cls(logits, variance, intended, slope, bend, np.ones(n_trials))


@inline
def count_filters(lapses: Lapses) -> int:
    return 1 if len(lapses) == 2 else len(lapses)


@inline
def _shrinkage(lapses: Lapses, beliefs: Beliefs, t: int) -> float:
    """κ."""
    variance = 0.0
    for f in range(count_filters(lapses)):
        variance += beliefs.variance[t, f]
    return 1 / math.sqrt(1 + math.pi / 8 * 2 / len(lapses) * variance)


@inline
def _predict(lapses: Lapses, beliefs: Beliefs, t: int) -> float:
    """Fill in p, and return κ."""
    shrinkage, logits, p = _shrinkage(lapses, beliefs, t), beliefs.logits, beliefs.intended
    p[t, 0] = odds = 1.0
    for c in range(1, len(lapses)):
        logit = shrinkage * (logits[t, c] - logits[t, 0])
        p[t, c] = math.exp(min(max(logit, -_MAX_LOGIT), _MAX_LOGIT))
        odds += p[t, c]
    for c in range(len(lapses)):
        p[t, c] /= odds
    return shrinkage


@kernel
def predict_all(lapses: Lapses, beliefs: Beliefs) -> None:
    for t in range(len(beliefs.logits)):
        _predict(lapses, beliefs, t)


@inline
def observe(lapses: Lapses, beliefs: Beliefs, t: int, choice: float) -> None:
    """From trial t's logits and variances, fill in the rest of its beliefs.

    With ρ the probability that the choice was no lapse, and e = onehot(y) − p,

        g = κ ρ e,  h = κ² (ρ (1 − ρ) e² − ρ p (1 − p)).
    """
    shrinkage, n_filters = _predict(lapses, beliefs, t), count_filters(lapses)
    if math.isnan(choice):
        return
    y = int(choice)
    on_purpose = (1 - sum(lapses)) * beliefs.intended[t, y]
    beliefs.evidence[t] = lapses[y] + on_purpose
    meant = on_purpose / beliefs.evidence[t]
    for f in range(n_filters):
        c = f + len(lapses) - n_filters
        p = beliefs.intended[t, c]
        error = (c == y) - p
        beliefs.slope[t, f] = shrinkage * meant * error
        bend = shrinkage**2 * meant * ((1 - meant) * error**2 - p * (1 - p))
        beliefs.bend[t, f] = max(bend, -_MOST_LEARNED / beliefs.variance[t, f])


@inline
def cross_bend(
    lapses: Lapses, beliefs: Beliefs, t: int, choice: float, f: int, other: int
) -> float:
    """∂² log Z / ∂μ ∂μ′ for the logits of two filters, which is h if they are the same."""
    if f == other or math.isnan(choice):
        return beliefs.bend[t, f]  # type: ignore[no-any-return]
    y, p, q = int(choice), beliefs.intended[t, f], beliefs.intended[t, other]
    meant, errors = 1 - lapses[y] / beliefs.evidence[t], ((f == y) - p) * ((other == y) - q)
    return _shrinkage(lapses, beliefs, t) ** 2 * meant * ((1 - meant) * errors + p * q)  # type: ignore[no-any-return]


@inline
def observe_backwards(
    lapses: Lapses, beliefs: Beliefs, t: int, y: int, d: Floats, d_lapses: Floats
) -> None:
    """The chain rule through `observe`. A name d_x is the log-likelihood's derivative by x.

    `d` is (4, choice). Rows 0 and 1 bring the derivatives by each filter's g and h, and rows 2 and
    3 take those by each logit and each filter's variance. Those by the lapses' log odds are added
    to `d_lapses`.
    """
    n_choices, n_filters = len(lapses), count_filters(lapses)
    shrinkage = _shrinkage(lapses, beliefs, t)
    meant = 1 - lapses[y] / beliefs.evidence[t]
    d_meant = d_shrinkage = mean_d_p = 0.0
    d[2, 0] = 0.0  # this row holds the derivatives by p at first
    for f in range(n_filters):
        c = f + n_choices - n_filters
        p, bend, variance = beliefs.intended[t, c], beliefs.bend[t, f], beliefs.variance[t, f]
        error, d_slope, d_bend = (c == y) - p, d[0, f], d[1, f]
        d[3, f] = 0.0
        if bend <= -_MOST_LEARNED / variance:
            d[3, f], d_bend = -d_bend * bend / variance, 0.0
        d_shrinkage += (d_slope * beliefs.slope[t, f] + 2 * d_bend * bend) / shrinkage
        d_slope, d_bend = d_slope * shrinkage, d_bend * shrinkage**2
        d_meant += d_slope * error + d_bend * ((1 - 2 * meant) * error**2 - p * (1 - p))
        d[2, c] = -meant * (d_slope + d_bend * (2 * (1 - meant) * error + 1 - 2 * p))
        mean_d_p += p * d[2, c]
    d_log_p = meant + d_meant * meant * (1 - meant)  # by the log of the chosen one's p
    d_lapses[y] += 1 - d_log_p
    for c in range(n_choices):
        p = beliefs.intended[t, c]
        d_shrunk = d_log_p * ((c == y) - p) + p * (d[2, c] - mean_d_p)
        d_shrinkage += d_shrunk * beliefs.logits[t, c]
        d[2, c] = d_shrunk * shrinkage
        d_lapses[c] -= lapses[c]
    for f in range(n_filters):
        d[3, f] -= d_shrinkage * shrinkage**3 * math.pi / 8 / n_choices
