"""The random walk that is the prior on each subject's path, and the Gaussians that it makes.

A path holds each session's departures d from the cohort, as (session, value):

    d[s] − d[the subject's previous session] ~ Normal(0, step²)
    d[the subject's middle session] ~ Normal(0, tie²)

With a curvature for each session, the precision is block-tridiagonal, so one sweep forward and one
back solve it. A sweep takes all subjects' n-th sessions together.
"""

from typing import NamedTuple

import numpy as np

from statewise.support.arrays import Array, Floats, Ints


class Calendar(NamedTuple):
    """Which session follows which. A subject's sessions are in order, but need not be together."""

    number: Ints  # (session,): its place among its subject's, from 0
    earlier: Ints  # (step,): the sessions that have a next one,
    later: Ints  # (step,): and those next ones
    middle: Ints  # (subject,)

    @classmethod
    def of(cls, subject: Array) -> "Calendar":
        order = np.argsort(subject, kind="stable")
        _, first, counts = np.unique(subject[order], return_index=True, return_counts=True)
        number = np.empty_like(order)
        number[order] = np.arange(len(order)) - first.repeat(counts)
        steps = np.flatnonzero(number[order])
        return cls(number, order[steps - 1], order[steps], order[first + counts // 2])

    def days(self) -> list[tuple[Ints, Ints]]:
        """`earlier` and `later` for the steps into all second sessions, all third ones, …"""
        into = self.number[self.later]
        days = np.split(np.argsort(into, kind="stable"), np.bincount(into).cumsum()[1:-1])
        return [(self.earlier[steps], self.later[steps]) for steps in days]


class Walk(NamedTuple):
    calendar: Calendar
    step: Floats  # (value,) standard deviations
    tie: Floats  # (value,)

    def steps_of(self, path: Floats) -> Floats:
        return np.asarray(path[self.calendar.later] - path[self.calendar.earlier])

    def log_density(self, path: Floats) -> tuple[float, Floats]:
        """Up to a constant, with its gradient."""
        _, earlier, later, middle = self.calendar
        steps, offsets = self.steps_of(path) / self.step, path[middle] / self.tie
        gradient = np.zeros_like(path)
        gradient[earlier] += steps / self.step
        gradient[later] -= steps / self.step
        gradient[middle] -= offsets / self.tie
        return -0.5 * float((steps**2).sum() + (offsets**2).sum()), gradient


class PathGaussian:
    """The Gaussian whose precision is the walk's plus `curvature` (session, value, value).

    It is an information filter, which never subtracts, and so stays exact as the step nears 0.
    """

    def __init__(self, walk: Walk, curvature: Floats) -> None:
        self.walk, self.days, self.link = walk, walk.calendar.days(), walk.step**-2
        number, has_next = walk.calendar.number, np.zeros(len(curvature), bool)
        has_next[walk.calendar.earlier] = True
        # Of each session's values: the precision given it and the earlier sessions, and the
        # covariance given the next session's values too.
        self.filtered, self.conditional = curvature.copy(), np.empty_like(curvature)
        self.filtered[walk.calendar.middle] += np.diag(walk.tie**-2)
        links = np.diag(self.link)

        def condition(now: Ints) -> None:
            precision = self.filtered[now] + has_next[now, None, None] * links
            self.conditional[now] = np.linalg.inv(precision)

        condition(np.flatnonzero(number == 0))
        for before, now in self.days:
            self.filtered[now] += links @ self.conditional[before] @ self.filtered[before]
            condition(now)

    def solve(self, pull: Floats) -> Floats:
        """(session, value): the covariance times `pull`."""
        pull, link = pull[..., None].copy(), self.link[:, None]
        for before, now in self.days:
            pull[now] += link * (self.conditional[before] @ pull[before])
        path = self.conditional @ pull
        for before, now in reversed(self.days):
            path[before] += self.conditional[before] @ (link * path[now])
        return path[..., 0]

    def variances(self) -> tuple[Floats, Floats]:
        """Of the path, (session, value); and the share of each step that the data settle.

        That share, (step, value), is 1 − the step's variance / its prior variance.
        """
        covariance = self.conditional.copy()
        for before, now in reversed(self.days):
            gain = self.conditional[before] * self.link
            covariance[before] += gain @ covariance[now] @ gain.transpose(0, 2, 1)
        _, earlier, later, _ = self.walk.calendar
        own = self.conditional[earlier] @ self.filtered[earlier]
        lost = self.link * ((own @ covariance[later]) * own).sum(axis=2)
        return np.einsum("spp->sp", covariance), np.einsum("spp->sp", own) - lost
