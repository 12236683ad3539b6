"""The one fitting function: many starts, made cheap without losing the best optimum.

- Starts get further tries until the best optimum has been found several times over.
- A start stops as soon as it comes within a few nats of an optimum that an earlier one found.
- On large data the starts run on a sample of the sessions, and only the distinct optima go on to
  all of them.
- On all the data, a climb is dropped once its steps are far too small to catch the leader.

Starts run in waves of fixed sizes and see only earlier waves, so threads change no result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from statewise.choice.fitting.em import expectation_maximisation
from statewise.choice.fitting.objective import LogPosterior
from statewise.choice.fitting.quasi_newton import Ascent, maximise
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Constraint, Parameters, Prior
from statewise.support.arrays import Floats
from statewise.support.parallel import single_threaded_blas, thread_map

Method = Literal["quasi-newton", "em"]

SEARCH_TOLERANCE = 0.02  # nats: enough to rank optima
_FINE_TOLERANCE = 0.003  # nats: crosses the plateaus that hide some optima of small data
_BASIN = 3.0  # nats: points this close to an optimum are as good as there
_TIE = 0.1  # nats: optima this close are as good as each other
_WAVE = 8  # climbs that run side by side
_PATIENCE = 5.0  # a climb is dropped when it trails by this many times its recent gain and _BASIN
_RECENT = 4  # steps


class Start(NamedTuple):
    """What became of one start: of its best try, if it had several.

    Attributes:
        log_likelihood: Of all the data, at the optimum that the start led to.
        log_posterior: The same with the prior, by which optima are ranked.
        gradient_norm: Of the log posterior, there.
        stop: "converged"; "joined" an optimum that another start had found; "outpaced", as it
            was far behind the best and slow; "stalled"; or "pass limit".
        passes: The passes over the data, or a sample of it, that all its tries cost.
        optimum: The rank of its optimum among the distinct ones; 0 is the best.
    """

    log_likelihood: float
    log_posterior: float
    gradient_norm: float
    stop: str
    passes: int
    optimum: int


class Fit(NamedTuple):
    parameters: Parameters
    starts: list[Start]
    best: Start


@dataclass(frozen=True)
class Search:
    """How to climb: see `ChoiceGLMHMM`."""

    method: Method = "quasi-newton"
    tolerance: float = 1e-4
    max_passes: int = 5_000
    n_jobs: int = 1
    ranking_tolerance: float = SEARCH_TOLERANCE  # for all climbs but the best one's last


class Retries(NamedTuple):
    """Further tries, which the starts take in turn. Each start keeps the best of its tries.

    Attributes:
        draw: Given the optima so far, best first: a point to climb from, and the rank of the
            optimum that it was made from, if any.
        most: The most tries, for all starts together.
        enough: They end once the best optimum has been found this many times.
    """

    draw: Callable[[Sequence[Parameters]], tuple[Parameters, int | None]]
    most: int
    enough: int


@dataclass(eq=False)
class _Path:
    """One start on its way up."""

    ascent: Ascent
    passes: int = 0
    leader: "_Path | None" = None  # the path whose optimum it joined
    source: "_Path | None" = None  # the path whose optimum it was made from

    @property
    def value(self) -> float:
        return self.ascent.at_end.value

    def root(self) -> "_Path":
        return self if self.leader is None else self.leader.root()

    def fell_back(self) -> bool:
        """To the optimum that it was made from, which is no sign that this one is easy to find."""
        return self.source is not None and self.source.root() is self.root()


def _optimum_at(
    objective: LogPosterior, known: list[_Path], flat: Floats, value: float
) -> _Path | None:
    """The known optimum, if any, whose summit the point `flat` with this `value` lies on."""
    for path in known:
        summit, (height, _, information) = path.ascent[:2]
        if -_TIE < height - value < _BASIN and information is not None:
            offset = (objective.aligner(flat, summit) if objective.aligner else flat) - summit
            if offset @ information @ offset / 2 < 2 * _BASIN:
                return path
    return None


def _climb(
    objective: LogPosterior,
    search: Search,
    tolerance: float,
    known: list[_Path],
    racing: bool,
    path: _Path,
) -> None:
    lead = max((other.value for other in known), default=-math.inf) if racing else -math.inf
    values: list[float] = []

    def reason_to_stop(flat: Floats, value: float) -> str | None:
        values.append(value)
        if _optimum_at(objective, known, flat, value) is not None:
            return "joined"
        gain = value - values[-1 - _RECENT] if len(values) > _RECENT else math.inf
        return "outpaced" if lead - value > _PATIENCE * (gain + _BASIN) else None

    optimise = maximise if search.method == "quasi-newton" else expectation_maximisation
    path.ascent = optimise(
        objective, path.ascent.flat, tolerance, search.max_passes, reason_to_stop
    )
    path.passes += path.ascent.passes


def _climb_wave(
    objective: LogPosterior, wave: list[_Path], search: Search, known: list[_Path], racing: bool
) -> None:
    """Climb each path, and add those that found a new optimum to `known`, best first."""
    climb = partial(_climb, objective, search, search.ranking_tolerance, known, racing)
    thread_map(climb, wave, search.n_jobs)
    for path in wave:
        path.leader = _optimum_at(objective, known, path.ascent.flat, path.value)
        if path.leader is None:
            known.append(path)
    known.sort(key=lambda path: -path.value)


def _distinct_optima(
    objective: LogPosterior, paths: list[_Path], search: Search, racing: bool
) -> list[_Path]:
    """Climb each path. Returns those that found a new optimum, best first."""
    known: list[_Path] = []
    first = 0
    while wave := paths[first : first + min(first + 1, _WAVE)]:
        _climb_wave(objective, wave, search, known, racing)
        first += len(wave)
    return known


def _retry(
    objective: LogPosterior,
    paths: list[_Path],
    known: list[_Path],
    search: Search,
    plan: Retries,
    racing: bool,
) -> list[_Path]:
    """Returns the further tries, and adds their optima to `known`."""
    tries: list[_Path] = []

    def finds() -> int:
        ends = (path.root() for path in paths + tries if not path.fell_back())
        return sum(end.value > known[0].value - _TIE for end in ends)

    while len(tries) < plan.most and finds() < plan.enough:
        optima = [objective.parameters(path.ascent.flat) for path in known]
        draws = (plan.draw(optima) for _ in range(min(_WAVE, plan.most - len(tries))))
        wave = [
            _Path(Ascent.at(objective.flatten(start)), source=None if rank is None else known[rank])
            for start, rank in draws
        ]
        _climb_wave(objective, wave, search, known, racing)
        tries += wave
    return tries


def fit(
    data: ChoiceData,
    starts: Sequence[Parameters],
    prior: Prior,
    search: Search,
    samples: Sequence[ChoiceData] = (),
    constraint: Constraint | None = None,
    retries: Retries | None = None,
) -> Fit:
    """The best MAP estimate that `starts` lead to, by way of ever larger `samples` of `data`."""
    if retries is not None and not samples:
        search = replace(search, ranking_tolerance=_FINE_TOLERANCE)
    with single_threaded_blas():
        first, *later = (LogPosterior(d, starts[0], prior, constraint) for d in (*samples, data))
        objective, tries = later[-1] if later else first, []
        optima = paths = [_Path(Ascent.at(objective.flatten(start))) for start in starts]
        if later or len(paths) > 1:
            optima = _distinct_optima(first, paths, search, racing=not later)
        if retries is not None:
            tries = _retry(first, paths, optima, search, retries, racing=not later)
        for larger in later:
            if len(optima) > 1 or larger is not objective:
                optima = _distinct_optima(larger, optima, search, racing=larger is objective)
        _climb(objective, search, search.tolerance, [], False, optima[0])

    def outcome(path: _Path) -> Start:
        root = path.root()
        flat, (value, gradient, _) = root.ascent[:2]
        stop = path.ascent.stop if path is root else "joined"
        likelihood, norm = value - prior.log_density(flat)[0], float(np.linalg.norm(gradient))
        return Start(likelihood, value, norm, stop, path.passes, optima.index(root))

    def best_try(number: int) -> Start:
        own = (paths + tries)[number :: len(paths)]
        finds = (outcome(path) for path in own if not path.fell_back())
        best = min(finds, key=lambda start: (start.optimum, start.stop == "joined"))
        return best._replace(passes=sum(path.passes for path in own))

    best = objective.parameters(optima[0].ascent.flat)
    return Fit(best, [best_try(number) for number in range(len(paths))], outcome(optima[0]))
