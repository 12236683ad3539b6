"""Expectation-maximisation of the penalised likelihood, which no iteration lowers."""

from typing import NamedTuple

import numpy as np

from statewise.estimator import CONVERGED
from statewise.hmm.inference import Expectations, Inference
from statewise.hmm.transitions import Chain
from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.spikes.fitting.prior import Prior
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.fitting.shared import refit_dispersions, refit_drift
from statewise.spikes.fitting.solver import TrustRegion, plain_newton
from statewise.support.arrays import Floats, Ints, first_rows

OUT_OF_ITERATIONS, NON_FINITE = "iteration limit", "non-finite weights"
FAILED_STEP = "a step lowered the objective, and was undone"
TRACES = ("log_likelihood", "penalised_log_likelihood", "squared_change", "nonfinite_share")

_FLOOR = 1e-12  # of a probability, so that no state is ruled out for trials not yet seen
_PLAIN_ITERATIONS = 2  # before any extrapolation, since the first steps only undo the start's noise
_WINDOW = 3  # iterations over which the stopping rule averages the gain
# What states share settles sooner than the rest, so it is refitted only in these iterations, in
# every tenth, and before stopping.
_EARLY_REFITS = (1, 3, 6)
_ROUNDING = 2e-7  # nats a spike: more than single precision can get wrong in the objective


class Parameters(NamedTuple):
    weights: Floats  # (neuron, state, regressor), for standardised regressors
    transitions: Floats  # (origin, destination)
    initial: Floats  # (state,)

    @property
    def chain(self) -> Chain:
        with np.errstate(divide="ignore"):
            return Chain(np.log(self.initial), np.log(self.transitions))

    @property
    def probabilities(self) -> Floats:
        """(state + 1, state): the transition matrix above the initial distribution."""
        return np.vstack([self.transitions, self.initial])

    @classmethod
    def from_rows(cls, weights: Floats, rows: Floats) -> "Parameters":
        """With `probabilities` in proportion to `rows`."""
        rows = rows + _FLOOR * rows.sum(axis=1, keepdims=True) + 1e-300
        rows /= rows.sum(axis=1, keepdims=True)
        return cls(weights, rows[:-1], rows[-1])


class Run(NamedTuple):
    parameters: Parameters
    occupancy: Floats  # (state,)
    trace: Floats  # (iteration + 1, TRACES); the first row is the start
    stop_reason: str
    gradient_norm: float
    dispersions: Floats  # (neuron,)


class _Point(NamedTuple):
    parameters: Parameters
    expected: Expectations
    objective: float
    rough: bool  # whether it was scored in single precision


def infer(glms: NeuronGLMs, parameters: Parameters) -> Inference:
    logs = glms.log_likelihoods(parameters.weights)
    return Inference.from_log_likelihoods(parameters.chain, logs, glms.design.lengths)


def chain_counts(expected: Expectations, lengths: Ints) -> Floats:
    """The expected moves and first states, laid out like `Parameters.probabilities`."""
    return np.vstack([expected.moves, expected.smoothed[first_rows(lengths)].sum(axis=0)])


def _extrapolate(now: Parameters, before: Parameters, share: float) -> Parameters:
    """`now`, moved on by `share` of the way from `before`: probabilities move in their logs."""
    weights = now.weights + share * (now.weights - before.weights)
    rows = now.probabilities
    return Parameters.from_rows(weights, rows * (rows / before.probabilities) ** share)


