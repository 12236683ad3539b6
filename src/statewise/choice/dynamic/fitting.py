"""Fitting the paths, and the sizes of their walk.

Two steps alternate. The paths and the transitions climb to their MAP estimate. Then each session's
log-likelihood is expanded to second order, and the sizes move to maximise the evidence, which is
the likelihood with the paths integrated out. That is MacKay's fixed point:

    size² = Σ step² / Σ the share of each step that the data settle
"""

from typing import NamedTuple

import numpy as np

from statewise.choice.cohort.partial_pooling import usual_spread
from statewise.choice.dynamic.likelihood import Daily, Pass, expansion, of_cohort
from statewise.choice.dynamic.walk import Calendar, PathGaussian, Walk
from statewise.choice.fitting.objective import LogPosterior
from statewise.choice.fitting.quasi_newton import Curvature, damping, maximise
from statewise.choice.fitting.search import Start
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Evaluation
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.support.arrays import Floats, Ints

# Steps are measured by what they add to a logit, in root mean square.
_FIRST_STEP, _NO_STEP, _LARGEST_STEP = 0.2, 1e-4, 3.0
_REVIVED_STEP = 0.02  # the fixed point is slow to leave 0, so each round starts from at least this
# Ties are multiples of the usual spread of subjects.
_FIRST_TIE, _LOOSEST_TIE = 1.0, 4.0
_LONE_TIE = 2.0  # the tightest, over √subjects: the cohort's weights have an error of their own
_MOST_GROWTH = 3.0  # in a round, since the expansion holds only nearby
_ROUNDS, _UPDATES = 8, 10
_SETTLED = 0.1  # a size has settled when a round changes it by less than this share
_ROUND_TOLERANCE = 2e-3  # nats a session


class DynamicFit(NamedTuple):
    parameters: Parameters  # with the cohort's weights
    daily: Daily
    errors: Daily  # the posterior standard deviations
    steps: Floats  # the walk's σ for each covariate, and then for the preferences
    end: Start


class _LogPosterior:
    """Of a flat vector: π, B and V, and then the paths."""

    refresh = 5

    def __init__(self, data: ChoiceData, like: Parameters, prior: Prior, walk: Walk) -> None:
        self.data, self.like, self.walk = data, like, walk
        self.n_shared = n = like.size - like.weights.size
        self.prior = Prior(prior.mean[:n], prior.sd[:n])
        static = LogPosterior(data, like, prior).metric
        of_day = np.append(static[n:], like.unflatten(static).baseline.sum(axis=0))
        self.metric = np.append(static[:n], np.outer(data.lengths / len(data.y), of_day))

    def split(self, flat: Floats) -> tuple[Floats, Floats]:
        """Views of the shared part, and of the paths as (session, value)."""
        return flat[: self.n_shared], flat[self.n_shared :].reshape(len(self.data.lengths), -1)

    def model(self, flat: Floats) -> tuple[Parameters, Daily]:
        shared, path = self.split(flat)
        at = self.like.unflatten(np.append(shared, self.like.weights))
        return at, Daily.unflatten(of_cohort(at) + path, at)

    def __call__(self, flat: Floats, *, rough: bool = False, information: bool) -> Evaluation:
        """The information is that of the shared part. The paths' comes from the `latest` pass."""
        self.latest = Pass.over(self.data, *self.model(flat), information)
        (value, gradient, products), (shared, path) = self.latest.chain, self.split(flat)
        of_shared, of_path = self.prior.log_density(shared), self.walk.log_density(path)
        return Evaluation(
            value + of_shared[0] + of_path[0],
            np.append(gradient + of_shared[1], self.latest.gradient() + of_path[1]),
            None if products is None else products + np.diag(self.prior.sd**-2),
        )


class _Curvature(Curvature):
    """Block-tridiagonal over sessions. What joins the paths to the transitions is learned."""

    def __init__(self, objective: _LogPosterior, here: Evaluation) -> None:
        self.objective = objective
        super().__init__(objective, here)

    def rebase(self, here: Evaluation) -> None:
        if here.information is None:
            return
        shared, own = self.objective.split(damping(here.gradient, self.metric) * self.metric)
        self.information = here.information + np.diag(shared)
        blocks = self.objective.latest.rough_curvature()
        np.einsum("spp->sp", blocks)[:] += own
        self.paths = PathGaussian(self.objective.walk, blocks)

    def solve(self, step: Floats) -> None:
        shared, path = self.objective.split(step)
        shared[:], path[:] = np.linalg.solve(self.information, shared), self.paths.solve(path)


