"""The one fitting function: many starts, made cheap without losing the best optimum.

- A start stops as soon as it comes within a few nats of an optimum that an earlier one found.
- On large data the starts run on a random sample of sessions. Only the distinct optima go on to
  a larger sample, and only those that could still win go on to all the data.

Starts run in waves of fixed sizes and see only earlier waves, so threads change no result.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from statewise.arrays import Floats
from statewise.choice.data import ChoiceData
from statewise.choice.em import expectation_maximisation
from statewise.choice.objective import LogPosterior
from statewise.choice.parameters import Constraint, Parameters, Prior
from statewise.choice.quasi_newton import Ascent, maximise
from statewise.choice.states import match_states
from statewise.parallel import single_threaded_blas, thread_map

Method = Literal["quasi-newton", "em"]

_BASIN = 3.0  # nats: points this close to an optimum are as good as there
_SEARCH_TOLERANCE = 0.02  # nats: enough to rank optima
_FIRST_SAMPLE = 50_000  # trials
_GROWTH = 4  # from one sample to the next
_PIECE = 2_000  # trials: a longer session is sampled in pieces
_LEAD = 4.0  # an optimum is dropped when it trails the best by this many standard errors


class Start(NamedTuple):
    """What became of one start.

    Attributes:
        log_likelihood: Of all the data, at the optimum that the start led to.
        log_posterior: The same with the prior, by which optima are ranked.
        gradient_norm: Of the log posterior, there.
        stop: "converged"; "joined" an optimum that another start had found; "screened out", as
            its optimum on a sample of sessions was clearly worse; "stalled"; or "pass limit".
        passes: The passes over the data, or a sample of it, that it cost.
        optimum: The rank of its optimum among the distinct ones; 0 is the best.
    """

    log_likelihood: float
    log_posterior: float
    gradient_norm: float
    stop: str
    passes: int
    optimum: int


class Fit(NamedTuple):
    optima: list[Parameters]  # the distinct optima, best first
    starts: list[Start]
    best: Start


@dataclass(frozen=True)
class Search:
    """How to climb: see `ChoiceGLMHMM`."""

    method: Method = "quasi-newton"
    tolerance: float = 1e-4
    max_passes: int = 5_000
    n_jobs: int = 1


@dataclass(eq=False)
class _Path:
    """One start on its way up."""

    flat: Floats
    passes: int = 0
    stop: str = ""
    ascent: Ascent | None = None
    leader: "_Path | None" = None  # the path whose optimum it joined

    @property
    def value(self) -> float:
        return -math.inf if self.ascent is None else self.ascent.at_end.value

    def root(self) -> "_Path":
        return self if self.leader is None else self.leader.root()

    def follow(self, ascent: Ascent) -> None:
        self.flat, self.ascent, self.stop = ascent.flat, ascent, ascent.stop
        self.passes += ascent.passes


def _optimum_at(
    objective: LogPosterior, known: list[_Path], flat: Floats, value: float
) -> _Path | None:
    """The known optimum, if any, whose summit the point `flat` with this `value` lies on."""
    for path in known:
        if path.ascent is not None and -0.1 < path.value - value < _BASIN:
            aligned = flat
            if objective.constraint is None and not objective.prior.mean.any():
                here = objective.parameters(flat)
                order = match_states(here, objective.parameters(path.flat), objective.metric)
                aligned = here.reordered(order).flat()
            offset = aligned - path.flat
            if offset @ path.ascent.at_end.information @ offset / 2 < 2 * _BASIN:
                return path
    return None


def _climb(
    objective: LogPosterior, path: _Path, known: list[_Path], search: Search, tolerance: float
) -> None:
    def joined(flat: Floats, value: float) -> bool:
        return _optimum_at(objective, known, flat, value) is not None

    optimise = maximise if search.method == "quasi-newton" else expectation_maximisation
    path.follow(optimise(objective, path.flat, tolerance, search.max_passes, joined))


def _distinct_optima(
    objective: LogPosterior, paths: list[_Path], search: Search, tolerance: float
) -> list[_Path]:
    """Climb each path. Returns those that found a new optimum, best first."""
    known: list[_Path] = []
    first = 0
    while wave := paths[first : first + min(first + 1, 8)]:
        thread_map(
            lambda path: _climb(objective, path, known, search, tolerance), wave, search.n_jobs
        )
        for path in wave:
            path.leader = _optimum_at(objective, known, path.flat, path.value)
            if path.leader is None:
                known.append(path)
            else:
                path.stop = "joined"
        first += len(wave)
    return sorted(known, key=lambda path: -path.value)


def _samples(data: ChoiceData, n_parameters: int, rng: np.random.Generator) -> list[ChoiceData]:
    """Nested random samples of the sessions, each much smaller than the next and than `data`."""
    size, samples = max(_FIRST_SAMPLE, 600 * n_parameters), []
    if 2.5 * size < len(data.y):
        counts = -(-data.lengths // _PIECE)
        pieces = np.full(counts.sum(), _PIECE)
        pieces[np.cumsum(counts) - 1] = data.lengths - _PIECE * (counts - 1)
        cut, order = replace(data, lengths=pieces), rng.permutation(len(pieces))
        while 2.5 * size < len(data.y):
            samples.append(cut.subset(np.sort(order[np.cumsum(pieces[order]) <= size])))
            size *= _GROWTH
    return samples


def _contenders(objective: LogPosterior, paths: list[_Path]) -> list[_Path]:
    """The paths that the best does not clearly beat, by a paired test over the sessions."""
    likelihood = objective.likelihood
    scores = [likelihood.by_session(objective.parameters(path.flat)) for path in paths]
    gaps = scores[0] - np.array(scores)
    margins = _LEAD * gaps.std(axis=1) * math.sqrt(gaps.shape[1]) + _BASIN
    return [path for path, close in zip(paths, gaps.sum(axis=1) <= margins, strict=True) if close]


def fit(
    data: ChoiceData,
    starts: list[Parameters],
    prior: Prior,
    search: Search,
    rng: np.random.Generator | None = None,
    constraint: Constraint | None = None,
) -> Fit:
    """The MAP estimate from each of `starts`. `rng` draws the samples; None uses all data at once."""
    with single_threaded_blas():
        objective = LogPosterior(data, starts[0], prior, constraint)
        alive = paths = [_Path(objective.flatten(start)) for start in starts]
        for sample in [] if rng is None else _samples(data, starts[0].size, rng):
            on_sample = LogPosterior(sample, starts[0], prior, constraint)
            alive = _distinct_optima(on_sample, alive, search, _SEARCH_TOLERANCE)
            alive = _contenders(on_sample, alive) if len(alive) > 1 else alive
        if len(alive) > 1:
            alive = _distinct_optima(objective, alive, search, _SEARCH_TOLERANCE)

        optima = [path for path in paths if path.leader is None]
        for path in optima:
            if path not in alive:
                at_end = objective(path.flat, rough=True, information=False)
                path.follow(Ascent(path.flat, at_end, 1, "screened out"))
        # Whichever leads on all the data is polished, even one that a sample had ranked low.
        best = alive[0]
        _climb(objective, best, [], search, search.tolerance)
        optima.sort(key=lambda path: (-path.value, path is not best))
        if optima[0] is not best:
            best = optima[0]
            _climb(objective, best, [], search, search.tolerance)

    def outcome(path: _Path) -> Start:
        root = path.root()
        assert root.ascent is not None
        likelihood = root.value - prior.log_density(root.flat)[0]
        norm = float(np.linalg.norm(root.ascent.at_end.gradient))
        return Start(likelihood, root.value, norm, path.stop, path.passes, optima.index(root))

    found = [objective.parameters(path.flat) for path in optima]
    return Fit(found, [outcome(path) for path in paths], outcome(best))
