"""Choosing the number of states from held-out scores."""

from statewise.support.arrays import Array, Floats
from statewise.validation.intervals import mean_interval


def fewest_states(n_states: Array, heldout: Floats, sizes: Array) -> int:
    """The fewest states over which the best model's gain has a 95% interval that reaches 0.

    The highest score alone would often add a state to noise. The gains are paired.

    Args:
        n_states: (model,).
        heldout: (sample, model) log-likelihoods of held-out data, in independent samples.
        sizes: (sample,) how many trials or spikes each sample has.
    """
    best = heldout[:, [heldout.sum(axis=0).argmax()]]
    _, low, _ = mean_interval(best - heldout, sizes[:, None])
    return int(n_states[~(low > 0)].min())
