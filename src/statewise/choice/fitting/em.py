"""The paper's algorithm: expectation-maximisation.

The E-step gives the state posteriors γ and the expected moves. The M-step maximises

    Q(θ) = Σ_t Σ_k γ_t[k] log ℓ_t[k] + Σ_t Σ_ij ξ_t[i, j] log A_t[i, j] + Σ γ_0 · log π + log prior

with the quasi-Newton optimiser. log A is linear in B and V but for each row's normaliser, so ξ
enters only through its sums, `made`, and the normalisers are weighted by γ_{t−1}.
"""

import math

import numpy as np

from statewise.choice.fitting.objective import LogPosterior
from statewise.choice.fitting.quasi_newton import Ascent, Curvature, Referee, maximise
from statewise.choice.inference.emissions import ChoiceEmissions
from statewise.choice.inference.likelihood import Evaluation, ScoreSums
from statewise.hmm.scores import add_gradient
from statewise.hmm.simd.lanes import fill, load, load_as, log, total, where_equal
from statewise.hmm.simd.layout import LATER
from statewise.hmm.simd.spaces import EXACT, Space
from statewise.hmm.simd.workspace import Workspace
from statewise.hmm.sweep import prepare, run_forward
from statewise.support.arrays import Array, Floats
from statewise.support.jit import kernel

_MIN_TOLERANCE = 0.01  # nats; EM closes the gap only geometrically
_M_STEP_PASSES = 30


@kernel
def _expected_logs(
    space: Space, position: Array, smoothed: Array, likelihood: Array, row_scale: Array
) -> float:
    """Σ γ_t log ℓ_t + Σ γ_{t−1} log row_scale_t."""
    steps, K, _ = likelihood.shape
    result = nothing = fill(space, 0.0)
    for t in range(steps):
        for k in range(K):
            scale = load_as(space, row_scale, min(t, len(row_scale) - 1) * K + k)
            leaving = load(smoothed, t * K + k) * log(scale)
            result += where_equal(load(position, t), LATER, leaving, nothing)
            result += load(smoothed, (t + 1) * K + k) * log(load_as(space, likelihood, t * K + k))
    return total(result)  # type: ignore[no-any-return]


class _ExpectedObjective:
    """Q, after an E-step at `flat`."""

    def __init__(self, objective: LogPosterior, flat: Floats, workspace: Workspace) -> None:
        self.workspace = workspace
        self.objective, self.metric, self.refresh = objective, objective.metric, 1_000
        parameters, likelihood = objective.parameters(flat), objective.likelihood
        chain, emissions = parameters.chain(), ChoiceEmissions(parameters, for_gradient=False)
        self.made, self.smoothed = np.zeros(parameters.size), []
        for block in likelihood.blocks:
            sweep = run_forward(chain, emissions, block, self.workspace)
            add_gradient(sweep.scores(parameters.size, 256, expected=False), self.made)
            self.smoothed.append(sweep.smoothed().copy())

    def __call__(self, flat: Floats, *, rough: bool, information: bool) -> Evaluation:
        parameters, likelihood = self.objective.parameters(flat), self.objective.likelihood
        chain, emissions = parameters.chain(), ChoiceEmissions(parameters, for_gradient=True)
        linear = np.concatenate([chain.log_initial, chain.baseline.ravel(), chain.weights.ravel()])
        value = float(self.made[: len(linear)] @ linear)
        sums = ScoreSums(parameters.size, likelihood.n_trials, information=False)
        for block, smoothed in zip(likelihood.blocks, self.smoothed, strict=True):
            tried = (prepare(s, chain, emissions, block, self.workspace) for s in EXACT)
            sweep = next(filter(None, tried))
            sweep.assume(smoothed)
            values, log_scale = sweep.likelihoods
            position, row_scale = sweep.factors.position, sweep.factors.row_scale
            value += _expected_logs(sweep.space, position, smoothed, values, row_scale)
            value += 0.0 if log_scale is None else log_scale.sum()
            scores = sweep.scores(parameters.size, sums.stretch, made=False)
            emissions.add_scores(sweep, sums.stretch, scores)
            sums.add(scores)
        return self.objective.with_prior(flat, Evaluation(value, sums.gradient + self.made))


def expectation_maximisation(
    objective: LogPosterior,
    flat: Floats,
    tolerance: float,
    max_passes: int,
    referee: Referee,
) -> Ascent:
    """Iterate until a Newton step would gain under `tolerance`; a pass here is one E-step.

    A small gain an iteration is not a reason to stop: EM can crawl far from the optimum.
    """
    previous, passes, workspace = -math.inf, 0, Workspace()
    while True:
        here, passes = objective(flat, rough=False, information=True), passes + 1
        remaining = here.gradient @ Curvature(objective, here).step(here.gradient) / 2
        converged = remaining < max(tolerance, _MIN_TOLERANCE)
        stop = "converged" if converged else referee(flat, here.value)
        if stop:
            return Ascent(flat, here, passes, stop)
        if passes >= max_passes or not here.value > previous:
            return Ascent(flat, here, passes, "stalled" if passes < max_passes else "pass limit")
        expected = _ExpectedObjective(objective, flat, workspace)
        start = here._replace(value=expected(flat, rough=False, information=False).value)
        flat = maximise(expected, flat, 1e-3 * float(remaining), _M_STEP_PASSES, here=start).flat
        previous = here.value
