"""Runs in a peer's own environment: python -m benchmarks.peer_tasks PEER CASE.npz TASK...

Each peer gets its fastest route, in its default precision, with compilation left out. A fit
returns its log-likelihood.
"""

import json
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.timing import fastest

Tasks = dict[str, Callable[..., Any]]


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
        statistics, _ = jax.vmap(partial(model.e_step, parameters))(y, X)
        return model.m_step(parameters, properties, statistics, state)

    score = over_sessions(model.marginal_log_prob)

    def fit(iterations: int = 50) -> float:  # its default
        carried = start, model.initialize_m_step_state(start, properties)
        for _ in range(iterations):
            carried = step(*carried, y, X)
        return float(
            np.sum(score(carried[0], y, X), dtype=float) + (~real).sum() * np.log(n_choices)
        )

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

    def fit(model: Any, start: Any, properties: Any, inputs: Any, iterations: int = 50) -> float:
        given = start, properties, y, inputs, sessions
        end, _ = model.fit_em_multisession(*given, num_iters=iterations, verbose=False)
        padded = model._pad_sessions(model._split_by_session(y, inputs, sessions))[:2]
        return float(np.sum(model._batched_e_step_jit(end, *padded)[1], dtype=float))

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
    given, model = (
        GLMHMM(len(W), regularizer="UnRegularized", regularizer_strength=None) for _ in "ab"
    )
    given.coef_, given.intercept_, given.scale_, given.initial_prob_, given.transition_prob_ = start
    return {
        # Its number of iterations is compiled in, so it warms up on a whole fit.
        "fit": lambda iterations=None: float(
            model.fit(X, y, init_params=start, **sessions).score(X, y, **sessions)
        ),
        "posterior": lambda: given.smooth_proba(X, y, **sessions),
        "viterbi": lambda: given.decode_state(X, y, state_format="index", **sessions),
        "simulate": lambda: given.simulate(jax.random.PRNGKey(0), X, **sessions),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer, file, *wanted = sys.argv[1:]
    tasks, results = globals()[peer](dict(np.load(file))), {}
    for name in set(wanted) & set(tasks):
        task, fits = tasks[name], "fit" in name
        seconds, result = fastest(
            lambda task=task: jax.block_until_ready(task()),
            warm_up=partial(task, iterations=3) if fits else None,
        )
        results[name] = [seconds, result if fits else None]
    print(json.dumps(results))
