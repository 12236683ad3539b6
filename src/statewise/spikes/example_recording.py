"""A simulated recording with known states and kernels, for the demo and for tests."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from statewise.data.recording import Recording
from statewise.hmm.transitions import Chain
from statewise.spikes.design.binning import from_counts
from statewise.spikes.distributions.poisson import Poisson
from statewise.spikes.example_settings import Simulation
from statewise.spikes.simulation import sample_spikes
from statewise.support.arrays import Floats, Ints, first_rows
from statewise.support.parallel import seeded

_BIN = 0.05
_PAUSE = 3.0  # s between trials, in which nothing fires
_DWELL = 2.0  # s: a state's mean duration


class Truth(NamedTuple):
    """For 50 ms bins, the default basis, and the regressors of `{name: cue, by: side}`."""

    weights: Floats  # (neuron, state, regressor), in raw units
    transitions: Floats
    states: Ints  # (bin,)


def simulate_recording(
    settings: Simulation | Mapping[str, Any] | None = None, seed: int = 0
) -> tuple[Recording, Truth]:
    """Trials with the columns `start`, `stop`, `cue` and `side`, and a path to that side."""
    settings, rng = Simulation.parse(settings or {}, "the simulation"), seeded(seed, "recording")
    N, K, n_trials = settings.neurons, settings.states, settings.trials
    n_steps = round(settings.trial_duration / _BIN)
    lengths, starts = np.full(n_trials, n_steps), np.arange(n_trials) * (n_steps * _BIN + _PAUSE)
    side = rng.permutation(np.resize([-1, 1], n_trials))
    cue_step = rng.integers(n_steps // 10, n_steps // 3, n_trials)
    cue = np.zeros(n_trials * n_steps)
    cue[first_rows(lengths) + cue_step] = 1
    impulses = {"cue": cue, "cue × side": cue * np.repeat(side, n_steps)}
    silent = from_counts(sparse.csr_array((len(cue), N)), impulses, lengths, bin_width=_BIN)

    weights = np.zeros((N, K, len(silent.regressors)))
    weights[..., 0] = np.log(settings.rate * _BIN) + rng.normal(0, 0.3, (N, 1))
    weights[..., 0] += rng.normal(0, 0.5, (N, K))
    weights[..., silent.columns(0)] = np.linspace(0.35, -0.2, K)[:, None] * [1, 1, 0.5, 0.2, 0]
    weights[..., silent.columns(0)] += rng.normal(0, 0.2, (N, K, 5))
    weights[..., silent.columns(1)] = rng.normal(0, 0.15, (N, K, 5))
    weights[..., silent.history_columns.start] = np.linspace(-0.6, -0.3, K) / settings.rate
    transitions = np.eye(K) + _BIN / _DWELL / max(K - 1, 1) * (1 - K * np.eye(K))
    chain = Chain(np.zeros(K), np.log(transitions))
    design, states = sample_spikes(silent, np.arange(N), weights, chain, rng, Poisson())

    counts = sparse.coo_array(design.counts)
    bins, units = (np.repeat(index, counts.data.astype(int)) for index in counts.coords)
    times = starts[bins // n_steps] + _BIN * (bins % n_steps + rng.uniform(0.01, 0.99, len(bins)))
    trials = {
        "start": starts,
        "stop": starts + n_steps * _BIN,
        "cue": starts + (cue_step + 0.5) * _BIN,
    }
    progress = (np.arange(n_steps) + 0.5) / n_steps
    wander = rng.normal(0, 0.15 / np.sqrt(n_steps), (2, n_trials, n_steps)).cumsum(axis=2)
    path = {
        "time": starts[:, None] + progress * n_steps * _BIN,
        "x": side[:, None] * np.maximum(progress - 0.5, 0) + wander[0],
        "y": progress + wander[1],
    }
    recording = Recording(
        times,
        units.astype(np.int64),
        design.neurons,
        pd.DataFrame(trials | {"side": side}, pd.RangeIndex(1, n_trials + 1)),
        positions=pd.DataFrame({name: values.ravel() for name, values in path.items()}),
        simulated=True,
        only_in_trials=False,  # the pauses are truly silent
    )
    return recording, Truth(weights, transitions, states)
