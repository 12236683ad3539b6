"""Drawing paths of the weights, and choices along them."""

from typing import NamedTuple

import numpy as np

from statewise.choice.covariates.design import Design
from statewise.choice.drift.inference import Sessions
from statewise.choice.drift.parameters import DriftParameters
from statewise.choice.simulation import Departures, simulate
from statewise.support.arrays import Floats, Ints
from statewise.support.jit import kernel


class DriftSimulation(NamedTuple):
    """Simulated trials. `design` has the covariates that followed them, in closed loop."""

    choices: Floats  # (trial,), NaN where the real trial had no response
    weights: Floats  # (trial, covariate) for two choices, else (trial, choice − 1, covariate)
    design: Design | None = None


@kernel
def _accumulate(noise: Floats, decay: Floats, steps: Ints) -> None:
    """Turn white `noise` (trial, part, series) into series of unit variance that decay so."""
    for t in range(1, len(noise)):
        for part in range(noise.shape[1]):
            kept = decay[steps[t], part]
            fresh = np.sqrt(1 - kept**2)
            for n in range(noise.shape[2]):
                noise[t, part, n] = kept * noise[t - 1, part, n] + fresh * noise[t, part, n]


def simulate_drift(
    at: DriftParameters, sessions: Sessions, rng: np.random.Generator
) -> DriftSimulation:
    """Draw drift, lapses and choices for these trials: in closed loop, if they have a design."""
    n_trials, n_choices, (n_parts, n_drifting) = (
        len(sessions.data.y),
        len(at.lapses),
        at.spreads.shape,
    )
    n_filters = 1 if n_choices == 2 else n_choices
    series = rng.standard_normal((n_trials, n_parts, n_filters * n_drifting))
    _accumulate(series, at.decays(), sessions.steps(at.across_sessions))
    series = series.reshape(n_trials, n_parts, n_filters, n_drifting)
    own = np.einsum("tpfd,pd->tfd", series, at.own_spreads)
    drift = np.zeros((n_trials, *at.weights.shape))
    drift[:, :, at.columns] = own if n_choices == 2 else own[:, 1:] - own[:, :1]
    lapse = rng.choice(n_choices + 1, n_trials, p=[1 - at.lapses.sum(), *at.lapses]) - 1

    glm = at.without_drift()._replace(transition_weights=np.zeros((1, 1, sessions.data.U.shape[1])))
    drawn = simulate(glm, sessions.design or sessions.data, rng, Departures(drift, lapse))
    weights = at.weights + drift
    return DriftSimulation(
        drawn.choices, weights[:, 0] if n_choices == 2 else weights, drawn.design
    )
