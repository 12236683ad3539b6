"""Passes over a set of trials: predictions, the gradient, and the smoothed weights."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.choice.drift import kernels
from statewise.choice.drift.choices import Beliefs, predict_all
from statewise.choice.drift.kernels import FRESH, NEXT_SESSION, NEXT_TRIAL, WIDTH
from statewise.choice.drift.parameters import PARTS, DriftParameters
from statewise.choice.inference.arrays import ChoiceData
from statewise.errors import InputError
from statewise.hmm.simd.workspace import aligned_empty
from statewise.support.arrays import Array, Bools, Floats, Ints, first_rows, read_only

_BLOCK = 32  # trials, at the least


def _zeros(*shape: int) -> Floats:
    array = aligned_empty(shape, np.dtype(np.float64))
    array.fill(0)
    return array


class Sessions(NamedTuple):
    """Trials, and whose they are."""

    data: ChoiceData
    subject: Array  # (session,) labels
    design: Design | None = None  # that they came from

    @property
    def simulated(self) -> bool:
        return self.design is not None and self.design.simulated

    def without(self, masked: Bools) -> "Sessions":
        """As if the `masked` trials had no response. The covariates stay."""
        return self._replace(data=replace(self.data, y=np.where(masked, np.nan, self.data.y)))

    def steps(self, across_sessions: bool) -> Ints:
        """(trial,): the kind of step into each trial."""
        same = np.append(False, self.subject[1:] == self.subject[:-1])
        names, runs = np.unique(self.subject[~same], return_counts=True)
        if across_sessions and runs.max() > 1:
            raise InputError(
                f"The sessions of subject {str(names[runs.argmax()])!r} are not together. Put "
                "each subject's sessions one after another, in the order of time."
            )
        steps = np.full(len(self.data.y), NEXT_TRIAL, np.int64)
        steps[first_rows(self.data.lengths)] = np.where(same & across_sessions, NEXT_SESSION, FRESH)
        return steps


class Filter:
    """The filter on some sessions, with its memory, for parameters of the shapes of `like`.

    With `uncertain_mean`, the mean of each drifting weight is a further latent, which never
    changes and which all subjects share.
    """

    def __init__(
        self, sessions: Sessions, like: DriftParameters, *, uncertain_mean: bool = False
    ) -> None:
        self.sessions, self.uncertain_mean = sessions, uncertain_mean
        self._column = np.tile(like.columns, len(PARTS) + uncertain_mean)
        data, n = sessions.data, len(self._column)
        beliefs = Beliefs.blank(len(data.y), len(like.lapses))
        self._padded, block = -(-n // WIDTH) * WIDTH, max(_BLOCK, n)
        self._states = beliefs.slope.shape[1], n + 2, self._padded
        self._run = kernels.Run(
            read_only(data.X).reshape(data.X.shape),
            read_only(data.y),
            sessions.steps(like.across_sessions),
            beliefs,
            _zeros(block, self._padded),
            _zeros(block + 1, *self._states),
            _zeros(-(-len(data.y) // block), *self._states),
        )

    def _latents(self, at: DriftParameters) -> kernels.Latents:
        """Ordered by part, and within a part by covariate."""
        variances, decays = at.own_spreads**2, at.decays()
        if self.uncertain_mean:  # about one logit, which is far more than the trials leave open
            variances = np.vstack([variances, 1 / self.sessions.data.mean_squares[0][at.columns]])
            decays = np.column_stack([decays, np.ones(len(decays))])
        latents = kernels.Latents(self._column, _zeros(self._padded), _zeros(3, self._padded))
        latents.variance[: variances.size] = variances.ravel()
        latents.decay[:, : variances.size] = decays.repeat(len(at.columns), axis=1)
        return latents

    def forward(self, at: DriftParameters) -> "Filter":
        """Take in the trials in order. Every other method reports on the last such pass."""
        self._at, self._model = at, (self._latents(at), tuple(at.lapses.tolist()), self._run)
        logits = self._run.beliefs.logits
        logits[:, 0], logits[:, 1:] = 0.0, self._run.X @ at.weights.T
        kernels.forward(*self._model)
        return self

    def log_likelihoods(self) -> Floats:
        """(trial,): of each choice given the earlier ones, and 0 where there is none."""
        return np.log(self._run.beliefs.evidence)

    def probabilities(self) -> Floats:
        """(trial, choice): given the earlier trials."""
        return self._with_lapses(self._run.beliefs.intended)

    def _with_lapses(self, intended: Floats) -> Floats:
        return self._at.lapses + (1 - self._at.lapses.sum()) * intended  # type: ignore[no-any-return]

    def predicted_drift(self) -> Floats:
        """(trial, choice − 1, part, drifting covariate): its mean, given the earlier trials."""
        means = np.empty((len(self._run.y), self._states[0], len(self._column)))
        kernels.recall(*self._model, means)
        if len(self._at.lapses) > 2:  # against the first choice
            means = means[:, 1:] - means[:, :1]
        return means.reshape(*means.shape[:2], -1, len(self._at.columns))

    def scores(self) -> Floats:
        """(block, flat parameter): each block of trials' share of the gradient."""
        at, n_blocks, n = self._at, len(self._run.checkpoints), len(self._column)
        shapes = at.weights.shape, at.lapses.shape, (self._padded,), (3, self._padded)
        scores = kernels.Scores(*(_zeros(n_blocks, *shape) for shape in shapes))
        kernels.backward(*self._model, _zeros(*self._states), _zeros(4, len(at.lapses)), scores)
        by_part = scores.log_decay[:, :, :n].reshape(n_blocks, 3, *at.spreads.shape).sum(axis=3)
        by_rate = np.hstack([by_part[:, NEXT_TRIAL, :2], by_part[:, NEXT_SESSION, 1:]])
        return np.hstack(
            [
                scores.weights.reshape(n_blocks, -1),
                scores.lapses,
                scores.variance[:, :n] * 2 * at.own_spreads.ravel() ** 2,
                by_rate / at.time_constants,
            ]
        )

    def _smooth(self, probes: Floats) -> Floats:
        """(mean or variance, trial, filter, 1 + probe): of the logit's drift, then the probes."""
        padded = _zeros(1 + len(probes), self._padded)
        padded[1:, : len(self._column)] = probes
        moments = np.empty((2, len(self._run.y), self._states[0], len(padded)))
        scratch = _zeros(*self._states), _zeros(3, self._padded), _zeros(self._states[0])
        kernels.smooth(*self._model, padded, *scratch, moments)
        return moments

    def smoothed_probabilities(self) -> Floats:
        """(trial, choice): given every response, the trial's own included if it has one."""
        mean, variance = self._smooth(np.empty((0, len(self._column))))[..., 0]
        beliefs = Beliefs.blank(len(mean), len(self._at.lapses))
        beliefs.logits[:, 1:] = self._run.X @ self._at.weights.T
        beliefs.logits[:, -mean.shape[1] :] += mean
        beliefs.variance[:] = variance
        predict_all(self._model[1], beliefs)
        return self._with_lapses(beliefs.intended)

    def paths(self, fast: bool) -> tuple[Floats, Floats]:
        """The drifting weights' means and variances: (trial, choice − 1, covariate)."""
        at = self._at
        probes = at.columns[:, None] == self._column
        if not fast:
            probes[:, : len(at.columns)] = False
        mean, variance = self._smooth(probes)[..., 1:]
        if len(at.lapses) > 2:  # against the first choice
            mean, variance = mean[:, 1:] - mean[:, :1], variance[:, 1:] + variance[:, :1]
        return at.weights[:, at.columns] + mean, np.maximum(variance, 0)
