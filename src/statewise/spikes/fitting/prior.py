"""The penalty on the states' weights.

ρ was chosen on one state, so it says how large a weight is on average, and nothing of how it
differs between K states. So the differences have their own λ. For a weight with the mean m over the
states, and the sum of squares S about that mean, the penalty is

    m² / (1/ρ + 1/Kλ)  +  K log(1 + λS / K)

The first term is a shared part with the penalty ρ, plus the mean of K parts with the penalty λ. The
second is λS while S is small, and levels off so that clear differences are hardly shrunk.

Without a λ it is the paper's ρ Σ_k w_k².
"""

import numpy as np

from statewise.spikes.fitting.neuron_glms import NeuronGLMs
from statewise.support.arrays import Floats


class Prior:
    """Calling it on (neuron, state, regressor) weights gives the penalty.

    Attributes:
        ridge: (neuron, 1, regressor): the curvature of the parabola that `centre` describes.
    """

    def __init__(
        self, glms: NeuronGLMs, penalty: Floats, n_states: int, state_penalty: float | None
    ) -> None:
        self.ridge = glms.ridge(penalty)
        self._pooled, self._pull = slice(0), 1.0
        if state_penalty is not None and n_states > 1:  # for all but the intercept and the drift
            self._pooled, self._pull = slice(1, glms.drift_columns.start), state_penalty
        rho = self.ridge[..., self._pooled]
        self._mean_share = rho / (rho + n_states * self._pull)  # of Kλ, in the first term
        self.ridge[..., self._pooled] = self._pull

    def _parts(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The pooled weights' means m, their differences from those, and λS / K."""
        mean = weights[..., self._pooled].mean(axis=1, keepdims=True)
        differences = weights[..., self._pooled] - mean
        return mean, differences, self._pull * (differences**2).mean(axis=1, keepdims=True)

    def __call__(self, weights: Floats) -> float:
        mean, _, spread = self._parts(weights)
        terms = self.ridge * weights**2
        terms[..., self._pooled] = self._pull * self._mean_share * mean**2 + np.log1p(spread)
        return float(terms.sum())

    def centre(self, weights: Floats) -> Floats:
        """The c for which Σ `ridge` (w − c)² has the penalty's slope at `weights`.

        That parabola is the more curved, so a step that gains against it gains against the penalty.
        """
        mean, differences, spread = self._parts(weights)
        centre = np.zeros_like(weights)
        pulled = self._mean_share * mean + differences / (1 + spread)
        centre[..., self._pooled] = weights[..., self._pooled] - pulled
        return centre
