"""Simulated recordings with and without shared states, for `spike_verdicts.py`.

Every neuron responds to a declared cue. Each kind adds its own (bin, neuron) term to the log rate.
"""

import numpy as np
from scipy.signal import lfilter

from statewise import from_counts

NEURONS, BINS, BIN_WIDTH = 30, 9600, 0.05
TRIAL_BINS = 160


def smooth(rng, memory, n=1, noise=None):
    """(bin, n) AR(1) series of unit variance."""
    noise = rng.standard_normal((BINS, n)) if noise is None else noise
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)


def mixed(rng, series, size=0.45):
    """Each neuron's own mixture of the (bin, n) series, with an SD of about `size`."""
    n = series.shape[1]
    return series @ rng.normal(0, size / np.sqrt(n), (n, NEURONS))


def bumps(times):
    """(bin, 1): a response that peaks half a second after each of the `times`, in bins."""
    return np.exp(-(((np.arange(BINS)[:, None] - times - 10) / 6) ** 2) / 2).sum(1, keepdims=True)


def states(rng, n_states, shares=None):
    visits = np.cumsum(rng.random(BINS) < 0.05)
    return rng.normal(0, 0.4, (n_states, NEURONS))[rng.choice(n_states, BINS, p=shares)[visits]]


def oscillation(rng):
    phase = np.cumsum(rng.normal(2 * np.pi / 15, 0.1, BINS))
    return 0.55 * np.sin(phase)[:, None]


def rotation(rng):
    phase = np.cumsum(rng.normal(2 * np.pi / 40, 0.1, BINS))
    return mixed(rng, np.sqrt(2) * np.column_stack([np.sin(phase), np.cos(phase)]))


def skewed_gain(rng):
    """Gamma distributed, and new in every bin."""
    return np.log(rng.gamma(3, 1 / 3, (BINS, 1)))


def heavy_tailed_gain(rng):
    noise = np.clip(rng.standard_t(3, (BINS, 1)), -12, 12) / np.sqrt(3)
    return 0.4 * smooth(rng, 0.7, noise=noise)


def five_latents(rng):
    return mixed(rng, smooth(rng, 0.9, 5))


def trial_gain(rng):
    return rng.normal(0, 0.4, (BINS // TRIAL_BINS, 1)).repeat(TRIAL_BINS, axis=0)


def latents_and_bursts(rng):
    return mixed(rng, smooth(rng, 0.9, 2)) + np.log(rng.gamma(1, 1, (BINS, NEURONS)))


def tuned_latent(rng):
    """Each neuron has a bell-shaped tuning curve for one latent."""
    return 1.2 * np.exp(-((smooth(rng, 0.95) - rng.uniform(-2, 2, NEURONS)) ** 2) / 2) - 0.5


def saturating_gain(rng):
    return 0.65 * np.tanh(smooth(rng, 0.9))


def refractory_neurons(rng):
    """A shared gain; `recording` makes the counts more regular than Poisson."""
    return 0.4 * smooth(rng, 0.85)


def undeclared_event(rng):
    times = np.arange(0, BINS, TRIAL_BINS) + rng.uniform(80, 130, BINS // TRIAL_BINS)
    return bumps(times) * rng.normal(0, 0.6, NEURONS)


def short_trials(rng):
    """Two latents; `recording` cuts trials of a second."""
    return mixed(rng, smooth(rng, 0.9, 2))


def own_switching(rng):
    """Each neuron switches between two rates, independently of the others."""
    visits = np.cumsum(rng.random((BINS, NEURONS)) < 0.05, axis=0)
    return np.take_along_axis(rng.choice([-1.0, 1.0], (BINS, NEURONS)), visits, axis=0)


def duplicate_units(rng):
    """Independent neurons; `recording` gives two pairs of them most of their spikes in common."""
    return np.zeros((BINS, 1))


def states_and_gain(rng):
    return states(rng, 3) + 0.2 * smooth(rng, 0.85)


def states_and_drift(rng):
    return states(rng, 3) + np.linspace(-1, 1, BINS)[:, None] * rng.normal(0, 0.4, NEURONS)


def four_states(rng):
    return states(rng, 4)


def rare_state(rng):
    return states(rng, 2, [0.85, 0.15])


def states_in_short_trials(rng):
    return states(rng, 3)


NO_STATES = [
    *(oscillation, rotation, skewed_gain, heavy_tailed_gain, five_latents, trial_gain),
    *(latents_and_bursts, tuned_latent, saturating_gain, refractory_neurons, undeclared_event),
    *(short_trials, own_switching, duplicate_units),
]
STATES = [states_and_gain, states_and_drift, four_states, rare_state, states_in_short_trials]


def recording(kind, seed):
    """The design of one simulated recording."""
    rng = np.random.default_rng(seed)
    length = 20 if kind in (short_trials, states_in_short_trials) else TRIAL_BINS
    cues = np.arange(0, BINS, TRIAL_BINS) + rng.integers(20, 60, BINS // TRIAL_BINS)
    log_rates = rng.normal(np.log(6), 0.5, NEURONS) + bumps(cues) * rng.normal(0, 0.6, NEURONS)
    means = BIN_WIDTH * np.exp(log_rates + kind(rng))
    if kind is refractory_neurons:  # every second spike of a Poisson train that is twice as fast
        counts = np.diff(rng.poisson(2 * means).cumsum(axis=0) // 2, axis=0, prepend=0)
    else:
        counts = rng.poisson(means)
    if kind is duplicate_units:
        counts[:, 2:4] = rng.binomial(counts[:, :2], 0.7) + rng.binomial(counts[:, 2:4], 0.3)
    events = {"cue": np.bincount(cues, minlength=BINS)}
    # With strong history and none before each trial, the trials' starts would be a shared signal.
    lengths, continuous = [length] * (BINS // length), kind is own_switching
    return from_counts(counts, events, lengths, bin_width=BIN_WIDTH, continuous=continuous)
