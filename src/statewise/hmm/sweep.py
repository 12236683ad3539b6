"""A block's sweep, in the first space that can hold it."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewise.hmm import recursion
from statewise.hmm.scores import chain_scores
from statewise.hmm.simd.lanes import fill, from_log, load, load_as, maximum, store, where_equal
from statewise.hmm.simd.layout import Block, unpack
from statewise.hmm.simd.spaces import EXACT, Space
from statewise.hmm.simd.workspace import Workspace
from statewise.hmm.transitions import Chain, Factors, factorise
from statewise.support.arrays import Array, Floats, Ints
from statewise.support.jit import kernel


class Likelihoods(NamedTuple):
    """p(step t | state k) = values[t, k] · exp(log_scale[t]), with `values` at most 1."""

    values: Array  # (step, state, lane), probabilities in the space
    log_scale: Array | None = None  # (step, 1, lane)


# An emission family gives a block's likelihoods, or None if the space cannot hold them.
Emissions = Callable[[Space, Block, Workspace], Likelihoods | None]


@kernel
def _scale(space: Space, logs: Array, times: bool, values: Array, log_scale: Array) -> None:
    steps, K, _ = values.shape
    for t in range(steps):
        top = load(logs, t * K)
        for k in range(1, K):
            top = maximum(top, load(logs, t * K + k))
        store(log_scale, t, top)
        for row in range(t * K, (t + 1) * K):
            gap = where_equal(top, -np.inf, fill(space, 0.0), load(logs, row) - top)
            factor = from_log(space, gap)
            store(values, row, factor * load_as(space, values, row) if times else factor)


def from_logs(
    space: Space, logs: Array, workspace: Workspace, times: Array | None = None
) -> Likelihoods:
    """Likelihoods from their `logs` (step, state, lane), multiplied into `times` if given."""
    steps, n_states, _ = logs.shape
    values = workspace.get("likelihood", space, steps, n_states) if times is None else times
    log_scale = workspace.get("log_scale", space, steps, 1)
    _scale(space, logs, times is not None, values, log_scale)
    return Likelihoods(values, log_scale)


class Sweep:
    """A forward pass and what follows from it. Its arrays last until the workspace is reused."""

    def __init__(
        self,
        space: Space,
        block: Block,
        factors: Factors,
        likelihoods: Likelihoods,
        workspace: Workspace,
    ) -> None:
        self.space, self.block, self.workspace = space, block, workspace
        self.factors, self.likelihoods = factors, likelihoods
        self.steps, self.n_states, _ = likelihoods.values.shape
        self.filtered = self._array("filtered", self.steps + 1)
        self.inverse_evidence = workspace.get("inverse_evidence", space, self.steps, 1)
        self.scratch = self._array("scratch", 2)

    def _array(self, name: str, rows: int) -> Array:
        return self.workspace.get(name, self.space, rows, self.n_states)

    def forward(self, *, viterbi: bool = False) -> bool:
        """Filter, and say whether the space held every probability that matters."""
        least = recursion.forward(
            self.space.maximising if viterbi else self.space,
            *self.factors,
            self.likelihoods.values,
            self.filtered,
            self.inverse_evidence,
            self.scratch,
            self.space.tolerance,
        )
        return self.space.in_logs or least >= self.space.floor

    @cached_property
    def future(self) -> Array:
        future = self._array("future", self.steps + 1)
        recursion.backward(
            self.space,
            self.factors.position,
            *self.factors[2:],
            self.likelihoods.values,
            self.inverse_evidence,
            future,
            self.scratch,
            self.space.tolerance,
        )
        return future

    def assume(self, smoothed: Array) -> None:
        """Take a posterior from other parameters in place of both passes, as an M-step does."""
        self.future = self._array("future", self.steps + 1)
        self.future[:] = self.space.from_log(np.zeros(1))[0]
        with np.errstate(divide="ignore"):
            self.filtered[:] = np.log(smoothed) if self.space.in_logs else smoothed

    def log_likelihood(self) -> float:
        value = -recursion.sum_logs(self.space, self.inverse_evidence)
        if self.likelihoods.log_scale is not None:
            value += float(self.likelihoods.log_scale.sum(dtype=np.float64))
        return -math.inf if math.isnan(value) else value

    def scores(
        self, n_parameters: int, stretch: int, *, made: bool = True, expected: bool = True
    ) -> Array:
        """(stretch, parameter, lane), with the chain's part filled in and the rest 0."""
        scores = self.workspace.get("scores", self.space, -(-self.steps // stretch), n_parameters)
        chain_scores(
            self.space,
            *self.factors,
            self.block.packed("inputs", self.space),
            self.likelihoods.values,
            self.inverse_evidence,
            self.filtered,
            self.future,
            made,
            expected,
            stretch,
            self.scratch,
            scores,
        )
        return scores

    def smoothed(self) -> Array:
        """γ as plain numbers, (step + 1, state, lane)."""
        smoothed = self._array("result", self.steps + 1)
        recursion.smooth(self.space, self.filtered, self.future, smoothed)
        return smoothed

    def predicted(self) -> Array:
        """p(state at t | steps before t) as plain numbers, (step, state, lane)."""
        predicted = self._array("result", self.steps)
        recursion.predict(self.space, *self.factors, self.filtered, self.scratch, predicted)
        return predicted

    def write_states(self, kind: str, rows: Floats) -> None:
        """Put the "predicted", "filtered" or "smoothed" probabilities in `rows` (row, state)."""
        if kind == "filtered":
            unpack(np.exp(self.filtered[1:]) if self.space.in_logs else self.filtered[1:], rows)
        else:
            unpack(self.smoothed()[1:] if kind == "smoothed" else self.predicted(), rows)

    def write_log_evidence(self, rows: Floats) -> None:
        """Put log p(step t | steps before t) in `rows` (row,)."""
        logs = -(self.inverse_evidence if self.space.in_logs else np.log(self.inverse_evidence))
        scale = self.likelihoods.log_scale
        unpack(logs if scale is None else logs + scale, rows)

    def write_path(self, rows: Ints) -> None:
        """Put the most probable path in `rows` (row,), after `forward(viterbi=True)`."""
        position, _, base, drive, row_scale = self.factors
        path = self.workspace.get("result", self.space, self.steps + 1, 1)
        recursion.trace_back(self.space, position, base, drive, row_scale, self.filtered, path)
        unpack(path[1:], rows)


def prepare(
    space: Space, chain: Chain, emissions: Emissions, block: Block, workspace: Workspace
) -> Sweep | None:
    """A sweep that is ready to go forward, or None if `space` cannot hold its terms."""
    factors = factorise(space, chain, block, workspace)
    if factors is None or (likelihoods := emissions(space, block, workspace)) is None:
        return None
    return Sweep(space, block, factors, likelihoods, workspace)


def run_forward(
    chain: Chain,
    emissions: Emissions,
    block: Block,
    workspace: Workspace,
    spaces: Sequence[Space] = EXACT,
    *,
    viterbi: bool = False,
) -> Sweep:
    """Filter `block` in the first of `spaces` that holds it. The last must be `LOG`."""
    for space in spaces:
        sweep = prepare(space, chain, emissions, block, workspace)
        if sweep is not None and sweep.forward(viterbi=viterbi):
            return sweep
    raise AssertionError("log space holds everything")
