"""Where fits begin.

Fresh starts are of two kinds. Noisy copies of the GLM find the common states. They rarely find a
state that few trials are in, so the others add one state to a fit with one fewer: either half of
a state that is there, or a specialist that follows a single covariate.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, count, islice, zip_longest
from typing import NamedTuple

import numpy as np

from statewise.choice.data import ChoiceData
from statewise.choice.fitting import SEARCH_TOLERANCE, Fit, Search, fit
from statewise.choice.objective import mean_squares
from statewise.choice.parameters import Parameters, Prior
from statewise.errors import InputError

_STAY = 4.0  # B's diagonal: a state lasts some tens of trials
_NEARBY = 0.3  # in logits: the noise of a start around an earlier fit
_NOISE = ((0.3, 0.0), (1.0, 0.0), (0.5, 0.5))  # (added, multiplied), for copies of the GLM in turn
_SPECIALIST = 5.0  # in logits
_FIRST_SAMPLE = 50_000  # trials
_TRIALS_A_PARAMETER = 600  # in the first sample, if that is more
_GROWTH = 20  # from one sample to the next
_PIECE = 300  # trials: sampling sessions in pieces reaches more of them


class Plan(NamedTuple):
    starts: list[Parameters]
    samples: list[ChoiceData]  # to climb on before all the data
    glm: Fit | None  # the one-state fit, if the starts came from it


def blank(data: ChoiceData, n_states: int, n_choices: int, pairwise: bool = False) -> Parameters:
    """Sticky states with weights of 0, and the response times' overall mean and spread."""
    K, E, M = n_states, data.Z.shape[1], data.U.shape[1]
    timing = np.zeros((K, 1, E + 1 if E else 0))
    if data.response_time is not None and data.timed.any():
        Z, logs = data.Z[data.timed], np.log(data.response_time[data.timed])
        timing[..., :-1] = weights = np.linalg.lstsq(Z, logs)[0]
        timing[..., -1] = np.log(max((logs - Z @ weights).std(), 0.01))
    return Parameters(
        np.zeros(K),
        _STAY * (np.eye(K) - 1 / K),
        np.zeros((K if pairwise and M else 1, K, M)),
        np.zeros((K, n_choices - 1, data.X.shape[1])),
        timing,
    )


def _samples(data: ChoiceData, n_parameters: int, rng: np.random.Generator) -> list[ChoiceData]:
    """Nested random samples, each much smaller than the next and than `data`."""
    size, samples = max(_FIRST_SAMPLE, _TRIALS_A_PARAMETER * n_parameters), []
    if 3 * size < len(data.y):
        counts = -(-data.lengths // _PIECE)
        pieces = np.full(counts.sum(), _PIECE)
        pieces[np.cumsum(counts) - 1] = data.lengths - _PIECE * (counts - 1)
        cut, order = replace(data, lengths=pieces), rng.permutation(len(pieces))
        while 3 * size < len(data.y):
            samples.append(cut.subset(np.sort(order[np.cumsum(pieces[order]) <= size])))
            size *= _GROWTH
    return samples


def _copies(
    glm: Parameters, like: Parameters, data: ChoiceData, rng: np.random.Generator
) -> Iterator[Parameters]:
    unit = like.like(mean_squares(data, like).flat() ** -0.5)
    for number in count():
        added, multiplied = _NOISE[number % len(_NOISE)]
        weights = glm.weights * rng.lognormal(0, multiplied, like.weights.shape)
        yield like._replace(
            weights=rng.normal(weights, added * unit.weights),
            timing=rng.normal(like.timing, added * unit.timing / 4),
        )


def _grown(
    smaller: Parameters, glm: Parameters, data: ChoiceData, rng: np.random.Generator
) -> Iterator[Parameters]:
    """`smaller` with one more state: each specialist and each split, in turn."""
    K, (_, C, D) = smaller.n_states, smaller.weights.shape
    unit = mean_squares(data, smaller).weights[0] ** -0.5

    def with_copy_of(k: int) -> Parameters:
        grown = smaller.reordered(np.append(np.arange(K), k))
        grown.baseline[k, K] = grown.baseline[K, k] = grown.baseline[k, k] - _STAY
        return grown

    def specialist(d: int) -> Parameters:
        grown, c = with_copy_of(int(rng.integers(K))), rng.integers(C)
        grown.weights[K], grown.transition_weights[:, K] = 0.0, 0.0
        grown.weights[K, c, d] = np.copysign(_SPECIALIST * unit[c, d], glm.weights[0, c, d])
        grown.baseline[:K, K] = grown.baseline[:K].max(axis=1) - 2 * _STAY
        grown.baseline[K] = _STAY * (np.arange(K + 1) == K)
        return grown

    def split(k: int) -> Parameters:
        grown, apart = with_copy_of(k), rng.normal(0, unit / 2)
        grown.weights[[k, K]] += [apart, -apart]
        return grown

    in_turn = zip_longest(map(specialist, rng.permutation(D)), map(split, rng.permutation(K)))
    return filter(None, chain.from_iterable(in_turn))


def fresh(
    like: Parameters,
    data: ChoiceData,
    n: int,
    prior_of: Callable[[Parameters], Prior],
    rng: np.random.Generator,
    first: Parameters | None = None,
) -> Plan:
    """`n` starts in the shapes of `like`, of which `first` may be one."""
    K, n_choices, quick = (
        like.n_states,
        like.weights.shape[1] + 1,
        Search(tolerance=SEARCH_TOLERANCE),
    )
    samples = _samples(data, like.size, rng)
    fixed = replace(data, U=np.empty((len(data.y), 0)))
    single = blank(fixed, 1, n_choices)
    glm = fit(fixed, [single], prior_of(single), quick)
    small = samples[0] if samples else data
    starts = [] if first is None else [extended(first, like)]
    if K > 2 and n >= 4:
        fewer = blank(small, K - 1, n_choices, len(like.transition_weights) > 1)
        tries = list(islice(_copies(glm.parameters, fewer, small, rng), 1 + n // 6))
        smaller = fit(small, tries, prior_of(fewer), quick).parameters
        starts += islice(_grown(smaller, glm.parameters, small, rng), n // 2)
    starts += islice(_copies(glm.parameters, like, small, rng), n - len(starts))
    return Plan(starts, samples, glm)


def around(start: Parameters, data: ChoiceData, n: int, rng: np.random.Generator) -> Plan:
    """`start` itself, then `n` − 1 noisy copies."""
    spread = _NEARBY / np.sqrt(mean_squares(data, start).flat())
    copies = (start.like(rng.normal(start.flat(), spread)) for _ in range(n - 1))
    return Plan([start, *copies], [], None)


def extended(start: Parameters, like: Parameters) -> Parameters:
    """`start` in the shapes of `like`, which may add inputs, pairwise weights or times."""
    moves = start.transition_weights if start.transition_weights.size else like.transition_weights
    if len(moves) == 1:
        moves = np.repeat(moves, len(like.transition_weights), axis=0)
    result = Parameters(
        np.maximum(start.initial_logits, start.initial_logits.max() - 20),  # log 0 is no start
        np.maximum(start.baseline, start.baseline.max(axis=1, keepdims=True) - 40),
        moves,
        start.weights,
        start.timing if start.timing.size else like.timing,
    )
    for name, given, needed in zip(Parameters._fields, result, like, strict=True):
        if given.shape != needed.shape:
            raise InputError(
                f"start does not fit this model and data: its {name} have shape {given.shape}, "
                f"where {needed.shape} is needed."
            )
    return result
