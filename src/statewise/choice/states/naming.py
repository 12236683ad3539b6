"""Naming states by what they do, and putting them in their canonical order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewise.choice.arguments import arrays_of
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import Recipe
from statewise.choice.inference.arrays import ChoiceData, sampling_step
from statewise.choice.inference.emissions import choice_probabilities
from statewise.support.arrays import Bools, Floats, Ints

_BY_GOING = ["Liberal", "Conservative", "Impulsive", "Unresponsive"]
_KINDS = ["Engaged", "Reversed", "Biased", *_BY_GOING, "Past", "Alternating", ""]
_SAMPLE = 5_000  # trials
_TRACE_SAMPLE = 500  # trials
_CLEAR_EFFECT = 0.25  # in logits: a smaller effect names nothing
_CLEAR_SWAY = 0.1  # the same for a standard deviation of probabilities
_CLEAR_LEAD = 0.3  # of the favoured choice's share over the next: 65% against 35%
_CLEAR_CORRELATION = 0.2
_HARDLY, _SELDOM, _MOSTLY = 0.03, 0.1, 0.5  # shares of the trials


class Traits(NamedTuple):
    """What sets states apart, each (state,). Effects are standard deviations of logits.

    Attributes:
        stimulus: The stimulus's effect, or 0 if there is no stimulus.
        following: +1 if the stimulus rules the state in the task's direction, −1 if it does so in
            the opposite one, and 0 if it does not or if the direction is not known.
        past_choice: The previous choice's effect if it outweighs the bias and each other
            covariate, and otherwise 0. It is negative if the state avoids that choice.
        favoured, bias: The likeliest choice at the mean covariates, and its lead in logits.
        one_sided: Whether the state makes that choice far more often than any other.
        shares: (state, choice) how often it would make each choice, over all trials.
    """

    stimulus: Floats
    following: Ints
    past_choice: Floats
    favoured: Ints
    bias: Floats
    one_sided: Bools
    shares: Floats

    @classmethod
    def of(cls, weights: Floats, given: Design | ChoiceData) -> "Traits":
        data = arrays_of(given)
        answered = np.flatnonzero(data.responded)
        places = np.arange(0, len(answered), sampling_step(len(answered), _SAMPLE))
        rows, previous = answered[places], data.y[answered[places - 1]]
        X = np.asfortranarray(data.X.take(rows, axis=0))  # sums over trials are then fast
        states = np.arange(len(weights))
        mean = X.mean(axis=0)
        centred, full = X - mean, np.concatenate([np.zeros_like(weights[:, :1]), weights], axis=1)

        def effect(columns: list[int]) -> Floats:
            """On the log odds of the pair of choices that these columns move most."""
            own, values = full[:, :, columns], centred[:, columns]
            products = own @ (values.T @ values / len(X)) @ own.transpose(0, 2, 1)
            squares = np.einsum("kcc->kc", products)
            variances = squares[:, None] + squares[:, :, None] - 2 * products
            return np.sqrt(variances.max(axis=(1, 2)))  # type: ignore[no-any-return]

        def change(columns: list[int]) -> Floats:
            """(trial, state, choice): what these columns add to the probabilities."""
            without = X.copy(order="F")
            without[:, columns] = mean[columns]
            added = probabilities - choice_probabilities(weights, without)
            return added - added.mean(axis=0)  # type: ignore[no-any-return]

        probabilities, logits = choice_probabilities(weights, X), full @ mean
        shares, favoured = probabilities.mean(axis=0), logits.argmax(axis=1)
        lead = shares[states, favoured] - np.sort(shares)[:, -2]
        stimulus, past = _find_columns(given, X, previous)
        strength, swings, past_choice = effect(stimulus), change(stimulus), np.zeros(len(weights))
        if past:
            others = [effect([d]) for d in range(X.shape[1]) if d not in past]
            impartial = mean.copy()  # a habit of one choice would pass for a bias
            impartial[past] = (X[:, past].min(axis=0) + X[:, past].max(axis=0)) / 2
            size, rival = effect(past), np.max([strength, _lead(full @ impartial), *others], axis=0)
            direction = np.sign(_correlation(change(past), previous))
            past_choice = np.where(size >= rival, direction * size, 0.0)

        # Logits alone would count a state that seldom makes the choices that the stimulus moves.
        sways = swings.std(axis=0)
        sway, usual = sways.max(axis=1), sways[states, shares.argmax(axis=1)]
        ruled = (
            (sway >= max(sway.max() / 2, _CLEAR_SWAY)) & (usual >= sway / 2) & (past_choice == 0)
        )
        ruled &= _is_ever_right(given, shares.argmax(axis=1)) | (shares.max(axis=1) < 0.5)
        ruled &= strength >= strength[ruled].max(initial=0) / 2
        following = _directions(swings, ruled, given, rows)
        one_sided = lead >= _CLEAR_LEAD
        return cls(strength, following, past_choice, favoured, _lead(logits), one_sided, shares)

    @property
    def engaged(self) -> Bools:
        return self.following > 0

    @property
    def biased(self) -> Bools:
        """Whether it leans to a choice at all."""
        return self.bias > _CLEAR_EFFECT


def _lead(logits: Floats) -> Floats:
    """(state,): of the likeliest choice over the next."""
    return np.diff(np.sort(logits))[:, -1]


def _is_ever_right(given: Design | ChoiceData, choices: Ints) -> Bools:
    """No response, as a choice of its own, is never the answer."""
    if not isinstance(given, Design) or np.isnan(given.answer).all():
        return np.ones(len(choices), bool)
    return np.isin(choices, given.answer[:: sampling_step(len(given.answer), _SAMPLE)])


def _find_columns(
    given: Design | ChoiceData, X: Floats, previous: Floats
) -> tuple[list[int], list[int]]:
    """The columns of the stimulus, and those of the previous choice.

    The latter are known by their values, since users often compute them themselves. In plain
    arrays the stimulus is the first column that varies.
    """
    varying = np.flatnonzero(np.ptp(X, axis=0)).tolist()
    past, stimulus = [], varying[:1]
    if isinstance(given, Design):
        past, stimulus = given.recipe.past_choice, given.recipe.guides
    if not past:
        codes = previous.astype(np.int64)
        counts = np.maximum(np.bincount(codes), 1)
        for d in varying:
            explained = (np.bincount(codes, X[:, d]) / counts)[codes]
            if explained.var() > 0.8 * X[:, d].var():  # not all, as sessions start without one
                past.append(d)
    if len(stimulus) == 1 and _is_choice_trace(arrays_of(given), stimulus[0]):
        stimulus = []
    return [d for d in stimulus if d not in past], past


def _is_choice_trace(data: ChoiceData, column: int) -> bool:
    """Whether each step of a column follows the choice before it, as a user's own filter does."""
    x, y = data.X[:_TRACE_SAMPLE, column], data.y[:_TRACE_SAMPLE]
    rows = np.flatnonzero(data.responded[: len(x) - 1])
    own = np.column_stack([np.ones(len(rows)), x[rows]])
    errors = [
        np.abs(x[rows + 1] - known @ np.linalg.lstsq(known, x[rows + 1])[0]).sum()
        for known in (own, np.column_stack([own, y[rows]]))
    ]
    return bool(errors[1] < errors[0] / 2 and len(rows) > 20)


