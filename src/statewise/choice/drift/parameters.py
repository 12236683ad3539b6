"""The drifting GLM's parameters, and their unconstrained form for the optimiser."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.inference import parameters as state_parameters
from statewise.choice.inference.parameters import Parameters
from statewise.choice.limits import MAX_CHOICES
from statewise.errors import InputError
from statewise.support.arrays import Floats, Ints, as_finite, as_floats

PARTS = ("fast", "slow", "daily")
TIME_CONSTANTS = ("fast, in trials", "slow, in trials", "slow, in sessions", "daily, in sessions")
USUAL_TIME_CONSTANTS = (20.0, 1_000.0, 10.0, 5.0)


class DriftParameters(NamedTuple):
    weights: Floats  # w: (choice − 1, covariate); the first choice has weights of 0
    lapses: Floats  # λ: (choice,)
    spreads: Floats  # (part, drifting covariate): the drift's standard deviations
    time_constants: Floats  # in the order of `TIME_CONSTANTS`
    # Given, not fitted:
    columns: Ints  # (drifting covariate,) of X
    across_sessions: bool

    def flat(self) -> Floats:
        """The weights, the lapses' log odds against no lapse, and the logs of the rest."""
        positive = self.lapses / (1 - self.lapses.sum()), self.spreads.ravel(), self.time_constants
        logs = np.log(np.clip(np.concatenate(positive), 1e-12, 1e12))
        return np.concatenate([self.weights.ravel(), logs])

    def unflatten(self, flat: Floats) -> "DriftParameters":
        weights, logs = np.split(flat, [self.weights.size])
        odds, spreads, times = np.split(np.exp(logs), [len(self.lapses), -len(TIME_CONSTANTS)])
        return DriftParameters(
            weights.reshape(self.weights.shape),
            odds / (1 + odds.sum()),
            spreads.reshape(self.spreads.shape),
            times,
            self.columns,
            self.across_sessions,
        )

    def as_start_for(self, usual: "DriftParameters") -> "DriftParameters":
        """These values, for the drifting covariates of `usual`, which fills in for any zeros."""
        spreads = self.all_spreads[:, usual.columns]
        return self._replace(
            lapses=self.lapses if self.lapses.all() else usual.lapses,
            spreads=np.where(spreads > 0, spreads, usual.spreads),
            columns=usual.columns,
            across_sessions=usual.across_sessions,
        )

    def without_drift(self) -> Parameters:
        """The mean weights, as a GLM-HMM with one state."""
        return state_parameters.from_arrays(self.weights[None])

    def decays(self) -> Floats:
        """(kind of step, part): the share of its value that a part keeps."""
        fast, slow, slow_overnight, daily = np.exp(-1 / self.time_constants)
        return np.array([[fast, slow, 1.0], [0.0, slow_overnight, daily], [0.0, 0.0, 0.0]])

    @property
    def all_spreads(self) -> Floats:
        """(part, covariate), with 0 for the covariates that do not drift."""
        spreads = np.zeros((len(PARTS), self.weights.shape[1]))
        spreads[:, self.columns] = self.spreads
        return spreads

    @property
    def own_spreads(self) -> Floats:
        """Of one filter's drift. With a filter for each choice, a weight is a difference of two."""
        return self.spreads if len(self.lapses) == 2 else self.spreads / np.sqrt(2)


def from_arrays(
    weights: ArrayLike,
    lapses: ArrayLike | None,
    spreads: ArrayLike | None,
    time_constants: ArrayLike,
    across_sessions: bool,
) -> DriftParameters:
    """Checked copies of parameters in the shapes that users meet: see `DriftingGLM`."""
    dims = ("choice", "covariate") if as_floats(weights, "weights").ndim == 2 else ("covariate",)
    W = np.array(as_finite(weights, "weights", dims), ndmin=2)
    if not W.size or len(W) >= MAX_CHOICES:
        raise InputError(f"weights must be for 2 to {MAX_CHOICES} choices, not of shape {W.shape}.")

    def checked(given: ArrayLike | None, name: str, *shape: int) -> Floats:
        array = np.zeros(shape) if given is None else as_floats(given, name).copy()
        if array.shape != shape or not ((array >= 0) & (array < 1e100)).all():
            raise InputError(f"{name} must have shape {shape}, and be finite and not negative.")
        return array

    rates = checked(lapses, "lapses", len(W) + 1)
    sizes = checked(spreads, "spreads", len(PARTS), W.shape[1])
    times = checked(time_constants, "time_constants", len(TIME_CONSTANTS))
    if rates.sum() >= 1:
        raise InputError(f"lapses must add up to less than 1, not to {rates.sum():g}.")
    if not times.all():
        raise InputError("time_constants must be above 0.")
    columns = np.flatnonzero(sizes.any(axis=0))
    return DriftParameters(W, rates, sizes[:, columns], times, columns, across_sessions)
