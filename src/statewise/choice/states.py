"""Telling states apart: their canonical order, their names, and matching them between fits."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from statewise.arrays import Bools, Floats, Ints
from statewise.choice.data import ChoiceData
from statewise.choice.emissions import choice_probabilities
from statewise.choice.parameters import Parameters
from statewise.choice.recipe import Recipe

GOOD_RESEMBLANCE = 0.5
_LARGEST_DEPARTURE = 0.2  # the share of choices on which a state may differ from its namesake
_ENGAGED_SHARE = 0.5  # of the largest stimulus effect, for a state to count as engaged
_CLEAR_EFFECT = 0.25  # in logits: a smaller effect names nothing


def state_distances(fitted: Parameters, reference: Parameters, metric: Floats) -> Floats:
    """(reference state, fitted state): the squared distance between what the states emit."""
    scale = reference.like(np.sqrt(metric))
    a, b = (
        np.hstack([(p[part] * scale[part]).reshape(p.n_states, -1) for part in (3, 4)])
        for p in (reference, fitted)
    )
    return ((a[:, None] - b) ** 2).sum(axis=2)  # type: ignore[no-any-return]


def assignment(costs: Floats) -> Ints:
    """The cheapest way to give each row its own column."""
    nearest = costs.argmin(axis=1)
    if len(set(nearest.tolist())) == len(costs):
        return nearest  # type: ignore[no-any-return]
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(costs)[1]  # type: ignore[no-any-return]


def match_states(fitted: Parameters, reference: Parameters, metric: Floats) -> Ints:
    """The order that makes `fitted` most like `reference`. `metric` weighs each parameter."""
    return assignment(state_distances(fitted, reference, metric))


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


class Traits(NamedTuple):
    """What sets states apart, each (state,). Effects are standard deviations of logits.

    A state is *engaged* if the stimulus moves it at least half as much as it moves any state.
    Its *bias* is the lead, in logits, of the choice that it favours at the mean covariates.
    """

    stimulus: Floats
    past_choice: Floats
    engaged: Bools
    favoured: Ints
    bias: Floats

    @classmethod
    def of(cls, weights: Floats, data: ChoiceData, recipe: Recipe | None) -> "Traits":
        """With no recipe, the stimulus is the first column of X that varies."""
        rows = np.flatnonzero(data.responded)[:: max(1, len(data.y) // 5_000) | 1]
        X = data.X[rows] if len(rows) else data.X
        weights = np.concatenate([np.zeros_like(weights[:, :1]), weights], axis=1)
        mean = np.ones(len(X)) @ X / len(X)

        def effect(columns: list[int]) -> Floats:
            """On the log odds of the pair of choices that these columns move most."""
            if not columns:
                return np.zeros(len(weights))
            centred, own = X[:, columns] - mean[columns], weights[:, :, columns]
            products = own @ (centred.T @ centred / len(X)) @ own.transpose(0, 2, 1)
            squares = np.einsum("kcc->kc", products)
            variances = squares[:, None] + squares[:, :, None] - 2 * products
            return np.sqrt(variances.max(axis=(1, 2)))  # type: ignore[no-any-return]

        stimulus = effect(recipe.stimulus if recipe else [_first_varying(X)])
        past_choice, logits = effect(recipe.past_choice if recipe else []), weights @ mean
        engaged = stimulus >= max(_ENGAGED_SHARE * stimulus.max(), _CLEAR_EFFECT)
        return cls(stimulus, past_choice, engaged, logits.argmax(axis=1), np.ptp(logits, axis=1))

    @property
    def biased(self) -> Bools:
        return self.bias > _CLEAR_EFFECT


def _first_varying(X: Floats) -> int:
    return next((d for d, column in enumerate(X.T) if (column != column[0]).any()), 0)


def describe_states(traits: Traits, choices: Sequence[str]) -> tuple[Ints, list[str]]:
    """The canonical order of the states, and their names in that order.

    Engaged states come first, and each kind is sorted by the choice that it favours.
    """
    stimulus, past_choice, engaged, favoured, bias = traits
    sides = {"left": "L", "right": "R"}
    labels = [sides.get(choice.lower(), choice) for choice in choices]
    names = []
    for k, choice in enumerate(favoured):
        if engaged[k]:
            has_side = engaged.sum() > 1 and traits.biased[k]
            names.append(f"Engaged-{labels[choice]}" if has_side else "Engaged")
        elif past_choice[k] > max(bias[k], _CLEAR_EFFECT):
            names.append("Past-choice")
        else:
            names.append(f"Biased-{labels[choice]}" if traits.biased[k] else "")
    # Where several states earn one name, the clearest case keeps it.
    keepers = {names[k]: k for k in np.argsort(np.where(engaged, stimulus, bias))}
    names = [name if keepers[name] == k else "" for k, name in enumerate(names)]
    kind = [["Engaged", "Biased", "Past", ""].index(name.split("-")[0]) for name in names]
    order = np.lexsort((-stimulus, favoured, np.array(kind)))
    return order, [names[k] or f"State {place + 1}" for place, k in enumerate(order)]
