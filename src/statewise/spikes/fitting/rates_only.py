"""States that differ in their rates alone: each multiplies the one-state model's means by a gain.

The log means are computed once, so no iteration visits the regressors.
"""

import numpy as np

from statewise.spikes.fitting.em import Parameters, Run, run_em
from statewise.spikes.fitting.neuron_glms import NeuronGLMs, Scaling
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.fitting.starts import sticky_start
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded

# ρ for a log gain, whose prior is then N(0, 1). It keeps the rate of a state without spikes finite.
_PENALTY = 0.5


class _Gains(NeuronGLMs):
    """GLMs whose only regressor is the intercept, which is the log gain."""

    def ridge(self, penalty: Floats) -> Floats:
        return penalty[:, None, None]


def fit_rates(
    glms: NeuronGLMs, start: Parameters, n_states: int, fitting: Fitting, seed: int
) -> list[Run]:
    """A run of EM for each start. `start` has one state, or else `n_states` to go on from."""
    design, N = glms.design, len(glms.neurons)
    glm = start.weights.mean(axis=1, keepdims=True)
    bare = design.without_regressors()
    unscaled = Scaling(np.zeros((N, 1)), np.ones((N, 1)))
    gains = _Gains(
        bare, glms.neurons, unscaled, glms.n_jobs, glms.distribution, offsets=glms.log_means(glm)
    )
    if len(start.initial) == n_states:
        starts = [start._replace(weights=(start.weights - glm)[..., :1])]
    else:
        rngs = [seeded(seed, "start", n_states, i) for i in range(fitting.n_starts)]
        noises = [rng.normal(0, fitting.start_noise, (N, n_states, 1)) for rng in rngs]
        starts = list(map(sticky_start, noises, rngs))
    runs = []
    for parameters in starts:
        run = run_em(gains, parameters, np.full(N, _PENALTY), fitting)
        weights = np.repeat(glm, n_states, axis=1)
        weights[..., :1] += run.parameters.weights
        runs.append(run._replace(parameters=run.parameters._replace(weights=weights)))
    return runs
