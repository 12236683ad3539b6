"""A design's chosen neurons, standardised and laid out for the spike kernel."""

from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from statewise.hmm.simd.intrinsics import FOLDED
from statewise.hmm.simd.spaces import DOUBLE, SINGLE, Space
from statewise.hmm.simd.workspace import aligned_empty
from statewise.spikes.compiled_distribution import Compiled
from statewise.spikes.design.form import Form
from statewise.spikes.design.spike_design import SpikeDesign, ranges
from statewise.spikes.distributions.base import CountDistribution
from statewise.spikes.distributions.poisson import Poisson
from statewise.spikes.fitting.count_table import CountTable
from statewise.spikes.fitting.kernel import (
    EXPECTED_COUNT,
    EXPECTED_TOTAL,
    HESSIAN,
    LOG_LIKELIHOOD,
    MAX_LOG_RATE,
    index_spikes,
    visit_tiles,
)
from statewise.support.arrays import Array, Bools, Floats, Ints, first_rows
from statewise.support.parallel import thread_map

# A spline's weight is a log rate, which is not standardised. Its ρ is this share of the neuron's,
# plus a floor that sets the drift's level apart from the intercept.
_DRIFT_SHARE, _DRIFT_FLOOR = 0.02, 0.1
_PLAIN = Form()


class Tiles(NamedTuple):
    """The regressors that all neurons share, in the order that the kernel takes them."""

    repeats: Bools  # (tile,): whether its entries are those of the tile before
    entry_bounds: Array  # (tile + 1,)
    entry_columns: Array  # (entry,): a regressor that is not zero in the tile
    entry_values: Floats  # (entry, lane)
    # (1 + bump, lag): what a spike adds to the count and to each history regressor. Lags run from
    # 1 − width, and end with a tile's width of zeros.
    filters: Floats
    history_columns: Array


class Scaling(NamedTuple):
    """Each (neuron, regressor)'s mean and SD. A constant has SD 0; the intercept has 0 and 1."""

    mean: Floats
    sd: Floats

    @property
    def scale(self) -> Floats:
        return np.divide(1, self.sd, out=np.zeros_like(self.sd), where=self.sd > 0)

    def raw(self, weights: Floats) -> Floats:
        """Standardised (neuron, state, regressor) weights as those of the raw regressors."""
        raw = weights * self.scale[:, None]
        raw[..., 0] -= np.einsum("nkd,nd->nk", raw, self.mean)
        return raw


class Posterior(NamedTuple):
    """Weights of the bins in each state's loss."""

    bins: Floats  # (tile, state, lane)
    live: Bools  # (tile, state + 1): whether the tile counts for each state, and for any


def _lanes(space: Space, *shape: int) -> Array:
    array = aligned_empty((*shape, space.width), space.dtype)
    array.fill(0)
    return array


def _filters(space: Space, bumps: Floats) -> Floats:
    """`Tiles.filters` for the history's (lag, bump) basis."""
    (n_lags, n_bumps), width = bumps.shape, space.width
    filters = np.zeros((1 + n_bumps, n_lags + 2 * width), space.dtype)
    filters[0, width - 1] = 1
    filters[1:, width : width + n_lags] = bumps.T
    return filters


def _live(by_state: Bools) -> Bools:
    return np.column_stack([by_state, by_state.any(axis=1)])


class _Layout(NamedTuple):
    """Where the bins and spikes lie. A slot is tile × width + lane. The last tile is spare."""

    n_tiles: int
    bin_slots: Ints
    spikes: Any  # (row, neuron)
    row_slots: Ints