def _correlation(change: Floats, choice: Floats) -> Floats:
    """(state,): between a centred `change` in probabilities and a `choice` that may be NaN."""
    known = ~np.isnan(choice)
    change, marks = change[known], np.eye(change.shape[2])[choice[known].astype(np.int64)]
    marks -= marks.mean(axis=0)
    size = np.sqrt((change**2).sum(axis=(0, 2)) * (marks**2).sum())
    return np.einsum("tkc,tc->k", change, marks) / np.maximum(size, 1e-300)  # type: ignore[no-any-return]


def _directions(swings: Floats, ruled: Bools, given: Design | ChoiceData, rows: Ints) -> Ints:
    """(state,): `Traits.following`. A weight's sign cannot tell, as it is the user's coding."""
    if isinstance(given, Design):
        rewarded = np.where(given.outcome[rows] > 0, given.data.y[rows], np.nan)
        for right in (given.answer[rows], rewarded):
            if len(np.unique(right[~np.isnan(right)])) > 1:
                r = _correlation(swings, right)
                return np.where(ruled & (np.abs(r) > _CLEAR_CORRELATION), np.sign(r), 0).astype(int)
    # Nothing says which choice is right, so states that go opposite ways earn no name.
    agree = (np.einsum("tkc,tjc->kj", swings[:, ruled], swings[:, ruled]) > 0).all()
    return np.asarray(ruled & agree, np.int64)


