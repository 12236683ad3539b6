"""Runs in a peer's own environment: python -m benchmarks.peer_tasks PEER CASE.npz TASKS

TASKS is JSON: each task's name, with a fit's target log-likelihood or else null.

Each peer gets its fastest route, in its default precision, with compilation left out. A fit
returns its final log-likelihood, and the one before each iteration.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.timing import fastest

Tasks = dict[str, Callable[..., Any]]
_compiling: list[tuple[float, float]] = []  # the disjoint spans of time


def note_compilation(event: str, seconds: float, **_: Any) -> None:
    if "/compile/" in event:
        now = time.perf_counter()
        while _compiling and _compiling[-1][0] >= now - seconds:  # a part of this one
            _compiling.pop()
        _compiling.append((now - seconds, now))


def clock() -> float:
    """Stands still while JAX compiles, which nemos does again on each call."""
    return time.perf_counter() - sum(end - start for start, end in _compiling)


def _probabilities(case: Any) -> tuple[Any, Any]:
    odds = np.exp(case["baseline"])
    return jnp.full(len(odds), 1 / len(odds)), jnp.asarray(odds / odds.sum(axis=1, keepdims=True))


def dynamax(case: Any) -> Tasks:
    """It has no ragged sessions. With no bias of its own, padding is a fair coin in any state."""
    from dynamax.hidden_markov_model import CategoricalRegressionHMM, LogisticRegressionHMM

    W, lengths, (initial, matrix) = case["weights"], case["lengths"], _probabilities(case)
    real = np.arange(lengths.max()) < lengths[:, None]
    X, y = np.zeros((*real.shape, W.shape[-1]), np.float32), np.zeros(real.shape, np.int32)
    X[real], y[real] = case["X"], case["y"]
    X, y = jnp.asarray(X), jnp.asarray(y)
    if W.ndim == 2:
        model, n_choices = LogisticRegressionHMM(*W.shape), 2
    else:
        W = np.concatenate([0 * W[:, :1], W], axis=1)
        model, n_choices = CategoricalRegressionHMM(*W.shape), W.shape[1]
    start, properties = model.initialize(
        initial_probs=initial,
        transition_matrix=matrix,
        emission_weights=jnp.asarray(W),
        emission_biases=jnp.zeros(W.shape[:-1]),
    )
    properties.emissions.biases.trainable = False

    def over_sessions(function: Any) -> Any:
        return jax.jit(jax.vmap(function, in_axes=(None, 0, 0)))

    @jax.jit
    def step(parameters: Any, state: Any, y: Any, X: Any) -> Any:
        statistics, values = jax.vmap(partial(model.e_step, parameters))(y, X)
        return model.m_step(parameters, properties, statistics, state), values

    score = over_sessions(model.marginal_log_prob)

    def fit(iterations: int = 50) -> tuple[float, Any]:  # its default
        carried, values = (start, model.initialize_m_step_state(start, properties)), []
        for _ in range(iterations):
            carried, by_session = step(*carried, y, X)
            values.append(by_session)
        values.append(score(carried[0], y, X))
        totals = np.sum(values, axis=1, dtype=float) + (~real).sum() * np.log(n_choices)
        return totals[-1], totals[:-1]

    smooth = over_sessions(lambda *given: model.smoother(*given).smoothed_probs)
    draw = over_sessions(lambda p, key, X: model.sample(p, key, real.shape[1], X))
    keys = jax.random.split(jax.random.PRNGKey(0), len(lengths))
    return {
        "fit": fit,
        "posterior": partial(smooth, start, y, X),
        "viterbi": partial(over_sessions(model.most_likely_states), start, y, X),
        "simulate": partial(draw, start, keys, X),
    }


def glmhmmt(case: Any) -> Tasks:
    from glmhmmt.model import SoftmaxGLMHMM

    W, B, (initial, matrix) = case["weights"], case["baseline"], _probabilities(case)
    K, W, y = len(W), W.reshape(len(W), -1, W.shape[-1]), case["y"].astype(int)
    sessions = np.repeat(np.arange(len(case["lengths"])), case["lengths"])

    def prepared(U: Any) -> tuple[Any, Any, Any, Any]:
        model = SoftmaxGLMHMM(K, W.shape[1] + 1, W.shape[2], U.shape[1])
        leaving = (B - np.diag(B)[:, None])[~np.eye(K, dtype=bool)].reshape(K, K - 1)
        moves = {"transition_bias": leaving, "transition_weights": np.zeros((K, K - 1, U.shape[1]))}
        start, properties = model.initialize(
            initial_probs=initial,
            emission_weights=jnp.asarray(W),
            **(moves if U.size else {"transition_matrix": matrix}),
        )
        return model, start, properties, np.hstack([case["X"], U])

    def fit(model: Any, start: Any, properties: Any, inputs: Any, iterations: int = 50) -> Any:
        given = start, properties, y, inputs, sessions
        end, values = model.fit_em_multisession(*given, num_iters=iterations, verbose=False)
        padded = model._pad_sessions(model._split_by_session(y, inputs, sessions))[:2]
        by_session = np.asarray(model._batched_e_step_jit(end, *padded)[1], float)
        return by_session.sum(), values - model.log_prior(end)

    model, start, _, inputs = fixed = prepared(case["U"][:, :0])
    return {
        "fit": partial(fit, *fixed),
        "pairwise fit": partial(fit, *prepared(case["U"])),
        "posterior": partial(model.smoother_multisession, start, y, inputs, sessions),
    }


def nemos(case: Any) -> Tasks:
    from nemos.glm_hmm import GLMHMM

    W, lengths, chain = case["weights"], case["lengths"], _probabilities(case)
    if W.ndim == 3:
        return {}  # it has two choices only
    X, y = jnp.asarray(case["X"][:, :-1]), jnp.asarray(case["y"], float)
    sessions = {"session_starts": np.cumsum(lengths) - lengths}
    start = jnp.asarray(W[:, :-1].T), jnp.asarray(W[:, -1]), jnp.ones(len(W)), *chain
    make = partial(GLMHMM, len(W), regularizer="UnRegularized", regularizer_strength=None)

    def fit(iterations: int = 1000) -> tuple[float, Any]:  # its default, with a stopping rule
        model = make(maxiter=iterations).fit(X, y, init_params=start, **sessions)
        geometric_means = np.asarray(model.solver_state_.log_likelihood_history, float)
        return model.score(X, y, **sessions), len(y) * np.log(geometric_means)

    given = make()
    given.coef_, given.intercept_, given.scale_, given.initial_prob_, given.transition_prob_ = start
    return {
        "fit": fit,
        "posterior": lambda: given.smooth_proba(X, y, **sessions),
        "viterbi": lambda: given.decode_state(X, y, state_format="index", **sessions),
        "simulate": lambda: given.simulate(jax.random.PRNGKey(0), X, **sessions),
    }


def _time(task: Callable[[], Any], **options: Any) -> tuple[float, Any]:
    return fastest(lambda: jax.block_until_ready(task()), clock=clock, **options)


def _time_fit(fit: Callable[..., Any], target: float) -> dict[str, float]:
    """Also with hindsight: stopped at the first iteration that reaches `target`, if one does."""
    seconds, (value, history) = _time(fit, warm_up=partial(fit, iterations=3))
    result = {"seconds": seconds, "value": float(value), "stopped": seconds}
    if len(reached := np.flatnonzero(np.asarray(history) >= target)):
        shorter = partial(fit, iterations=max(int(reached[0]), 1))
        stopped, (value, _) = _time(shorter, warm_up=lambda: None)
        if value < target - 0.2:
            raise RuntimeError(f"The history promised {target}, but the fit ended at {value}.")
        result["stopped"] = min(seconds, stopped)
    return result


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jax.monitoring.register_event_duration_secs_listener(note_compilation)
    peer, file, wanted = sys.argv[1:]
    tasks, results = globals()[peer](dict(np.load(file))), {}
    for name, target in json.loads(wanted).items():
        if name in tasks and target is None:
            results[name] = {"seconds": _time(tasks[name])[0]}
        elif name in tasks:
            results[name] = _time_fit(tasks[name], target)
    print(json.dumps(results))
