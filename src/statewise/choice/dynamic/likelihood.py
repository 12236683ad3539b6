"""The likelihood when each session has weights, and preferences for the states, of its own.

Each state's logits are computed here, session by session. The static model's kernels then take the
logits as their covariates, with weights of 1 and 0 that hand each state its own. The preferences
reach them in the same way, as further transition inputs.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.emissions import ChoiceEmissions
from statewise.choice.inference.likelihood import Evaluation, ScoreSums
from statewise.choice.inference.parameters import Parameters
from statewise.hmm.inference import Inference
from statewise.hmm.simd.layout import unpack
from statewise.hmm.sweep import Sweep
from statewise.support.arrays import Floats, first_rows


class Daily(NamedTuple):
    """What each session has of its own."""

    weights: Floats  # (session, state, choice − 1, covariate)
    preferences: Floats  # (session, state), added to the logit of every move into the state

    def flat(self) -> Floats:
        """(session, value)."""
        return np.hstack([self.weights.reshape(len(self.weights), -1), self.preferences])

    @classmethod
    def unflatten(cls, flat: Floats, like: Parameters) -> "Daily":
        weights, preferences = np.hsplit(flat, [like.weights.size])
        return cls(weights.reshape(-1, *like.weights.shape), preferences)


def of_cohort(at: Parameters) -> Floats:
    """(value,): the row of `Daily.flat` for a session that is just like the cohort."""
    return np.append(at.weights, np.zeros(at.n_states))


def _sessions(data: ChoiceData) -> Iterator[slice]:
    firsts = first_rows(data.lengths)
    return map(slice, firsts.tolist(), (firsts + data.lengths).tolist())


def as_static(at: Parameters, daily: Daily, data: ChoiceData) -> tuple[Parameters, ChoiceData]:
    """A static model and data with the same likelihood. π, B and V are those of `at`."""
    (K, C, D), V = at.weights.shape, at.transition_weights
    logits = np.empty((len(data.y), K * C))
    for rows, own in zip(_sessions(data), daily.weights.reshape(-1, K * C, D), strict=True):
        np.matmul(data.X[rows], own.T, out=logits[rows])
    static = at._replace(
        weights=np.eye(K * C).reshape(K, C, -1),
        transition_weights=np.dstack([V, np.tile(np.eye(K), (len(V), 1, 1))]),
    )
    U = np.hstack([data.U, daily.preferences.repeat(data.lengths, axis=0)])
    return static, replace(data, X=logits, U=U)


class _Emissions(ChoiceEmissions):
    def write_slopes(self, sweep: Sweep, rows: Floats) -> None:
        """Put the log-likelihood's slope in each logit in `rows` (row, state × (choice − 1))."""
        K, C, _ = self.weights.shape
        slopes = sweep.workspace.get("choice_slopes", sweep.space, sweep.steps, K, C)
        unpack((slopes * sweep.smoothed()[1:, :, None]).reshape(sweep.steps, K * C, -1), rows)


class Pass(NamedTuple):
    """What one pass over the data gives."""

    chain: Evaluation  # the log-likelihood, as a function of π, B and V
    slopes: Floats  # (trial, state × (choice − 1)): its slope in each choice's logit
    pulls: Floats  # (trial, state): and in the logit of moving into each state
    data: ChoiceData

    @classmethod
    def over(
        cls, data: ChoiceData, at: Parameters, daily: Daily, information: bool = False
    ) -> "Pass":
        (static, logits), K, n = as_static(at, daily, data), at.n_states, len(data.y)
        emissions, size = _Emissions(static, for_gradient=True), static.size - static.weights.size
        value, sums = 0.0, ScoreSums(size, n, information)
        slopes, pulls = np.empty_like(logits.X), np.empty((n, K))
        for sweep in Inference(static.chain(), emissions, data.lengths, logits.columns()).sweeps():
            value += sweep.log_likelihood()
            sums.add(sweep.scores(size, sums.stretch))
            emissions.write_slopes(sweep, slopes[sweep.block.rows])
            moves = sweep.scores(size, stretch=1)[:, K : K + K * K]  # B's, trial by trial
            unpack(moves.reshape(sweep.steps, K, K, -1).sum(axis=1), pulls[sweep.block.rows])

        real = static.filled(1)  # all but the weights of the preferences
        real.transition_weights[..., -K:] = 0
        kept, (_, gradient, products) = np.flatnonzero(real.flat()[:size]), sums.result(value)
        products = None if products is None else products[np.ix_(kept, kept)]
        return cls(Evaluation(value, gradient[kept], products), slopes, pulls, data)

    def gradient(self) -> Floats:
        """(session, value)."""
        weights = np.array(
            [self.slopes[rows].T @ self.data.X[rows] for rows in _sessions(self.data)]
        )
        return Daily(weights, np.add.reduceat(self.pulls, first_rows(self.data.lengths))).flat()

    def rough_curvature(self) -> Floats:
        """(session, value, value): as if the trials' scores were independent."""
        scores = (
            Daily(self.slopes[rows, :, None] * self.data.X[rows, None], self.pulls[rows]).flat()
            for rows in _sessions(self.data)
        )
        return np.array([own.T @ own for own in scores])


def expansion(
    data: ChoiceData, at: Parameters, daily: Daily, scale: Floats
) -> tuple[Floats, Floats]:
    """Each session's gradient, and minus its Hessian, less any direction that curves upward.

    Sessions are independent, so one pass gives a value's forward difference in all of them.
    `scale` (value,) is what a unit of each value adds to a logit.
    """
    gradient, flat, sizes = Pass.over(data, at, daily).gradient(), daily.flat(), 1e-5 / scale
    moved = (Pass.over(data, at, Daily.unflatten(flat + move, at)) for move in np.diag(sizes))
    rows = np.stack([gradient - one.gradient() for one in moved], axis=1) / sizes[:, None]
    units = np.outer(scale, scale)  # so that the covariates' units do not matter
    values, vectors = np.linalg.eigh((rows + rows.transpose(0, 2, 1)) / (2 * units))
    return gradient, vectors * values.clip(0)[:, None] @ vectors.transpose(0, 2, 1) * units
