"""Binned spikes and their regressors, held sparse: the design matrices are never formed."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy import sparse

from statewise.support.arrays import Bools, Floats, Ints, first_rows

HISTORY = "history"


class Kernel(NamedTuple):
    """One event's filter, which takes a regressor for each bump of the basis."""

    name: str
    source: str  # the event whose times it follows
    window: str  # "before" or "after"


def ranges(firsts: Ints, lengths: Ints) -> Ints:
    """arange(first, first + length) for each pair, end to end."""
    return np.repeat(firsts - first_rows(lengths), lengths) + np.arange(lengths.sum())


@dataclass(frozen=True, repr=False, eq=False)
class SpikeDesign:
    """What `SpikeGLMHMM` is fitted to. `bin_recording` and `from_counts` build one.

    A neuron's regressors are the intercept, the event kernels, its own history and the scalars.
    They are held in raw units; the model standardises them on its training bins.

    Attributes:
        spikes: (row, neuron) counts. Each trial has a lead-in of one row for each lag of the
            basis, which gives its first bins their history, and then its bins.
        events: (bin, kernel × bump) event regressors.
        scalars: (bin, scalar) values: trial columns, continuous signals and their kernels.
        lengths: (trial,) numbers of bins.
        starts: (trial,) times of the first bins' left edges, in seconds and in order.
        scored: (bin,) which bins count in the likelihood.
        basis: (lag, bump).
        trials: The user's table, indexed by trial number from 1.
        occurrences: The `time`, `trial` number and `amplitude` of each `kernel`'s events.
        notes: What was changed in the user's data, for the report.
        subject, session: Those of the recording, or "".
        unit_table: What the source says of each neuron, by name. `units` has it in their order.
    """

    spikes: Any
    events: Any
    scalars: Floats
    lengths: Ints
    starts: Floats
    scored: Bools
    basis: Floats
    bin_width: float
    neurons: tuple[str, ...]
    kernels: tuple[Kernel, ...]
    scalar_names: tuple[str, ...]
    history: bool
    trials: pd.DataFrame
    occurrences: pd.DataFrame
    positions: pd.DataFrame | None = None
    task_clock: float = 1.0
    notes: tuple[str, ...] = ()
    simulated: bool = False
    subject: str = ""
    session: str = ""
    unit_table: pd.DataFrame | None = None

    @property
    def n_bins(self) -> int:
        return len(self.scored)

    @property
    def units(self) -> pd.DataFrame:
        """A row for each of `neurons`, with whatever columns are known, such as `region`."""
        table = pd.DataFrame() if self.unit_table is None else self.unit_table
        return table.reindex(list(self.neurons))

    @property
    def regressors(self) -> tuple[str, ...]:
        filters = [kernel.name for kernel in self.kernels]
        if self.history:
            filters.append(HISTORY)
        bumps = (f"{name} {j + 1}" for name in filters for j in range(self.basis.shape[1]))
        return ("intercept", *bumps, *self.scalar_names)

    def columns(self, position: int) -> slice:
        """The regressors of `kernels[position]`; one past the last kernel is the history."""
        n_bumps = self.basis.shape[1]
        return slice(1 + position * n_bumps, 1 + (position + 1) * n_bumps)

    @property
    def history_columns(self) -> slice:
        columns = self.columns(len(self.kernels))
        return columns if self.history else slice(columns.start, columns.start)

    @property
    def history_basis(self) -> Floats:
        """(lag, bump), which is empty in a design without history."""
        return self.basis if self.history else np.empty((0, 0))

    @cached_property
    def first_spike_rows(self) -> Ints:
        """(trial,): the row of `spikes` that holds each trial's first bin."""
        return first_rows(self.lengths + len(self.basis)) + len(self.basis)

    @cached_property
    def spike_rows(self) -> Ints:
        """(bin,): each bin's row of `spikes`."""
        return ranges(self.first_spike_rows, self.lengths)

    @cached_property
    def trial_of_bin(self) -> Ints:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def times(self) -> Floats:
        """(bin,): left edges, in seconds."""
        steps = ranges(np.zeros_like(self.lengths), self.lengths)
        return self.starts[self.trial_of_bin] + self.bin_width * steps

    @property
    def counts(self) -> Any:
        """(bin, neuron), sparse."""
        return self.spikes[self.spike_rows]

    def totals(self) -> Floats:
        """(neuron,): the spikes in the scored bins."""
        chosen = np.zeros(self.spikes.shape[0])
        chosen[self.spike_rows] = self.scored
        return np.asarray(chosen @ self.spikes)

    def matrix(self, neuron: int) -> Floats:
        """(bin, regressor): one neuron's design matrix, dense and in raw units.

        A history regressor is Σ_lag basis[lag] · the neuron's count 1 + lag bins earlier.
        """
        counts = self.spikes[:, [neuron]].toarray()[:, 0]
        own = [np.convolve(counts, bump)[self.spike_rows - 1] for bump in self.history_basis.T]
        return np.column_stack([np.ones(self.n_bins), self.events.toarray(), *own, self.scalars])

    def take(self, trials: ArrayLike) -> Self:
        """The trials at the given positions, or where a mask is true, in time order."""
        kept = np.unique(np.arange(len(self.lengths))[np.asarray(trials)])
        lengths, n_lags = self.lengths[kept], len(self.basis)
        bins = ranges(first_rows(self.lengths)[kept], lengths)
        return replace(
            self,
            spikes=self.spikes[ranges(self.first_spike_rows[kept] - n_lags, lengths + n_lags)],
            events=self.events[bins],
            scalars=self.scalars[bins],
            lengths=lengths,
            starts=self.starts[kept],
            scored=self.scored[bins],
            trials=self.trials.iloc[kept],
        )

    def clear_of(self, held_out: Bools) -> Bools:
        """(bin,): the scored bins that are not `held_out` and have no history in one that is."""
        latest = np.maximum.accumulate(np.where(held_out, self.times, -np.inf))
        reach = (len(self.history_basis) + 1 - 1e-4) * self.bin_width
        return self.scored & (self.times - latest >= reach)

    def split(self, held_out: Bools) -> tuple[Self, Self]:
        """The training and test designs for a mask of trials. No test spike reaches the first."""
        training = replace(self, scored=self.clear_of(held_out[self.trial_of_bin]))
        return training.take(~held_out), self.take(held_out)

    def without_regressors(self) -> Self:
        """With the intercept alone."""
        none = {"events": self.events[:, :0], "scalars": self.scalars[:, :0]}
        return replace(self, **none, kernels=(), scalar_names=(), history=False)

    def shuffled(self, rng: np.random.Generator) -> Self:
        """With each trial's scored bins permuted, the same way for all neurons."""
        rows, trial = self.spike_rows[self.scored], self.trial_of_bin[self.scored]
        order = np.arange(self.spikes.shape[0])
        order[rows] = rows[np.lexsort((rng.random(len(rows)), trial))]
        return replace(self, spikes=self.spikes[order].sorted_indices())

    def to_dataset(self) -> xr.Dataset:
        arrays: dict[str, Any] = {
            "scalars": (("bin", "scalar"), self.scalars),
            "lengths": ("trial", self.lengths),
            "starts": ("trial", self.starts, {"units": "s"}),
            "scored": ("bin", self.scored),
            "basis": (("lag", "bump"), self.basis),
        }
        for name, matrix in (("spikes", self.spikes), ("events", self.events)):
            for part in ("data", "indices", "indptr"):
                arrays[f"{name}_{part}"] = f"{name}_{part}_entry", getattr(matrix, part)
        labels = {name: getattr(self, name) for name in _LABELS}
        for name in _TABLES:
            if (table := getattr(self, name)) is not None:
                labels[name] = table.astype(object).where(table.notna(), None).to_dict("split")
        # As JSON, since NetCDF does not allow every name that a user's column may have.
        return xr.Dataset(arrays | {"labels": json.dumps(labels, default=str)})

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        fields = json.loads(dataset["labels"].item())
        fields |= {name: pd.DataFrame(**fields[name]) for name in _TABLES if name in fields}
        fields |= {name: tuple(fields[name]) for name in ("neurons", "scalar_names", "notes")}
        fields["kernels"] = tuple(Kernel(*kernel) for kernel in fields["kernels"])
        for name in ("scalars", "lengths", "starts", "scored", "basis"):
            fields[name] = dataset[name].values
        spikes, events = (
            tuple(dataset[f"{name}_{part}"].values for part in ("data", "indices", "indptr"))
            for name in ("spikes", "events")
        )
        sizes = dataset.sizes
        n_rows = sizes["bin"] + sizes["trial"] * sizes["lag"]
        return cls(
            spikes=sparse.csc_array(spikes, (n_rows, len(fields["neurons"]))),
            events=sparse.csr_array(events, (sizes["bin"], len(fields["kernels"]) * sizes["bump"])),
            **fields,
        )

    def __repr__(self) -> str:
        return (
            f"<SpikeDesign{' (simulated)' if self.simulated else ''}: {len(self.neurons)} neurons, "
            f"{len(self.lengths):,} trials, {self.n_bins:,} bins of {1000 * self.bin_width:g} ms, "
            f"{len(self.regressors)} regressors>"
        )


_TABLES = ("trials", "occurrences", "positions", "unit_table")
_LABELS = (
    *("bin_width", "neurons", "kernels", "scalar_names"),
    *("history", "task_clock", "notes", "simulated", "subject", "session"),
)
