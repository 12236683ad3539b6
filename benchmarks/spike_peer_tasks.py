"""Runs in a peer's own environment: python -m benchmarks.spike_peer_tasks TASK CASE.npz

A task offers routes, such as solvers. Each is stopped with hindsight, after about the fewest
iterations that reach the case's `target`, and the fastest is reported. Neither compilation nor
scoring is timed. Given a number of iterations, a route returns the fit, and a function from what
that returns to the log-likelihood and the penalised weights.
"""

import json
import math
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import gammaln

from benchmarks.peer_tasks import clock, note_compilation
from benchmarks.timing import fastest

Prepared = tuple[Callable[[], Any], Callable[[Any], tuple[float, Any]]]
Routes = dict[str, Callable[[int], Prepared]]
SOLVERS = ("LBFGS", "BFGS", "GradientDescent")
PATIENCE = 10.0  # seconds of one fit, after which a route is not tried for longer


def _log_factorials(case: Any) -> float:
    """Which statewise leaves out."""
    return gammaln(case["y"].astype(float) + 1).sum()


def glm(case: Any) -> Routes:
    """With one design, a `PopulationGLM`. With one for each neuron, a `GLM` for each.

    Its solver is compiled once and called directly, which saves the overhead of `fit`.
    """
    from nemos.glm import GLM, PopulationGLM

    Xs, ys, intercepts = list(map(jnp.asarray, case["X"])), case["y"].T, case["intercepts"]
    if len(Xs) == 1:
        ys, intercepts = [case["y"]], intercepts.T
    ys = list(map(jnp.asarray, ys))
    zeros = jnp.zeros((Xs[0].shape[1], *ys[0].shape[1:]))
    strength = 2 * case["penalty"] / len(case["y"])  # its loss is a mean, and its penalty halved

    def score(ends: Any) -> tuple[float, Any]:
        etas = (np.asarray(X @ end.coef + end.intercept, float) for X, end in zip(Xs, ends))  # noqa: B905
        terms = (np.asarray(y) * eta - np.exp(eta) for y, eta in zip(ys, etas, strict=True))
        return sum(map(np.sum, terms)), [end.coef for end in ends]

    def prepare(solver: str, iterations: int) -> Prepared:
        model = (GLM if len(Xs) > 1 else PopulationGLM)(
            regularizer="Ridge",
            regularizer_strength=strength,
            solver_name=solver,
            solver_kwargs={"maxiter": iterations, "tol": 1e-12},
        )
        cast = model._validator.validate_and_cast_params
        starts = [cast((zeros, jnp.asarray(first))) for first in intercepts]
        model._initialize_optimizer_and_state(starts[0], Xs[0], ys[0])
        run = jax.jit(lambda *given: model._optimizer_run(*given)[0])
        return lambda: [run(*given) for given in zip(starts, Xs, ys, strict=True)], score

    return {solver: partial(prepare, solver) for solver in SOLVERS}


def glm_hmm(case: Any) -> Routes:
    """It takes one neuron. A few steps in each M-step beat its default, a full solution."""
    from nemos.glm_hmm import GLMHMM

    X, y, lengths = jnp.asarray(case["X"][0]), jnp.asarray(case["y"][:, 0]), case["lengths"]
    K, sessions = len(case["transitions"]), {"session_starts": np.cumsum(lengths) - lengths}
    start = np.zeros((X.shape[1], K)), case["intercepts"][0], np.ones(K), np.full(K, 1 / K)
    start = tuple(map(jnp.asarray, (*start, case["transitions"])))
    ridge = {"regularizer": "Ridge", "regularizer_strength": 2 * float(case["penalty"])}

    def prepare(steps: int, iterations: int) -> Prepared:
        solver = {"solver_name": "LBFGS", "solver_kwargs": {"maxiter": steps}}
        model = GLMHMM(K, "Poisson", maxiter=iterations, tol=1e-30, **ridge, **solver)
        return (
            lambda: model.fit(X, y, init_params=start, **sessions).coef_,
            lambda weights: (model.score(X, y, **sessions) + _log_factorials(case), weights),
        )

    return {f"{steps} LBFGS steps an M-step": partial(prepare, steps) for steps in (2, 5)}


def poisson_hmm(case: Any) -> Routes:
    from dynamax.hidden_markov_model import PoissonHMM

    N, K = case["intercepts"].shape
    y = jnp.asarray(case["y"].reshape(len(case["lengths"]), -1, N))
    flat = {"emission_prior_concentration": 1 + 1e-6, "emission_prior_rate": 1e-6}
    flat |= {"initial_probs_concentration": 1 + 1e-4, "transition_matrix_concentration": 1 + 1e-4}
    model = PoissonHMM(K, N, **flat)
    start, properties = model.initialize(
        initial_probs=jnp.full(K, 1 / K),
        transition_matrix=jnp.asarray(case["transitions"]),
        emission_rates=jnp.exp(case["intercepts"].T),
    )

    @jax.jit
    def step(parameters: Any, state: Any, y: Any) -> Any:
        statistics, _ = jax.vmap(partial(model.e_step, parameters))(y, None)
        return model.m_step(parameters, properties, statistics, state)

    def score(parameters: Any) -> tuple[float, Any]:
        by_trial = jax.vmap(partial(model.marginal_log_prob, parameters))(y)
        return np.sum(by_trial, dtype=float) + _log_factorials(case), 0

    def fit(iterations: int) -> Any:
        carried = start, model.initialize_m_step_state(start, properties)
        for _ in range(iterations):
            carried = step(*carried, y)
        return carried[0]

    return {"EM": lambda iterations: (partial(fit, iterations), score)}


class Trial(NamedTuple):
    reached: bool
    seconds: float
    log_likelihood: float
    route: str


def _try(case: Any, name: str, route: Callable[[int], Any], iterations: int) -> Trial:
    fit, score = route(iterations)
    seconds, end = fastest(lambda: jax.block_until_ready(fit()), 0.3, clock=clock)
    value, weights = score(end)
    objective = value - case["penalty"] * (np.asarray(weights, float) ** 2).sum()
    print(
        f"  {name}, {iterations}: {seconds:.2f} s, {objective - case['target']:+.1f}",
        file=sys.stderr,
    )
    return Trial(
        bool(objective >= case["target"]), seconds, float(value), f"{name}, {iterations} iterations"
    )


def _with_hindsight(attempt: Callable[[int], Trial], limit: float) -> Trial:
    """Double the iterations until they are enough or take over `limit`; then bisect twice."""
    low, high, before = 4, 8, -math.inf
    while not (best := attempt(high)).reached:
        if best.seconds > limit or best.log_likelihood == before:  # or the peer stopped itself
            return best
        low, high, before = high, 2 * high, best.log_likelihood
    for _ in range(2):
        if (trial := attempt(middle := math.isqrt(low * high))).reached:
            best, high = min(best, trial), middle
        else:
            low = middle
    return best


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jax.monitoring.register_event_duration_secs_listener(note_compilation)
    case, trials = dict(np.load(sys.argv[2])), []
    for name, route in globals()[sys.argv[1]](case).items():
        limit = min([PATIENCE, *(trial.seconds for trial in trials if trial.reached)])
        trials.append(_with_hindsight(partial(_try, case, name, route), limit))
    print(json.dumps(min(trials, key=lambda trial: (not trial.reached, trial.seconds))._asdict()))
