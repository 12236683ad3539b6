"""Poisson counts, whose variance is their mean."""

import math

from statewise.hmm.simd.lanes import Lanes
from statewise.spikes.distributions.base import CountDistribution


class Poisson(CountDistribution):
    @staticmethod
    def log_density(count: Lanes, log_mean: Lanes, mean: Lanes, dispersion: float) -> Lanes:
        return count * log_mean - mean  # as in the paper, without −log(count!)

    @staticmethod
    def derivatives(count: Lanes, mean: Lanes, dispersion: float) -> tuple[Lanes, Lanes]:
        return count - mean, mean

    @staticmethod
    def draw(uniform: float, mean: float, dispersion: float) -> int:
        count = 0
        if uniform > 1 - mean:  # or else it is under e^−mean, the chance of no spike
            mass = math.exp(-mean)
            left = uniform - mass
            while left > 0 and mass > 0:
                count += 1
                mass *= mean / count
                left -= mass
        return count
