"""The choice model's parameters, their Gaussian prior, and their flat form for the optimiser."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from statewise.errors import InputError
from statewise.hmm.transitions import Chain
from statewise.support.arrays import Floats, Ints, as_finite, as_floats

# The log response time's spread is MIN_SPREAD + exp(s), so that no state can collapse onto
# times that a coarse clock made equal.
MIN_SPREAD = 0.01


class Parameters(NamedTuple):
    """Every parameter is unconstrained. The order of the fields is that of the flat vector."""

    initial_logits: Floats  # (state,)
    baseline: Floats  # B: (origin, destination)
    transition_weights: Floats  # V: (origin or 1, destination, input)
    weights: Floats  # W: (state, choice − 1, covariate); the first choice has weights of 0
    timing: Floats  # (state, 1, covariate + 1): log response time's weights, then s

    @property
    def n_states(self) -> int:
        return len(self.baseline)

    @property
    def size(self) -> int:
        return sum([part.size for part in self])

    def widths(self) -> dict[str, int]:
        """The numbers of columns that these parameters multiply."""
        _, _, V, W, timing = self
        return {"X": W.shape[2], "U": V.shape[2], "Z": max(timing.shape[2] - 1, 0)}

    def chain(self) -> Chain:
        return Chain(self.initial_logits, self.baseline, self.transition_weights)

    def flat(self) -> Floats:
        return np.concatenate([part.ravel() for part in self])

    def unflatten(self, flat: Floats) -> "Parameters":
        """Views of `flat` in these shapes."""
        parts, first = [], 0
        for part in self:
            parts.append(flat[first : first + part.size].reshape(part.shape))
            first += part.size
        return Parameters(*parts)

    def filled(self, value: float) -> "Parameters":
        return self.unflatten(np.full(self.size, float(value)))

    def reordered(self, order: Ints) -> "Parameters":
        """The same model, whose state k is this one's state order[k]."""
        moves = self.transition_weights[:, order]
        return Parameters(
            self.initial_logits[order],
            self.baseline[np.ix_(order, order)],
            moves[order] if len(moves) > 1 else moves,
            self.weights[order],
            self.timing[order],
        )

    def centred(self) -> "Parameters":
        """The same model with each set of logits centred: the contrasts that data identify."""
        return self._replace(
            initial_logits=self.initial_logits - self.initial_logits.mean(),
            baseline=self.baseline - self.baseline.mean(axis=1, keepdims=True),
            transition_weights=self.transition_weights
            - self.transition_weights.mean(axis=1, keepdims=True),
        )


def from_arrays(
    weights: ArrayLike,
    baseline: ArrayLike | None = None,
    transition_weights: ArrayLike | None = None,
    initial: ArrayLike | None = None,
    response_time_weights: ArrayLike | None = None,
    response_time_spread: ArrayLike | None = None,
) -> Parameters:
    """Checked copies of parameters in the shapes that users meet: see `ChoiceGLMHMM`."""
    several = as_floats(weights, "weights").ndim == 3
    axes = ("state", "choice", "covariate") if several else ("state", "covariate")
    W = as_finite(weights, "weights", axes)
    if not W.size:
        raise InputError(f"weights must not be empty, but have shape {W.shape}.")
    K = len(W)

    def by_state(given: ArrayLike | None, name: str, default: Floats, *dims: str) -> Floats:
        array = default if given is None else as_finite(given, name, dims)
        if any(size != K for size, dim in zip(array.shape, dims, strict=True) if dim == "state"):
            raise InputError(f"{name} has shape {array.shape}, but weights have {K} states.")
        return array.copy()

    pairwise = transition_weights is not None and np.ndim(transition_weights) == 3
    origins = ["state", "state"] if pairwise else ["state"]
    V = by_state(transition_weights, "transition_weights", np.zeros((K, 0)), *origins, "input")
    pi = by_state(initial, "initial", np.full(K, 1 / K), "state")
    if (pi < 0).any() or abs(pi.sum() - 1) > 1e-6:
        raise InputError(f"initial must be probabilities that add up to 1, not {pi}.")
    timing = by_state(
        response_time_weights, "response_time_weights", np.zeros((K, 0)), "state", "covariate"
    )
    if timing.size or response_time_spread is not None:
        spread = by_state(response_time_spread, "response_time_spread", np.zeros(K), "state")
        if not timing.size or (spread <= MIN_SPREAD).any():
            raise InputError(
                f"Give response_time_weights with a response_time_spread above {MIN_SPREAD}."
            )
        timing = np.column_stack([timing, np.log(spread - MIN_SPREAD)])
    if baseline is not None:  # the log of a probability of 0
        baseline = np.where((B := as_floats(baseline, "baseline")) == -np.inf, -1e300, B)
    with np.errstate(divide="ignore"):
        return Parameters(
            np.log(pi),
            by_state(baseline, "baseline", np.zeros((K, K)), "state", "state"),
            V if pairwise else V[None],
            (W if several else W[:, None]).copy(),
            timing[:, None],
        )


class Prior(NamedTuple):
    """Independent Gaussians on the flat parameters."""

    mean: Floats
    sd: Floats

    def log_density(self, flat: Floats) -> tuple[float, Floats]:
        """Up to a constant, with its gradient."""
        z = (flat - self.mean) / self.sd
        return -0.5 * float(z @ z), -z / self.sd


class Constraint(NamedTuple):
    """Restricts the flat parameters to offset + basis @ free."""

    offset: Floats  # (parameter,)
    basis: Floats  # (parameter, free)
