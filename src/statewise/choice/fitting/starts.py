"""Where fits begin.

No one kind of start serves all data. Sticky copies of the GLM find the common states, but rarely
one that few trials are in, that lasts a few trials, or that an input switches on. So fresh starts
also draw their transitions at random, and later ones change one state of a good optimum.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from statewise.choice.fitting.objective import mean_squares
from statewise.choice.fitting.search import SEARCH_TOLERANCE, Fit, Retries, Search, fit
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.errors import InputError
from statewise.support.arrays import Floats

_STAY = 4.0  # B's diagonal: a state lasts some tens of trials
_NEARBY = 0.3  # in logits: the noise of a start around an earlier fit
_NOISE = ((0.3, 0.0), (1.0, 0.0), (0.5, 0.5))  # (added, multiplied), for copies of the GLM in turn
_SPECIALIST = 5.0  # in logits
_FULL_SEARCH = 10  # starts: whoever asks for fewer wants a quick fit
_RETRIES, _SAMPLED_RETRIES = (90, 20), (40, 10)  # (most, enough); on large data each one is dear
_FAVOUR = 0.3  # the chance that a retry changes the best optimum, or failing that the next
_FIRST_SAMPLE = 50_000  # trials
_TRIALS_A_PARAMETER = 600  # in the first sample, if that is more
_GROWTH = 20  # from one sample to the next
_PIECE = 300  # trials: sampling sessions in pieces reaches more of them


class Plan(NamedTuple):
    starts: list[Parameters]
    samples: list[ChoiceData]  # to climb on before all the data
    glm: Fit | None  # the one-state fit, if the starts came from it
    retries: Retries | None = None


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


class _Kind(NamedTuple):
    """How states are drawn at random. All are in logits."""

    noise: float  # added to the GLM's weights
    stay: tuple[float, float]  # the range of B's diagonal: from swapping, at 0, to sticky
    drive: float  # the spread of the transition weights


_SLOW, _MIXED = _Kind(1.0, (4, 7), 0.0), _Kind(1.0, (0, 6), 1.0)
_FAST, _DRIVEN = _Kind(1.0, (-1, 2), 0.5), _Kind(1.0, (-2, 4), 2.5)
_FAR = _Kind(2.0, (0, 6), 1.0)


class _Draws:
    """Random starts in the shapes of `like`. The changes to an optimum may overwrite it."""

    def __init__(
        self, like: Parameters, glm: Parameters, data: ChoiceData, rng: np.random.Generator
    ) -> None:
        self.like, self.glm, self.data, self.rng = like, glm.weights[0], data, rng
        # What moves a logit by about 1.
        self.unit = like.unflatten(mean_squares(data, like).flat() ** -0.5)
        self._kinds = cycle((_FAST, _DRIVEN, None, _SLOW, _FAR, _FAST, _MIXED))
        self._changes: Iterator[Callable[[Parameters], Parameters] | None] = cycle(
            (
                partial(self.replaced, kind=_SLOW),
                self.specialised,
                None,
                self.split,
                partial(self.rewired, kind=_DRIVEN),
                None,
                partial(self.replaced, kind=_MIXED),
                self.shaken,
                None,
                self.swapping,
                partial(self.rewired, kind=_MIXED),
                None,
            )
        )

    @cached_property
    def bias(self) -> Floats:
        """(covariate,): the weights that come closest to a logit of 1 on every trial."""
        X = self.data.X
        return np.asarray(np.linalg.lstsq(X.T @ X, X.sum(axis=0))[0], float)

    def sticky(self, added: float, multiplied: float = 0.0) -> Parameters:
        """Noisy copies of the GLM, with no transition weights."""
        weights = self.glm * self.rng.lognormal(0, multiplied, self.like.weights.shape)
        return self.like._replace(
            weights=self.rng.normal(weights, added * self.unit.weights),
            timing=self.rng.normal(self.like.timing, added * self.unit.timing / 4),
        )

    def random(self, kind: _Kind) -> Parameters:
        noise, stay, drive = kind
        return self.sticky(noise)._replace(
            baseline=np.diag(self.rng.uniform(*stay, self.like.n_states)),
            transition_weights=self.rng.normal(0, drive * self.unit.transition_weights),
        )

    def independent(self) -> Parameters:
        """Each kind in turn; for None, a pair that swaps beside slow states."""
        kind = next(self._kinds)
        return self.random(kind) if kind else self.swapping(self.random(_SLOW))

    def retry(self, optima: Sequence[Parameters]) -> tuple[Parameters, int | None]:
        """Each change in turn, to one of `optima`, and between them independent starts."""
        if (change := next(self._changes)) is None:
            return self.independent(), None
        rank = (int(self.rng.geometric(_FAVOUR)) - 1) % len(optima)
        # In a random order, so that the changes, which are to the first states, fall on any.
        optimum = optima[rank].centred().reordered(self.rng.permutation(self.like.n_states))
        optimum.initial_logits[:] = 0.0
        return change(optimum), rank

    def rewired(self, optimum: Parameters, kind: _Kind) -> Parameters:
        """The first state is entered and left in a new way."""
        new, B = self.random(kind), optimum.baseline
        B[0], B[1:, 0] = new.baseline[0], B[1:, 1:].max(axis=1) - _STAY
        optimum.transition_weights[:, 0] = new.transition_weights[:, 0]
        return optimum

    def replaced(self, optimum: Parameters, kind: _Kind) -> Parameters:
        new = self.sticky(1.5 * kind.noise)
        optimum.weights[0], optimum.timing[0] = new.weights[0], new.timing[0]
        return self.rewired(optimum, kind)

    def specialised(self, optimum: Parameters) -> Parameters:
        """The first state becomes a rare one that follows a single covariate."""
        self.rewired(optimum, _Kind(0.0, (_STAY, _STAY), 0.0)).baseline[1:, 0] -= _STAY
        at = tuple(self.rng.integers(self.glm.shape))
        optimum.weights[0] = 0.0
        optimum.weights[0][at] = np.copysign(_SPECIALIST * self.unit.weights[0][at], self.glm[at])
        return optimum

    def _halved(self, optimum: Parameters, spread: float) -> Parameters:
        """The first state gives way to half of the second, and the halves swap freely."""
        twins = optimum.reordered(np.r_[1, 1 : optimum.n_states])
        for part, twinned in zip(optimum, twins, strict=True):
            part[:] = twinned
        apart = self.rng.normal(0, spread * self.unit.weights[0])
        optimum.weights[:2] += [apart, -apart]
        return optimum

    def split(self, optimum: Parameters) -> Parameters:
        self._halved(optimum, 0.7).baseline[[0, 1], [1, 0]] -= _STAY
        return optimum

    def swapping(self, optimum: Parameters) -> Parameters:
        """Halves of opposite bias, between which the transition inputs decide."""
        halved, C = self._halved(optimum, 0.5), len(self.glm)
        lean = self.rng.uniform(1, 4) * np.outer(self.rng.choice([-1, 1], C), self.bias)
        drive = self.rng.normal(0, self.unit.transition_weights[0, 0])
        halved.weights[:2] += [lean, -lean]
        halved.transition_weights[:, :2] += [drive, -drive]
        return halved

    def shaken(self, optimum: Parameters) -> Parameters:
        spread = self.rng.uniform(1, 2)
        for part, unit in zip(optimum[:4], self.unit[:4], strict=True):
            part += self.rng.normal(0, spread * unit)
        return optimum


def fresh(
    like: Parameters,
    data: ChoiceData,
    n: int,
    prior_of: Callable[[Parameters], Prior],
    rng: np.random.Generator,
    first: Parameters | None = None,
) -> Plan:
    """`n` starts in the shapes of `like`, of which `first` may be one, and their retries."""
    samples = _samples(data, like.size, rng)
    fixed = replace(data, U=np.empty((len(data.y), 0)))
    single = blank(fixed, 1, like.weights.shape[1] + 1)
    glm = fit(fixed, [single], prior_of(single), Search(tolerance=SEARCH_TOLERANCE))
    draws = _Draws(like, glm.parameters, samples[0] if samples else data, rng)
    starts = [] if first is None else [extended(first, like)]
    starts += [draws.sticky(*noise) for noise in _NOISE[: n - len(starts)]]
    starts += [draws.independent() for _ in range(n - len(starts))]
    most, enough = _SAMPLED_RETRIES if samples else _RETRIES
    if n < _FULL_SEARCH:
        most, enough = min(most, n * (n - 1)), n
    return Plan(starts, samples, glm, Retries(draws.retry, most, enough) if most else None)


def around(start: Parameters, data: ChoiceData, n: int, rng: np.random.Generator) -> Plan:
    """`start` itself, then `n` − 1 noisy copies."""
    spread = _NEARBY / np.sqrt(mean_squares(data, start).flat())
    copies = (start.unflatten(rng.normal(start.flat(), spread)) for _ in range(n - 1))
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
