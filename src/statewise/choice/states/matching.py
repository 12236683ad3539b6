"""Matching states between fits."""

from itertools import permutations

import numpy as np

from statewise.choice.fitting.state_order import assignment
from statewise.choice.inference.emissions import choice_probabilities
from statewise.support.arrays import Floats, Ints

GOOD_RESEMBLANCE = 0.5
_LARGEST_DEPARTURE = 0.2  # the share of choices on which a state may differ from its namesake


def _behaviour(weights: Floats, X: Floats) -> Floats:
    """(state, trial × choice): choice probabilities on a sample of the trials."""
    probabilities = choice_probabilities(weights, X[:: max(1, len(X) // 2_000)])
    return probabilities.transpose(1, 0, 2).reshape(len(weights), -1)


def match_by_choices(weights: Floats, reference: Floats, X: Floats) -> Ints:
    """The order in which the states of `weights` choose most like those of `reference` on X.

    Probabilities are compared, since weights can differ widely where both are saturated.
    """
    own = _behaviour(weights, X)
    return assignment(np.array([((own - k) ** 2).sum(axis=1) for k in _behaviour(reference, X)]))


def resemblance(weights: Floats, reference: Floats, X: Floats) -> Floats:
    """(state,): how far each state does what it does in `reference`, from −1 to 1.

    A state gets the worst of these, of which each is good from 0.5:

    - For each other state, the cosine between the pair's difference in choice probabilities in the
      two fits. This catches states that have swapped roles.
    - 1 − 2.5 d, where d is the mean share of choices on which it departs from its namesake. This
      catches a habit that has taken over every state alike.
    """
    own, theirs = _behaviour(weights, X), _behaviour(reference, X)
    departure = np.abs(own - theirs).mean(axis=1) * (weights.shape[1] + 1) / 2
    result: Floats = np.maximum(1 - departure / (2 * _LARGEST_DEPARTURE), -1)
    for k, j in permutations(range(len(own)), 2):
        a, b = own[k] - own[j], theirs[k] - theirs[j]
        result[k] = min(result[k], a @ b / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-300))
    return result