def run_em(
    glms: NeuronGLMs,
    start: Parameters,
    penalty: Floats,
    fitting: Fitting,
    *,
    newton: bool = False,
) -> Run:
    """EM from `start`. `newton` swaps in the unguarded solver, which may fail.

    Two short cuts are kept only while they raise the objective: Nesterov's momentum on EM's
    updates, and rough M-steps. The objective itself is in single precision only while its changes
    are far above rounding, and never at the end.
    """
    design, prior = glms.design, Prior(glms, penalty, len(start.initial), fitting.state_penalty)
    n_spikes, drift = glms.totals.sum(), glms.drift_columns
    shares_drift = len(start.initial) > 1 and glms.form.n_splines > 0
    shares = shares_drift or glms.distribution.fits_dispersion
    solver = TrustRegion(glms, len(start.initial), penalty, hold_drift=shares_drift)
    solver.set_ridge(prior.ridge)

    def e_step(parameters: Parameters, rough: bool = False) -> _Point:
        expected = infer(solver.glms.rough if rough else solver.glms, parameters).expectations()
        objective = expected.log_likelihood - prior(parameters.weights)
        return _Point(parameters, expected, objective, rough)

    point = e_step(start)
    trace = [(point.expected.log_likelihood, point.objective, np.nan, 0.0)]
    # One state begins near its end, where the changes are small.
    rough_scores = not (fitting.full_m_step or newton) and len(start.initial) > 1

    def is_sane(point: _Point) -> bool:
        """Or else single precision might overflow."""
        return bool(point.objective > -1000 * n_spikes)

    def score_exactly() -> None:
        """From the current point on."""
        nonlocal point, rough_scores
        rough_scores = False
        if point.rough:
            point = e_step(point.parameters)
            trace[-1] = point.expected.log_likelihood, point.objective, *trace[-1][2:]

    def candidate(parameters: Parameters) -> _Point:
        """Scored well enough to tell whether it beats the current point."""
        new = e_step(parameters, rough_scores and is_sane(point))
        if new.rough and not abs(new.objective - point.objective) > _ROUNDING * n_spikes:
            score_exactly()
            return e_step(parameters)
        return new

    def m_step(point: _Point, rough: bool) -> Parameters:
        posterior, weights = point.expected.smoothed, point.parameters.weights
        if newton:
            weights = plain_newton(solver.glms, posterior, weights, prior)
        else:
            solver.centre = prior.centre(weights)
            solver.begin(posterior, weights, rough=rough and is_sane(point))
            weights = solver.minimise(1e-6, one_step=not fitting.full_m_step)
        return Parameters.from_rows(weights, chain_counts(point.expected, design.lengths))

    def refit_shared(point: _Point, rough: bool) -> _Point | None:
        """None if it is `rough` and does not gain."""
        exact = solver.glms
        given = exact.rough if rough else exact
        posterior, weights = given.weigh(point.expected.smoothed), point.parameters.weights
        if shares_drift:
            hessians = None if newton else solver.hessians
            weights = refit_drift(given, posterior, weights, prior.ridge, hessians)
        dispersions = refit_dispersions(given, posterior, weights, 1).dispersions
        solver.glms = exact.with_dispersions(dispersions)
        refitted = e_step(point.parameters._replace(weights=weights), point.rough)
        if rough and not refitted.objective >= point.objective:
            solver.glms = exact
            return None
        return refitted

    def has_settled(point: _Point) -> bool:
        """Whether EM would stop, were `point` its next."""
        gain = point.objective - trace[-_WINDOW][1] if len(trace) >= _WINDOW else np.inf
        return bool(abs(gain) < _WINDOW * fitting.tolerance * n_spikes)

    update, reason = start, OUT_OF_ITERATIONS
    streak, rough = -_PLAIN_ITERATIONS, not fitting.full_m_step
    while len(trace) <= fitting.max_iterations:
        previous, update, new = update, m_step(point, rough), None
        if share := float(np.mean(~np.isfinite(update.weights))):
            trace.append((np.nan, np.nan, np.nan, share))
            occupancy = np.full(len(start.initial), np.nan)
            return Run(
                update, occupancy, np.array(trace), NON_FINITE, np.nan, solver.glms.dispersions
            )
        if len(trace) == len(start.initial) == 1 and np.array_equal(update.weights, start.weights):
            reason = CONVERGED  # a plain GLM that began at its optimum
            break
        streak += 1
        if fitting.accelerate and streak > 0:
            new = candidate(_extrapolate(update, previous, min(0.9, streak / (streak + 2))))
            if not new.objective > point.objective:
                new, streak = None, 0
        if new is None:
            new = candidate(update)
        if not newton and not new.objective > point.objective:
            if not rough:
                only_rounding = point.objective - new.objective < 1e-9 * abs(point.objective)
                reason = CONVERGED if only_rounding else FAILED_STEP
                break
            rough = False
            score_exactly()
            continue
        due = len(trace) in _EARLY_REFITS or len(trace) % 10 == 0 or has_settled(new)
        if shares and due and is_sane(new):
            new = refit_shared(new, rough and not newton) or refit_shared(new, rough=False) or new
            if shares_drift:  # so that momentum does not repeat the drift's step
                update.weights[..., drift] = new.parameters.weights[..., drift]
        settled = has_settled(new)
        pairs = zip(point.parameters[:2], new.parameters[:2], strict=True)
        point, change = new, sum(((a - b) ** 2).sum() for a, b in pairs)
        trace.append((new.expected.log_likelihood, new.objective, change, 0.0))
        if settled:
            reason = CONVERGED
            break

    score_exactly()
    solver.stale[:], solver.centre = False, prior.centre(point.parameters.weights)
    solver.begin(point.expected.smoothed, point.parameters.weights)
    occupancy = design.scored @ point.expected.smoothed / design.scored.sum()
    norm = float(np.linalg.norm(solver.gradient))
    return Run(point.parameters, occupancy, np.array(trace), reason, norm, solver.glms.dispersions)
