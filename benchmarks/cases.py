"""Simulated choice data of many shapes, and the reference mouse."""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import DATA
from statewise import ChoiceGLMHMM


class Case(NamedTuple):
    X: Any
    y: Any
    U: Any
    lengths: Any
    start: ChoiceGLMHMM  # with fixed transitions


# name: sessions, mean trials a session, states, covariates, inputs, choices
SHAPES = {
    "3 sessions": (3, 500, 3, 4, 2, 2),
    "5,000 sessions": (5_000, 200, 3, 5, 3, 2),
    "1 session of 300,000": (1, 300_000, 2, 3, 1, 2),
    "sessions of 20": (2_500, 20, 2, 4, 2, 2),
    "8 states, 12 inputs": (60, 700, 8, 10, 12, 2),
    "4 choices": (60, 600, 3, 6, 4, 4),
}


def simulated(n_sessions: int, length: int, K: int, D: int, M: int, C: int) -> Case:
    rng = np.random.default_rng([n_sessions, K, D])
    ragged = rng.uniform(0.7, 1.3, n_sessions)
    lengths = np.rint(length * ragged / ragged.mean()).astype(int)
    X, U = (rng.standard_normal((lengths.sum(), n)) for n in (D, M))
    X[:, -1] = 1
    shape = (K, C - 1, D) if C > 2 else (K, D)
    weights, baseline = np.random.default_rng(K).normal(0, 1.5, shape), 4 * np.eye(K)
    truth = ChoiceGLMHMM.from_parameters(
        weights=weights, baseline=baseline, transition_weights=rng.normal(0, 0.5 / M**0.5, (K, M))
    )
    start = ChoiceGLMHMM.from_parameters(weights=rng.normal(weights / 2, 0.5), baseline=baseline)
    return Case(X, truth.simulate(X, U=U, lengths=lengths).choices, U, lengths, start)


def reference_mouse() -> Case | None:
    if DATA is None:
        return None
    mouse = np.load(DATA / "reference/choice/mouse.npz")
    start = ChoiceGLMHMM.from_parameters(weights=mouse["W0"], baseline=mouse["B0"])
    return Case(*(mouse[name] for name in ("X", "y", "U", "lengths")), start)


def all_cases() -> dict[str, Case]:
    mouse = reference_mouse()
    cases = {name: simulated(*shape) for name, shape in SHAPES.items()}
    return cases if mouse is None else {"reference mouse": mouse} | cases


def fit_from_start(case: Case, *, driven: bool = True, **settings: Any) -> ChoiceGLMHMM:
    model, U = ChoiceGLMHMM(case.start.n_states, n_starts=1, **settings), case.U if driven else None
    return model.fit(case.X, case.y, U=U, lengths=case.lengths, start=case.start)