def _go_no_go_name(traits: Traits, go: int, k: int) -> str:
    """Where signals are rare even a perfect subject mostly withholds, so a lean names no state.

    Engaged states are told apart by which of them goes more readily.
    """
    if not traits.engaged[k]:
        share = traits.shares[k, go]
        heeds = traits.stimulus[k] > 2 * _CLEAR_EFFECT and _HARDLY < share < 1 - _HARDLY
        seldom, mostly = ("Conservative", "Liberal") if heeds else ("Unresponsive", "Impulsive")
        return seldom if share < _SELDOM else mostly if share > _MOSTLY else ""
    readiness = np.where(traits.favoured == go, traits.bias, -traits.bias)
    rivals = readiness[traits.engaged & (np.arange(len(readiness)) != k)]
    if len(rivals) and readiness[k] > rivals.max() + 2 * _CLEAR_EFFECT:
        return "Engaged-liberal"
    if len(rivals) and readiness[k] < rivals.min() - 2 * _CLEAR_EFFECT:
        return "Engaged-conservative"
    return "Engaged"


def describe_states(
    traits: Traits, choices: Sequence[str], recipe: Recipe | None = None
) -> tuple[Ints, list[str]]:
    """The canonical order of the states, and their names in that order.

    Engaged states come first, and each kind is sorted by the choice that it favours.
    """
    stimulus, following, past_choice, favoured, bias, one_sided, shares = traits
    go, miss = (recipe.go, recipe.miss) if recipe else (None, None)
    sides = {"left": "L", "right": "R"}
    labels = [sides.get(choice.lower(), choice) for choice in choices]
    names, clarity = [], np.where(following, stimulus, np.maximum(bias, np.abs(past_choice)))
    for k, choice in enumerate(favoured):
        has_habit = abs(past_choice[k]) > 2 * _CLEAR_EFFECT
        if miss and shares[k, -1] > _MOSTLY:
            names.append("Unresponsive")
        elif go and not miss and following[k] >= 0 and not has_habit:
            names.append(_go_no_go_name(traits, choices.index(go), k))
        elif following[k] > 0:
            has_side = traits.engaged.sum() > 1 and traits.biased[k] and choices[choice] != miss
            names.append(f"Engaged-{labels[choice]}" if has_side else "Engaged")
        elif following[k] < 0:
            names.append("Reversed")
        elif has_habit:
            names.append("Past-choice" if past_choice[k] > 0 else "Alternating")
        else:
            names.append(f"Biased-{labels[choice]}" if one_sided[k] else "")
    # Where several states earn one name, the clearest case keeps it.
    keepers = {names[k]: k for k in np.argsort(clarity)}
    names = [name if keepers[name] == k else "" for k, name in enumerate(names)]
    kind = [_KINDS.index(name.split("-")[0]) for name in names]
    order = np.lexsort((-stimulus, favoured, np.array(kind)))
    return order, [names[k] or f"State {place + 1}" for place, k in enumerate(order)]
