"""A design's neurons laid out for the filter, and all that is computed from its passes."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from statewise.hmm.simd.spaces import SINGLE
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.negative_binomial import NegativeBinomial
from statewise.spikes.fitting.count_table import CountTable
from statewise.spikes.fitting.neuron_glms import Scaling
from statewise.spikes.latents.history import saturated_history
from statewise.spikes.latents.kernel import (
    Bins,
    Latents,
    bend,
    n_notes,
    retrace_filter,
    run_filter,
)
from statewise.spikes.latents.packing import Packing, zeros
from statewise.spikes.model import SpikeGLMHMM
from statewise.support.arrays import Array, Floats, Ints

_MAX_LOG_MEAN = 25.0  # which single precision still holds, with room to spare
_LEAST_SPREAD = 0.01  # added to |c|², so that a neuron without loadings has no bend
_POWERS = np.array([1, 1.5, 1])  # of the spread, which divide the terms of `bend`
_NODES, _NODE_WEIGHTS = hermegauss(5)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()


class Parameters(NamedTuple):
    """Those of `SpikeLatents`, or the derivatives in them."""

    weights: Floats  # (neuron, regressor), for standardised regressors
    loadings: Floats  # (neuron, latent)
    bends: Floats  # (neuron, 2): skew and tails
    dispersions: Floats  # (neuron,)
    dynamics: Floats  # (latent, latent)
    initial: Floats  # (latent,)

    @property
    def spread(self) -> Floats:
        """(neuron, 1): about the variance of c · x. The bends are in units of its root."""
        return np.asarray((self.loadings**2).sum(axis=1, keepdims=True) + _LEAST_SPREAD)

    @property
    def bend_terms(self) -> Floats:
        """(neuron, 3): what `bend` takes."""
        terms = np.column_stack([self.bends, np.full(len(self.bends), 0.25)])
        return np.asarray(terms / self.spread**_POWERS)

    @property
    def effects(self) -> Floats:
        """(neuron, latent): the slopes of the straight lines that best fit the bent responses."""
        sd = np.maximum(np.linalg.norm(self.loadings, axis=1), 1e-9)
        responses = bend(np.outer(_NODES, sd), *self.bend_terms.T)
        return np.asarray(self.loadings * ((_NODES * _NODE_WEIGHTS) @ responses / sd)[:, None])

    def of(self, neurons: Ints) -> "Parameters":
        return Parameters._make([*(part[neurons] for part in self[:4]), *self[4:]])


class Paths(NamedTuple):
    """A Gaussian belief about the latents in each bin."""

    mean: Floats  # (bin, latent)
    covariance: Floats  # (bin, latent, latent)

    @property
    def sd(self) -> Floats:
        return np.asarray(np.sqrt(np.maximum(np.einsum("tii->ti", self.covariance), 0)))


class Filter:
    """The `neurons` of a one-state model (positions among its own; by default all), in `design`.

    Within a bin, the sparsest neurons are filtered first. The counts of the busiest, which say
    most, then meet a narrow belief, for which five nodes are enough.

    Attributes:
        neurons: In the order of filtering, which is that of all parameters and results.
        residuals: (neuron, step, lane): after `gradient`, the derivatives in the log means.
    """

    def __init__(self, design: SpikeDesign, glm: SpikeGLMHMM, neurons: Ints | None = None) -> None:
        neurons = np.arange(len(glm.neurons_)) if neurons is None else neurons
        self.neurons = neurons = neurons[np.argsort(glm.mean_count_[neurons], kind="stable")]
        N, positions = len(neurons), glm.positions_in(design)[neurons]
        self.packing = packing = Packing(design.lengths, design.scored)
        self._table, self._log_ceilings = (
            CountTable(design, positions),
            np.log(glm.ceiling_[neurons]),
        )
        counts = design.counts[:, positions].tocoo()
        self._counts, self.residuals = zeros(N, packing.n_steps), zeros(N, packing.n_steps)
        self._counts.reshape(N, -1)[counts.col, packing.slots[counts.row]] = counts.data
        self.n_spikes = float(counts.data @ design.scored[counts.row])

        mean, scale = glm.mean_[neurons], Scaling(glm.mean_, glm.sd_).scale[neurons]
        own, splines = design.history_columns, glm.form_.splines(design.times).toarray()
        shared = np.delete((design.matrix(positions[0]) - mean[0]) * scale[0], own, axis=1)
        self._shared = packing.pack(np.vstack([shared.T, splines.T])).reshape(
            -1, packing.scored.size
        )
        self._own = np.zeros(len(design.regressors) + splines.shape[1], bool)
        self._own[own] = True
        self._history = saturated_history(design, positions, glm.history_scale_[neurons], packing)
        self._history -= mean[:, own, None].astype(SINGLE.dtype)
        self._history *= scale[:, own, None].astype(SINGLE.dtype)

    def offsets(self, weights: Floats) -> Array:
        """(neuron, step, lane): log means without the latents, in the memory of `residuals`."""
        weights, flat = weights.astype(SINGLE.dtype), self.residuals.reshape(len(weights), -1)
        np.matmul(weights[:, ~self._own], self._shared, out=flat)
        for row, own, history in zip(flat, weights[:, self._own], self._history, strict=True):
            row += own @ history
        return self.residuals

    def log_likelihoods(self, parameters: Parameters) -> Floats:
        """(bin,): log p(counts | earlier bins), and 0 in unscored bins."""
        *_, by_step = self._forward(parameters, self._log_ceilings)
        terms = self._table.by_bin(NegativeBinomial(parameters.dispersions))
        return self.packing.unpack(by_step) + terms

    def gradient(self, parameters: Parameters) -> tuple[float, Parameters]:
        """The log-likelihood and its derivatives, without the neurons' ceilings.

        Where single precision overflows, the first is −∞ and the second means nothing.
        """
        N, d = parameters.loadings.shape
        bins, model, states, by_step = self._forward(parameters, np.full(N, _MAX_LOG_MEAN))
        by_neuron, by_dynamics, scratch = zeros(N, d + 4), zeros(d + d * d), zeros(3, d + d * d)
        retrace_filter(SINGLE, bins, model, states, *_notes(model), scratch, by_neuron, by_dynamics)
        if not all(np.isfinite(part).all() for part in (by_step, by_neuron, by_dynamics)):
            return -np.inf, parameters
        by_neuron, by_dynamics = (x.sum(axis=-1, dtype=float) for x in (by_neuron, by_dynamics))
        flat, by_weights = self.residuals.reshape(N, -1), np.empty_like(parameters.weights)
        by_weights[:, ~self._own] = flat @ self._shared.T
        by_weights[:, self._own] = (self._history @ flat[..., None])[..., 0]
        nudge = 1e-3 * parameters.dispersions
        below, terms, above = (
            self._table.by_neuron(NegativeBinomial(parameters.dispersions + side * nudge))
            for side in (-1, 0, 1)
        )
        by_terms, spread = by_neuron[:, d:-1], parameters.spread
        by_spread = -((by_terms * parameters.bend_terms) @ _POWERS)[:, None] / spread
        return float(by_step.sum(dtype=float) + terms.sum()), Parameters(
            by_weights,
            by_neuron[:, :d] + 2 * parameters.loadings * by_spread,
            (by_terms / spread**_POWERS)[:, :2],
            by_neuron[:, -1] + (above - below) / (2 * nudge),
            by_dynamics[d:].reshape(d, d),
            by_dynamics[:d],
        )

    def predicted(self, parameters: Parameters) -> Paths:
        """The latents given the earlier bins of their trial."""
        return Paths(*map(self.packing.unpack, self._beliefs(parameters)[2:]))

    def smoothed(self, parameters: Parameters) -> Paths:
        """The latents given their whole trial, by Rauch, Tung and Striebel's backward pass."""
        mean, covariance, prior_mean, prior = self._beliefs(parameters)
        floor = 1e-6 * np.eye(len(parameters.initial))
        gains = np.linalg.solve(prior[1:] + floor, parameters.dynamics @ covariance[:-1])
        gains *= self.packing.continues[1:, :, None, None]
        for t, gain in reversed(list(enumerate(gains))):
            mean[t] += np.einsum("lji,lj->li", gain, mean[t + 1] - prior_mean[t + 1])
            covariance[t] += gain.transpose(0, 2, 1) @ (covariance[t + 1] - prior[t + 1]) @ gain
        return Paths(self.packing.unpack(mean), self.packing.unpack(covariance))

    def expected_counts(self, parameters: Parameters, paths: Paths) -> Floats:
        """(bin, neuron): mean counts, averaged over a belief about the latents."""
        offsets, columns = self.offsets(parameters.weights), []
        neurons = zip(
            offsets, parameters.loadings, parameters.bend_terms, self._log_ceilings, strict=True
        )
        for offset, loading, bends, ceiling in neurons:
            sd = np.sqrt(np.maximum(paths.covariance @ loading @ loading, 0))
            u = paths.mean @ loading + _NODES[:, None] * sd
            log_means = np.minimum(self.packing.unpack(offset) + bend(u, *bends), ceiling)
            columns.append(_NODE_WEIGHTS @ np.exp(log_means))
        return np.column_stack(columns)

    def _forward(self, parameters: Parameters, caps: Floats) -> tuple[Bins, Latents, Array, Array]:
        packing, d = self.packing, len(parameters.initial)
        flags = packing.scored, packing.continues, packing.opens
        bins = Bins(self._counts, self.offsets(parameters.weights), *flags)
        shapes = np.column_stack([parameters.bend_terms, parameters.dispersions, caps])
        nodes = np.column_stack([_NODES, np.log(_NODE_WEIGHTS)])
        parts = parameters.loadings, shapes, parameters.dynamics, parameters.initial, nodes
        model = Latents(*(np.ascontiguousarray(part, SINGLE.dtype) for part in parts))
        states, by_step = zeros(packing.n_steps + 1, d + d * d), zeros(packing.n_steps)
        run_filter(SINGLE, bins, model, states, by_step, *_notes(model))
        return bins, model, states, by_step

    def _beliefs(self, parameters: Parameters) -> tuple[Floats, Floats, Floats, Floats]:
        """(step, lane, …): the mean and covariance after each bin, and then those before it."""
        A, identity = parameters.dynamics, np.eye(d := len(parameters.initial))
        states = self._forward(parameters, self._log_ceilings)[2].transpose(0, 2, 1).astype(float)
        mean, covariance = states[..., :d], states[..., d:].reshape(*states.shape[:2], d, d)
        continues, opens = self.packing.continues[..., None], self.packing.opens[..., None]
        prior_mean = continues * (mean[:-1] @ A.T) + opens * parameters.initial
        prior = identity + continues[..., None] * (A @ (covariance[:-1] - identity) @ A.T)
        return mean[1:], covariance[1:], prior_mean, prior


def _notes(model: Latents) -> tuple[Array, Array]:
    """The kernels' `notes` and `moved`."""
    N, d = model.loadings.shape
    return zeros(N, n_notes(d, len(model.nodes))), zeros(d * d)
