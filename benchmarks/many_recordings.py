"""How often the verdict across recordings says "states", on simulated held-out scores.

Nothing is fitted. A recording is 15 blocks of scores for six models with states and four without.
Each model is a little better or worse in each block, which is what picking the best feeds on.
"""

import numpy as np

from statewise.analyses.spikes.across.overview import gain_bounds
from statewise.analyses.spikes.across.summary import gain_over, mean_over
from statewise.validation.intervals import Samples

HAS_STATES = np.arange(10) < 6
CASES = {  # the states' true mean gain, and its SD between animals and between sessions
    "All models tie": (0.0, 0.0, 0.0),
    "No gain on average": (0.0, 0.5, 0.25),
    "A gain": (1.0, 0.25, 0.25),
}


def shares_supported(n_animals, n_sessions, case, repeats, seed=0):
    """With the interval that the report gives, and with one that ignores the picking."""
    rng, (gain, between, within) = np.random.default_rng(seed), case
    animal = np.repeat(np.arange(n_animals), n_sessions)
    samples, supported = Samples.from_subjects(animal), []
    for _ in range(repeats):
        # With one animal the claim is about that animal, so its own gain is the true one.
        own = rng.normal(gain, between * (n_animals > 1), n_animals)[animal]
        own = rng.normal(own, within)
        bits = rng.normal(size=(len(animal), 15, 10)) + own[:, None, None] * HAS_STATES
        means = bits.mean(axis=1)
        gains = means[:, HAS_STATES].max(axis=1) - means[:, ~HAS_STATES].max(axis=1)
        bounds = np.array([gain_bounds(one, HAS_STATES, 15) for one in bits])
        supported.append([gain_over(gains, bounds, samples)[1], mean_over(gains, samples)[1]])
    return (np.array(supported) > 0).mean(axis=0)


def main():
    for size in ((1, 18), (3, 6), (5, 4), (10, 5)):
        for name, case in CASES.items():
            ours, plain = shares_supported(*size, case, 400)
            print(f"{size[0]} × {size[1]}, {name}: {ours:.1%} ({plain:.1%} ignoring the picking)")
