"""Negative binomial counts, whose variance is mean + dispersion × mean². At 0 they are Poisson."""

import math

import numpy as np
from scipy.special import betaln, gammaln

from statewise.hmm.simd.lanes import Lanes, log, maximum
from statewise.spikes.distributions.base import CountDistribution
from statewise.support.arrays import Floats


class NegativeBinomial(CountDistribution):
    """With dispersion α: log p(y) = y log μ − (y + 1/α) log(1 + αμ) + `count_terms` − log y!."""

    fits_dispersion = True

    @staticmethod
    def log_density(count: Lanes, log_mean: Lanes, mean: Lanes, dispersion: float) -> Lanes:
        if dispersion == 0:
            return count * log_mean - mean
        excess = dispersion * mean
        rounded = 1 + excess
        # Puts back what rounding took from a small excess, which 1/α would magnify.
        log1p = log(rounded) + (excess - (rounded - 1)) * maximum(1 - excess, 0.0)
        return count * log_mean - (count + 1 / dispersion) * log1p

    @staticmethod
    def derivatives(count: Lanes, mean: Lanes, dispersion: float) -> tuple[Lanes, Lanes]:
        damping = 1 / (1 + dispersion * mean)
        return (count - mean) * damping, (1 + dispersion * count) * (mean * damping) * damping

    @staticmethod
    def count_terms(counts: Floats, dispersions: Floats) -> Floats:
        """Σ log(1 + αj) over j < y."""
        matters = (counts > 1) & (dispersions > 1e-300)
        y, alpha, terms = counts[matters], dispersions[matters], np.zeros(len(counts))
        terms[matters] = gammaln(y) - betaln(y, 1 / alpha) + y * np.log(alpha)
        return terms

    @staticmethod
    def draw(uniform: float, mean: float, dispersion: float) -> int:
        count, excess = 0, dispersion * mean
        if uniform > 1 - mean:  # or else it is under the chance of no spike
            mass = math.exp(-math.log1p(excess) / dispersion if excess > 0 else -mean)
            left = uniform - mass
            while left > 0 and mass > 1e-307:
                mass *= (mean + count * excess) / ((1 + excess) * (count + 1))
                count += 1
                left -= mass
        return count