class _Sizes:
    """The walk's steps, for each covariate and then for the preferences, and one tie for all."""

    def __init__(
        self, data: ChoiceData, calendar: Calendar, cohort: Parameters, walk_sd: float | None
    ) -> None:
        (K, C, D), usual = cohort.weights.shape, usual_spread(cohort, [data])
        self.calendar, self.usual = calendar, np.append(usual.weights, usual.baseline[0])
        self.kind = np.append(np.tile(np.arange(D), K * C), np.full(K, D))  # of each value's step
        self.scale = np.append(np.sqrt(data.mean_squares[0]), 1.0)
        self.learned = np.append(np.full(D, walk_sd is None), K > 1) & (len(calendar.later) > 0)
        given = np.append(np.full(D, walk_sd or 0.0), 0.0) * self.scale
        self.step = np.where(self.learned, _FIRST_STEP, given.clip(_NO_STEP))
        self.tightest = _LONE_TIE / np.sqrt(len(calendar.middle))
        self.tie = max(_FIRST_TIE, self.tightest)

    def walk(self) -> Walk:
        return Walk(self.calendar, (self.step / self.scale)[self.kind], self.tie * self.usual)

    def learn(self, curvature: Floats, pull: Floats) -> bool:
        """From the expansion pull · d − d · curvature d / 2. Says whether the sizes had settled."""
        before, middle = np.append(self.step, self.tie), self.calendar.middle
        self.step[self.learned] = self.step[self.learned].clip(_REVIVED_STEP)
        largest = np.minimum(_MOST_GROWTH * self.step, _LARGEST_STEP)
        for _ in range(_UPDATES):
            gaussian = PathGaussian(walk := self.walk(), curvature)
            path, (variance, settled) = gaussian.solve(pull), gaussian.variances()
            step = self.scale * _fixed_point(walk.steps_of(path), settled, self.kind)
            self.step = np.where(self.learned, step.clip(_NO_STEP, largest), self.step)
            offsets, settled = path[middle] / self.usual, 1 - variance[middle] / walk.tie**2
            tie = _fixed_point(offsets, settled, np.zeros_like(self.kind))
            self.tie = tie.clip(self.tightest, _LOOSEST_TIE).item()
        after = np.append(self.step, self.tie)
        return np.allclose(after, before, rtol=_SETTLED, atol=_SETTLED * _REVIVED_STEP)


def _fixed_point(values: Floats, settled: Floats, kind: Ints) -> Floats:
    """One size for each `kind` of column."""
    squares, count = (np.bincount(kind, part.sum(axis=0)) for part in (values**2, settled))
    return np.asarray(np.sqrt(squares / count.clip(1e-12)))


def fit_paths(
    data: ChoiceData,
    calendar: Calendar,
    cohort: Parameters,
    prior: Prior,
    walk_sd: float | None,
    tolerance: float,
    max_passes: int,
) -> DynamicFit:
    """From the static fit `cohort` with its `prior`. A `walk_sd` of None is learned."""
    sizes, n_sessions, passes = _Sizes(data, calendar, cohort, walk_sd), len(data.lengths), 0
    objective = _LogPosterior(data, cohort, prior, sizes.walk())
    flat = np.append(cohort.flat()[: objective.n_shared], np.zeros(n_sessions * len(sizes.usual)))
    settled = False
    for rounds_left in range(_ROUNDS, -1, -1):
        last = settled or not rounds_left
        enough = tolerance if last else max(tolerance, _ROUND_TOLERANCE * n_sessions)
        here = objective(flat, information=True)
        base = _Curvature(objective, here)
        ascent = maximise(objective, flat, enough, max_passes, here=here, curvature=base)
        flat, passes = ascent.flat, passes + ascent.passes
        gradient, curvature = expansion(data, *objective.model(flat), sizes.scale[sizes.kind])
        if last:
            break
        path = objective.split(flat)[1]
        pull = gradient + np.einsum("spq,sq->sp", curvature, path)
        settled = sizes.learn(curvature, pull)
        objective.walk = sizes.walk()
        path[:] = PathGaussian(objective.walk, curvature).solve(pull)

    at, daily = objective.model(flat)
    errors = np.sqrt(PathGaussian(objective.walk, curvature).variances()[0])
    likelihood, (value, slope, _) = Pass.over(data, at, daily).chain.value, ascent.at_end
    end = Start(likelihood, value, float(np.linalg.norm(slope)), ascent.stop, passes, 0)
    steps = np.where(sizes.step > _NO_STEP, sizes.step, 0) / sizes.scale
    return DynamicFit(at, daily, Daily.unflatten(errors, at), steps, end)
