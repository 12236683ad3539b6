"""The side whose behaviour jumps: a GLM-HMM whose states differ in some of their weights.

    W[k] = shared + deviation[k], where the deviation is 0 but for the `changing` columns

States that each had all the suspects' weights would lose by their number alone.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array

from statewise.choice.contest.climbing import LogLikelihood, Space, climb
from statewise.choice.contest.suspects import CHOICES, SLOW_DRIFT
from statewise.choice.contest.terms import families, prior_sds
from statewise.choice.fitting.objective import LogPosterior
from statewise.choice.fitting.starts import blank
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import Evaluation, Likelihood, inference
from statewise.choice.inference.parameters import Constraint, Prior
from statewise.support.arrays import Array, Floats, Ints

# The standard deviations of the prior, and the usual spreads between subjects, in logits.
_CHAIN, _INPUT, _DEVIATION = (2.0, 0.3), (1.0, 0.05), (2.0, 0.1)
_SHARED_SPREAD = 0.05
_REFRESH = 5
_MOST_LEANS = 4  # starts whose new state ignores the stimulus more, and leans to one choice
_TRIAL_PASSES = 10  # that each start gets before the best is chosen


def without_inputs(data: ChoiceData) -> ChoiceData:
    return replace(data, U=data.U[:, :0])


class Switching:
    """Its flat parameters are the chain's, the shared weights, and the states' deviations.

    Without `memory`, B has one row for all origins, so that each trial draws its weights afresh.
    That is a mixture of GLMs: it has lapses of any kind, and no states.
    """

    def __init__(
        self,
        data: ChoiceData,
        n_states: int,
        n_choices: int,
        group: Array,
        changing: Ints,
        *,
        memory: bool = True,
    ) -> None:
        self.like = like = blank(data, n_states, n_choices)
        self.changing = changing = changing if n_states > 1 else changing[:0]
        K, C, D = like.weights.shape
        self.memory, n_inputs = memory, like.transition_weights.size
        moves = np.eye(K * K) if memory else np.tile(np.eye(K), (K, 1))
        self._sizes = [K, moves.shape[1], n_inputs, C * D, K * C * len(changing)]
        shared = np.tile(np.eye(C * D), (K, 1))
        deviations = np.kron(np.eye(K * C), np.eye(D)[:, changing])
        weights = np.hstack([shared, deviations])
        self._basis = block_diag(np.eye(K), moves, np.eye(n_inputs), weights)
        self._projection = csr_array(self._basis.T)

        kinds = [_CHAIN, _CHAIN, _INPUT, (np.nan, _SHARED_SPREAD), _DEVIATION]
        sd, spread = np.repeat(kinds, self._sizes, axis=0).T.copy()
        mean = np.zeros(len(sd))
        self._parts(sd)[3][:] = prior_sds(group)
        self._parts(mean)[1][:] = like.baseline if memory else 0
        family = np.full(len(sd), "", object)
        self._parts(family)[3][:] = families(group)
        prior, constraint = Prior(mean, sd), Constraint(np.zeros(like.size), self._basis)
        usual = LogPosterior(data, like, prior, constraint)
        refresh = max(usual.refresh, _REFRESH if K > 1 else 2)
        self.space = Space(prior, usual.metric, spread, family, refresh)

    def _parts(self, flat: Floats) -> list[Floats]:
        """Views of the initial logits, B, V, the shared weights and the deviations."""
        K, C, D = self.like.weights.shape
        shapes = (K,), (-1, K), (K, self._sizes[2] // K), (C, D), (K, C, len(self.changing))
        parts = np.split(flat, np.cumsum(self._sizes)[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def likelihood(self, trials: Likelihood) -> LogLikelihood:
        def evaluate(flat: Floats, information: bool) -> Evaluation:
            at = self.like.unflatten(self._basis @ flat)
            return trials(at, rough=True, information=information, projection=self._projection)

        return evaluate

    def session_log_likelihoods(self, flat: Floats, data: ChoiceData) -> Floats:
        at = self.like.unflatten(self._basis @ flat)
        data = data if at.transition_weights.size else without_inputs(data)
        return data.session_sums(inference(at, data).log_evidence())

    def shared_weights(self, flat: Floats) -> Floats:
        return self._parts(flat)[3]

    def start_at(self, weights: Floats) -> Floats:
        """Sticky states that all have these (choice − 1, column) `weights`."""
        flat = self.space.prior.mean.copy()
        self._parts(flat)[3][:] = weights
        return flat

    def start_from(self, other: "Switching", fitted: Floats) -> Floats:
        """The fit of a model with fewer states, no inputs, or memory. New states are average."""
        flat, parts = self.space.prior.mean.copy(), other._parts(fitted)
        if not self.memory:
            parts[1] = parts[1].mean(axis=0, keepdims=True)
        for part, given in zip(self._parts(flat), parts, strict=True):
            part[tuple(map(slice, given.shape))] = given
        return flat

    def grow(
        self,
        trials: Likelihood,
        fewer: "Switching",
        fitted: Floats,
        n_curves: int,
        rng: np.random.Generator,
    ) -> Floats:
        """The most promising of a few starts that add states to the fit of a model with `fewer`.

        The first `changing` column is the bias, and the `n_curves` next are the stimulus's gains.
        """
        likelihood, n_old = self.likelihood(trials), fewer.like.n_states
        n_others, starts = self.like.weights.shape[1], []
        towards = np.vstack([-np.ones(n_others), np.eye(n_others)])  # each choice
        for lean in [*rng.permutation(towards)[:_MOST_LEANS], None]:
            starts.append(start := self.start_from(fewer, fitted))
            new = self._parts(start)[4][n_old:]
            new += rng.normal(0, 0.7 if lean is None else 0.2, new.shape)
            if lean is None:
                continue
            new[:, :, 0] += lean * (-1.0) ** np.arange(len(new))[:, None]
            for c in range(min(n_curves, new.shape[2] - 1)):
                new[:, c, 1 + c] -= 1
            if n_old == 1:  # these stood in for the states, and would hide them from the search
                start[np.isin(self.space.family, (CHOICES, SLOW_DRIFT))] = 0
        tried = [climb(likelihood, self.space, start, _TRIAL_PASSES) for start in starts]
        return max(tried, key=lambda one: one.at_end.value).flat
