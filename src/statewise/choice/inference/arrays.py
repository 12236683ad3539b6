"""The arrays that the choice model is fitted to, checked once."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.limits import MAX_CHOICES, MAX_COVARIATES, MAX_MAGNITUDE
from statewise.errors import InputError
from statewise.support.arrays import (
    Bools,
    Floats,
    Ints,
    as_finite,
    as_floats,
    as_lengths,
    first_rows,
    read_only,
)
from statewise.support.jit import kernel


@dataclass(frozen=True)
class ChoiceData:
    """Concatenated sessions. Arrays are C-contiguous and finite, but for the NaNs named here."""

    X: Floats  # (trial, covariate): what the choice depends on
    y: Floats  # (trial,): 0, 1, …, or NaN for no response
    U: Floats  # (trial, input): what the transition into the trial depends on
    lengths: Ints  # (session,)
    Z: Floats  # (trial, covariate): what the response time depends on; no columns if not modelled
    response_time: Floats | None = None  # (trial,): NaN and values ≤ 0 are left out
    labels: dict[str, list[str]] = field(default_factory=dict)  # of columns, if X, U or Z had any

    @classmethod
    def checked(
        cls,
        X: ArrayLike,
        y: ArrayLike | None,
        U: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        response_time: ArrayLike | None = None,
        Z: ArrayLike | None = None,
    ) -> "ChoiceData":
        given = ("X", X), ("U", U), ("Z", Z)
        labels = {k: list(map(str, v.columns)) for k, v in given if hasattr(v, "columns")}  # type: ignore[union-attr]
        X = _covariates(X, "X", None)
        if X.shape[1] == 0:
            raise InputError("X must have at least one column.")
        n = len(X)
        if y is None:
            raise InputError("y is needed beside the array X.")
        y = _one_a_trial(y, "y", n)
        U = np.empty((n, 0)) if U is None else _covariates(U, "U", n)
        if response_time is not None:
            Z = np.ones((n, 1)) if Z is None else _covariates(Z, "Z", n)
            times = _one_a_trial(response_time, "response_time", n)
        elif Z is None:
            Z, times = np.empty((n, 0)), None
        else:
            raise InputError("Z is given without response_time.")
        data = cls(X, y, U, as_lengths(lengths, n), Z, times, labels)
        if data.highest_choice == MAX_CHOICES:
            trial = int(np.argmax(data.responded & ~np.isin(y, range(MAX_CHOICES))))
            raise InputError(
                f"y must hold 0, 1, … (at most {MAX_CHOICES} choices) or NaN for no response, "
                f"but is {y[trial]:g} at trial {trial}."
            )
        return data

    @cached_property
    def highest_choice(self) -> int:
        return _highest_choice(read_only(self.y))

    @cached_property
    def responded(self) -> Bools:
        return ~np.isnan(self.y)

    @cached_property
    def timed(self) -> Bools:
        """The trials whose response time counts. A time-out is not a response time."""
        times = self.response_time
        if times is None or not self.Z.shape[1]:
            return np.zeros(len(self.y), bool)
        return self.responded & np.isfinite(times) & (times > 0)

    @cached_property
    def answered_X(self) -> Floats:
        """The rows of X that have a response."""
        return self.X if self.responded.all() else self.X.compress(self.responded, axis=0)

    @cached_property
    def mean_squares(self) -> list[Floats]:
        """Of each column of X, U and Z where it counts, or 1 if that is 0."""
        matrices = self.answered_X, self.U, self.Z[self.timed]
        squares = (np.einsum("ij,ij->j", m, m) / max(len(m), 1) for m in matrices)
        return [np.where(values > 1e-200, values, 1.0) for values in squares]

    def choices_made(self) -> Ints:
        """The distinct choices. Fewer than two cannot be fitted, and are refused."""
        made = np.flatnonzero(np.bincount(self.y[self.responded].astype(np.int64)))
        if len(made) < 2:
            held = "a single choice value" if len(made) else "no response"
            raise InputError(f"y holds {held}; a fit needs two or more different choices.")
        return made

    def columns(self) -> dict[str, Floats]:
        """As the kernels read them."""
        columns = {"X": self.X, "inputs": self.U, "choice": self.y[:, None]}
        if self.response_time is not None and self.Z.shape[1]:
            logs = np.log(np.where(self.timed, self.response_time, 1.0))
            columns |= {"Z": self.Z, "time": np.column_stack([self.timed, logs])}
        return columns

    def rows_of(self, sessions: Ints) -> Ints:
        lengths = self.lengths[sessions]
        shift = first_rows(self.lengths)[sessions] - first_rows(lengths)
        return np.repeat(shift, lengths) + np.arange(lengths.sum())

    def subset(self, sessions: Ints) -> "ChoiceData":
        rows = self.rows_of(sessions)
        X, y, U, Z = (array.take(rows, axis=0) for array in (self.X, self.y, self.U, self.Z))
        times = None if self.response_time is None else self.response_time[rows]
        return ChoiceData(X, y, U, self.lengths[sessions], Z, times)

    def session_sums(self, values: Floats | Bools) -> Floats:
        return np.add.reduceat(values, first_rows(self.lengths), dtype=np.float64)


def sampling_step(n_trials: int, wanted: int) -> int:
    """The step that picks about `wanted` trials. It is odd, as a task's sides may alternate."""
    return (n_trials // wanted) | 1


@kernel
def _highest_choice(y: Floats) -> int:
    """`MAX_CHOICES` if a value is neither a choice nor NaN."""
    highest = np.int32(0)
    for t in range(len(y)):
        value = y[t] if y[t] == y[t] else 0.0  # NaN does not equal itself
        valid = (value >= 0) & (value < MAX_CHOICES) & (value == np.floor(value))
        highest = max(highest, np.int32(value if valid else float(MAX_CHOICES)))
    return int(highest)


@kernel
def _all_moderate(values: Floats) -> bool:
    count = 0
    for i in range(len(values)):
        count += abs(values[i]) <= MAX_MAGNITUDE
    return count == len(values)


def _one_a_trial(values: ArrayLike, name: str, n_trials: int) -> Floats:
    array = as_floats(values, name)
    if array.shape != (n_trials,):
        raise InputError(f"{name} must have shape ({n_trials},) to match X, not {array.shape}.")
    return array


def _covariates(values: ArrayLike, name: str, n_trials: int | None) -> Floats:
    array = as_floats(values, name)
    if array.ndim == 2 and array.shape[1] > MAX_COVARIATES:
        raise InputError(f"{name} has {array.shape[1]} columns; the limit is {MAX_COVARIATES}.")
    # One fast pass clears ordinary data. The slower ones find the place of a fault.
    if not (array.ndim == 2 and _all_moderate(read_only(array))):
        as_finite(array, name, ("trial", "column"))
        raise InputError(f"{name} holds values beyond {MAX_MAGNITUDE:g}: rescale it.")
    if n_trials is not None and len(array) != n_trials:
        raise InputError(f"{name} has {len(array)} rows, but X has {n_trials}.")
    return array
