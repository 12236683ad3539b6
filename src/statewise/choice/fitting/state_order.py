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


def match_states(fitted: Parameters, reference: Parameters, metric: Floats) -> Ints:
    """The order that makes `fitted` most like `reference`. `metric` weighs each parameter."""
    scale = reference.unflatten(np.sqrt(metric))

    def emitted(parameters: Parameters) -> Floats:
        parts = parameters.weights * scale.weights, parameters.timing * scale.timing
        return np.hstack([part.reshape(parameters.n_states, -1) for part in parts])

    return assignment(((emitted(reference)[:, None] - emitted(fitted)) ** 2).sum(axis=2))