def _lay_out(design: SpikeDesign, width: int) -> _Layout:
    """With history, a trial begins a tile, and its lead-in has tiles of its own."""
    if not design.history:  # no spike reaches another bin, so short trials can share a tile
        slots = np.arange(design.n_bins)
        return _Layout(-(-design.n_bins // width) + 1, slots, design.counts, slots)
    n_lags = len(design.basis)
    lead_in = -(-n_lags // width)
    per_trial = lead_in + -(-design.lengths // width)
    row_slots = ranges(width * (first_rows(per_trial) + lead_in) - n_lags, design.lengths + n_lags)
    # The spare tiles at the end take in the last spikes' reach.
    n_tiles = int(per_trial.sum()) + lead_in
    return _Layout(n_tiles, row_slots[design.spike_rows], design.spikes, row_slots)


def _tile(space: Space, design: SpikeDesign, form: Form, centres: Floats, layout: _Layout) -> Tiles:
    """The tiles, with `centres` taken off the scalars."""
    history, width = design.history_columns, space.width
    n_tiles, slots = layout.n_tiles, layout.bin_slots
    dense = np.r_[0, history.stop : len(design.regressors)]
    between = sparse.coo_array((design.n_bins, len(design.regressors) - history.start))
    # The splines are as sparse as the events, and follow the design's own regressors.
    blocks = [sparse.coo_array(design.events), between, form.splines(design.times)]
    events = sparse.hstack(blocks, format="coo")
    present = np.zeros((n_tiles, len(centres)), bool)
    present[:, dense] = present[slots[events.row] // width, 1 + events.col] = True
    entry = np.cumsum(present).reshape(present.shape) - 1
    values = _lanes(space, int(present.sum()))
    tile, lane = np.divmod(slots, width)
    values[entry[tile[events.row], 1 + events.col], lane[events.row]] = events.data
    for column, data in zip(dense, [1.0, *design.scalars.T], strict=True):
        values[entry[tile, column], lane] = data - centres[column]

    plain, steady = present.sum(axis=1) == len(dense), values[entry[:, dense]]
    repeats = np.r_[False, plain[1:] & plain[:-1] & (steady[1:] == steady[:-1]).all(axis=(1, 2))]
    filters = _filters(space, design.history_basis)
    # Unsigned, so that the kernel need not allow for negative indices.
    bounds, columns = np.r_[0, entry[:, -1] + 1].astype("u4"), np.nonzero(present)[1].astype("u4")
    own = np.arange(history.start, history.stop, dtype="u4")
    return Tiles(repeats, bounds, columns, values, filters, own)


class NeuronGLMs:
    """The GLMs of the `neurons` (positions in `design`), on the design's scored bins.

    Weights are (neuron, state, regressor) and apply to the standardised regressors, after which
    come the `form`'s splines. Without a `scaling`, it is learned from the scored bins. Without a
    `distribution`, counts are Poisson. `offsets` (bin, neuron) are added to the log means.
    """

    def __init__(
        self,
        design: SpikeDesign,
        neurons: Ints,
        scaling: Scaling | None = None,
        n_jobs: int = 1,
        distribution: CountDistribution | None = None,
        space: Space = DOUBLE,
        form: Form = _PLAIN,
        offsets: Floats | None = None,
    ) -> None:
        self.design, self.neurons, self.n_jobs = design, neurons, n_jobs
        self.distribution, self.space = distribution or Poisson(), space
        self.dispersions = np.full(len(neurons), self.distribution.dispersion, float)
        self.form, self.n_regressors = form, len(design.regressors) + form.n_splines
        self.drift_columns = slice(len(design.regressors), self.n_regressors)
        # A scalar such as a clock time is far from 0, and would lose its digits in the sums.
        self._centres = np.zeros(self.n_regressors)
        scalars = slice(design.history_columns.stop, len(design.regressors))
        self._centres[scalars] = design.scalars[np.argmax(design.scored)]
        layout = _lay_out(design, space.width)
        self._n_tiles, self._slots, spikes, row_slots = layout
        self._tiles = _tile(space, design, form, self._centres, layout)
        self._scored_tiles = np.zeros(self._n_tiles, bool)
        self._scored_tiles[self._slots[design.scored] // self.space.width] = True
        spikes.sum_duplicates()
        bounds = np.column_stack([spikes.indptr[neurons], spikes.indptr[neurons + 1]])
        spike_slots = row_slots.astype(np.int32)[spikes.indices]
        self._spikes = spike_slots, np.asarray(spikes.data, np.float32)
        self._first_spikes = np.zeros((2, len(neurons), self._n_tiles + 1), "u4")
        for reach, firsts in zip((0, len(design.history_basis)), self._first_spikes, strict=True):
            index_spikes(bounds.astype(np.int64), spike_slots, reach, space.width, firsts)
        self._places: dict[int, Ints] = {}
        self.totals = design.totals()[neurons]
        self._caps = np.full(len(neurons), MAX_LOG_RATE[space.dtype.name])
        if form.ceilings is not None:
            self._caps = np.log(form.ceilings)
        self._gains = np.empty((len(neurons), 0)) if form.scales is None else 1 / form.scales
        self._given_offsets = offsets
        self._offsets = _lanes(space, len(neurons), 0 if offsets is None else self._n_tiles)
        if offsets is not None:
            self._offsets.reshape(len(neurons), -1)[:, self._slots] = offsets.T
        self._lazy: dict[str, Any] = {}  # shared with the copies that have other dispersions
        self._compiled = Compiled(self.distribution)
        self.scaling = self._moments() if scaling is None else scaling
        splines = (0, 0), (0, form.n_splines)
        self._centred = Scaling(
            np.pad(self.scaling.mean, splines) - self._centres,
            np.pad(self.scaling.sd, splines, constant_values=1),
        )

    @cached_property
    def rough(self) -> "NeuronGLMs":
        """The same in single precision: faster, and enough for proposing steps."""
        if "rough" not in self._lazy:
            same = self.design, self.neurons, self.scaling, self.n_jobs, self.distribution
            self._lazy["rough"] = NeuronGLMs(*same, SINGLE, self.form, self._given_offsets)
        rough: NeuronGLMs = self._lazy["rough"]
        return rough.with_dispersions(self.dispersions)

    @property
    def table(self) -> CountTable:
        if "table" not in self._lazy:
            self._lazy["table"] = CountTable(self.design, self.neurons)
        table: CountTable = self._lazy["table"]
        return table

    @cached_property
    def _count_terms(self) -> Floats:
        return self.table.by_bin(self.distribution)[:, None]

    def with_dispersions(self, dispersions: Floats) -> Self:
        """A copy that shares all else."""
        other = copy(self)
        other.distribution = copy(self.distribution)
        other.dispersions = other.distribution.dispersion = dispersions
        for cached in ("rough", "_count_terms"):
            vars(other).pop(cached, None)
        return other

    def ridge(self, penalty: Floats) -> Floats:
        """(neuron, 1, regressor): each weight's ρ, from each neuron's. The intercept has none."""
        ridge = penalty[:, None, None] * (np.arange(self.n_regressors) > 0)
        ridge[..., self.drift_columns] *= _DRIFT_SHARE
        ridge[..., self.drift_columns] += _DRIFT_FLOOR
        return ridge

    @property
    def varies(self) -> Bools:
        """(neuron, regressor): all but the constant regressors, whose weights have no effect."""
        return self._centred.sd > 0

    def _moments(self) -> Scaling:
        """At weights of 0 every rate is 1, so the Poisson Hessian is XᵀX."""
        N, D, n = len(self.neurons), self.n_regressors, self.design.scored.sum()
        poisson = self.with_dispersions(np.zeros(N))
        poisson._centred = Scaling(np.zeros((N, D)), np.ones((N, D)))
        if not self.distribution.fits_dispersion:  # or else it is Poisson already
            poisson._compiled = Compiled(Poisson)
        derivatives = np.empty((N, 1, 1 + D, D))
        everywhere = self.weigh(np.ones((self.design.n_bins, 1)))
        poisson.loss(everywhere, np.zeros((N, 1, D)), np.full((N, 1), HESSIAN), derivatives)
        mean, square = derivatives[:, 0, 1] / n, np.einsum("nii->ni", derivatives[:, 0, 1:]) / n
        variance = np.where(square - mean**2 > 1e-11 * square, square - mean**2, 0)
        mean, sd = mean + self._centres, np.sqrt(variance * n / max(n - 1, 1))
        mean[:, 0], sd[:, 0] = 0, 1
        # A bump that training barely reaches would get a huge raw weight, and ruin a trial that
        # does reach it. So no bump is scaled up far beyond the others of its kernel.
        for kernel in range(len(self.design.kernels)):
            bumps = sd[:, self.design.columns(kernel)]
            bumps[:] = np.maximum(bumps, bumps.max(axis=1, keepdims=True) / 4) * (bumps > 0)
        own = slice(self.drift_columns.start)
        return Scaling(mean[:, own], sd[:, own])

    def _place(self, n_states: int) -> Ints:
        """(bin, state): places in a flat (tile, state, lane). Unscored bins share a spare one."""
        if n_states not in self._places:
            width = self.space.width
            spare = self._n_tiles * width - 1
            tile, lane = np.divmod(np.where(self.design.scored, self._slots, spare), width)
            first = tile * n_states * width + lane
            self._places[n_states] = first[:, None] + width * np.arange(n_states)
        return self._places[n_states]

    def weigh(self, posterior: Floats) -> Posterior:
        """Lay out a (bin, state) posterior."""
        n_states = posterior.shape[1]
        bins = _lanes(self.space, self._n_tiles, n_states)
        # Subnormal products are slow, and a posterior this small cannot matter.
        floor = np.sqrt(np.finfo(self.space.dtype).tiny)
        bins.reshape(-1)[self._place(n_states)] = posterior * (posterior > floor)
        bins[-1] = 0
        return Posterior(bins, _live(bins @ np.ones(self.space.width, self.space.dtype) > 0))

    def log_likelihoods(self, weights: Floats) -> Floats:
        """(bin, state): Σ_neurons log p(y | η), and 0 in unscored bins."""
        N, K, _ = weights.shape
        bins, parts = _lanes(self.space, self._n_tiles, K), []
        for tiles in self._shares(self._n_tiles):
            mine = np.zeros((self._n_tiles, K), bool)
            mine[tiles] = self._scored_tiles[tiles, None]
            parts.append((slice(0, N), Posterior(bins, _live(mine))))
        self._run_kernel(parts, weights, np.full((N, K), LOG_LIKELIHOOD))
        logs: Floats = bins.take(self._place(K)).astype(float, copy=False)
        return logs + self._count_terms if self.distribution.is_comparable else logs

    def log_means(self, glm: Floats) -> Floats:
        """(bin, neuron): η for one state's weights. Only the scored bins have their values."""
        means = self.expected_counts(np.ones((self.design.n_bins, 1)), glm)
        return np.log(np.maximum(means, 1e-30, out=means), out=means)

    def expected_counts(self, probabilities: Floats, weights: Floats) -> Floats:
        """(bin, neuron): Σ_states p e^η for (bin, state) probabilities, and 0 in unscored bins."""
        N, K, _ = weights.shape
        expected = _lanes(self.space, N, self._n_tiles)
        parts = self._by_neuron(self.weigh(probabilities))
        self._run_kernel(parts, weights, np.full((N, K), EXPECTED_COUNT), expected=expected)
        return expected.reshape(N, -1).take(self._slots, axis=1).T

    def expected_totals(self, probabilities: Floats, weights: Floats) -> Floats:
        """(neuron, state): Σ_bins p e^η for (bin, state) probabilities."""
        orders = np.full(weights.shape[:2], EXPECTED_TOTAL)
        return self._run_kernel(self._by_neuron(self.weigh(probabilities)), weights, orders)

    def loss(
        self, posterior: Posterior, weights: Floats, orders: Ints, derivatives: Floats | None = None
    ) -> Floats:
        """(neuron, state): −Σ_t γ `log_density`, and 0 where `orders` says to skip it.

        As far as `orders` asks, `derivatives` (neuron, state, 1 + regressor, regressor) gets
        the gradient in its first row and the Hessian in the rest.
        """
        return self._run_kernel(self._by_neuron(posterior), weights, orders, derivatives)

    def _by_neuron(self, posterior: Posterior) -> list[tuple[slice, Posterior]]:
        return [(neurons, posterior) for neurons in self._shares(len(self.neurons), 4)]

    def _shares(self, size: int, each: int = 1) -> list[slice]:
        """Split work among threads in a way that leaves the order of every sum as it is."""
        n_shares = 1 if self.n_jobs == 1 else min(size, each * self.n_jobs)
        return [slice(a, b) for a, b in pairwise(size * i // n_shares for i in range(n_shares + 1))]

    def _run_kernel(
        self,
        parts: list[tuple[slice, Posterior]],
        weights: Floats,
        orders: Array,
        derivatives: Floats | None = None,
        expected: Floats | None = None,
    ) -> Floats:
        """Run the kernel on each part's neurons, and return its `values`."""
        (N, K, D), space = weights.shape, self.space
        raw = self._centred.raw(weights).astype(space.dtype)
        problem = orders.astype(np.int64), raw, self._centred.mean, self._centred.scale
        own = self.dispersions, self._caps, self._gains, self._offsets
        per_neuron = [np.ascontiguousarray(array) for array in (*problem, *own)]
        results = (
            np.zeros((N, K)),
            np.empty((N, K, 0, 0)) if derivatives is None else derivatives,
            _lanes(space, N, 0) if expected is None else expected,
        )
        n_sums = 1 + D * D if (orders == HESSIAN).any() else 1

        def run(part: tuple[slice, Posterior]) -> None:
            neurons, posterior = part
            arguments: tuple[Any, ...] = (
                *(space, self._compiled, *self._tiles, *self._spikes),
                *(array[neurons] for array in (*self._first_spikes, *per_neuron)),
                *(posterior.live, posterior.bins),
                np.empty((K, self._tiles.filters.shape[1]), space.dtype),
                *(_lanes(space, D), np.empty(D, "u4"), _lanes(space, K, 2)),
                aligned_empty((K * D, space.width // 2), space.dtype),
                aligned_empty((K * n_sums, FOLDED), DOUBLE.dtype),
                *(array[neurons] for array in results),
            )
            visit_tiles(*arguments)

        thread_map(run, parts, self.n_jobs)
        return results[0]
