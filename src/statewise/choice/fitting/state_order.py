"""The order of a fit's states that brings its parameters nearest to another's."""

import numpy as np

from statewise.choice.inference.parameters import Parameters
from statewise.support.arrays import Floats, Ints


def assignment(costs: Floats) -> Ints:
    """The cheapest way to give each row its own column."""
    nearest = costs.argmin(axis=1)
    if len(set(nearest.tolist())) == len(costs):
        return nearest  # type: ignore[no-any-return]
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(costs)[1]  # type: ignore[no-any-return]


class Aligner:
    """Reorders the states of flat parameters in the shapes of `like`. A search does so at most of
    its steps, so the positions of the weights, and of each order that it meets, are kept.

    Args:
        metric: (parameter,) the weight of each one's squared difference.
    """

    def __init__(self, like: Parameters, metric: Floats) -> None:
        self._positions = at = like.unflatten(np.arange(like.size, dtype=float))
        by_state = [part.reshape(like.n_states, -1) for part in (at.weights, at.timing)]
        self._emitted = np.hstack(by_state).astype(np.intp)
        self._metric = metric[self._emitted]
        self._reordered: dict[bytes, Ints] = {}

    def __call__(self, flat: Floats, reference: Floats) -> Floats:
        """`flat` with its states in the order that makes their weights most like `reference`'s."""
        # Of the squared distances, only this cross term depends on the order.
        likeness = (reference[self._emitted] * self._metric) @ flat[self._emitted].T
        order = assignment(-likeness)
        if (key := order.tobytes()) not in self._reordered:
            self._reordered[key] = self._positions.reordered(order).flat().astype(np.intp)
        return flat[self._reordered[key]]
