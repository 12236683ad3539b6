"""Inference on the hidden states of concatenated sequences, for any emission family."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from statewise.hmm.scores import add_gradient
from statewise.hmm.simd.layout import PADDING, Block, blocks, count_rows
from statewise.hmm.simd.spaces import Space
from statewise.hmm.simd.workspace import Workspace
from statewise.hmm.sweep import Emissions, Likelihoods, Sweep, from_logs, run_forward
from statewise.hmm.transitions import Chain
from statewise.support.arrays import Floats, Ints

StateKind = Literal["predicted", "filtered", "smoothed"]


class Expectations(NamedTuple):
    """What an E-step gives."""

    log_likelihood: float
    smoothed: Floats  # (row, state): p(state at t | the whole sequence)
    moves: Floats  # (origin, destination): the expected number of each transition


class Inference(NamedTuple):
    """A chain, an emission family, and the (row, column) arrays that they read."""

    chain: Chain
    emissions: Emissions
    lengths: Ints
    arrays: Mapping[str, Floats]

    @classmethod
    def from_log_likelihoods(
        cls, chain: Chain, log_likelihoods: Floats, lengths: Ints, inputs: Floats | None = None
    ) -> "Inference":
        """For a family that gives log p(row | state), (row, state). A row of 0 is unobserved."""

        def emissions(space: Space, block: Block, workspace: Workspace) -> Likelihoods:
            return from_logs(space, block.packed("logs", space), workspace)

        arrays = {"logs": log_likelihoods} | ({} if inputs is None else {"inputs": inputs})
        contiguous = {name: np.ascontiguousarray(a, np.float64) for name, a in arrays.items()}
        return cls(chain, emissions, lengths, contiguous)

    def sweeps(self, *, viterbi: bool = False) -> Iterator[Sweep]:
        with Workspace.borrow() as workspace:
            for block in blocks(self.lengths, self.arrays, workspace):
                yield run_forward(self.chain, self.emissions, block, workspace, viterbi=viterbi)

    @property
    def n_rows(self) -> int:
        return count_rows(self.arrays)

    def log_likelihood(self) -> float:
        return sum(sweep.log_likelihood() for sweep in self.sweeps())

    def log_evidence(self) -> Floats:
        """(row,): log p(row | the earlier rows of its sequence)."""
        result = np.empty(self.n_rows)
        for sweep in self.sweeps():
            sweep.write_log_evidence(result[sweep.block.rows])
        return result

    def states(self, kind: StateKind) -> Floats:
        """(row, state): given the rows before ("predicted"), up to ("filtered") or all."""
        result = np.empty((self.n_rows, self.chain.n_states))
        for sweep in self.sweeps():
            sweep.write_states(kind, result[sweep.block.rows])
        return result

    def occupancy(self) -> Floats:
        """(state,): the mean of the smoothed probabilities."""
        sums = np.zeros(self.chain.n_states)
        for sweep in self.sweeps():
            real = sweep.factors.position != PADDING
            sums += np.einsum("tkl,tl->k", sweep.smoothed()[1:], real[:, 0].astype(float))
        return sums / self.n_rows

    def expectations(self) -> Expectations:
        K = self.chain.n_states
        value, smoothed = 0.0, np.empty((self.n_rows, K))
        counts = np.zeros(K + K * K + self.chain.weights.size)
        for sweep in self.sweeps():
            value += sweep.log_likelihood()
            sweep.write_states("smoothed", smoothed[sweep.block.rows])
            add_gradient(sweep.scores(len(counts), sweep.steps, expected=False), counts)
        return Expectations(value, smoothed, counts[K : K + K * K].reshape(K, K))

    def viterbi(self) -> Ints:
        """(row,): the most probable path of states."""
        path = np.empty(self.n_rows, np.int64)
        for sweep in self.sweeps(viterbi=True):
            sweep.write_path(path[sweep.block.rows])
        return path
