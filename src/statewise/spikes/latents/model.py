"""Continuous latents on the one-state spike model: the account of a population without states."""

import warnings
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import xarray as xr

from statewise.errors import FitWarning, InputError
from statewise.estimator import CONVERGED, Estimator
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.negative_binomial import NegativeBinomial
from statewise.spikes.latents.filtering import Filter, Parameters, Paths
from statewise.spikes.latents.kernel import bend
from statewise.spikes.latents.search import LEAST_DISPERSION, Curvature, maximise
from statewise.spikes.latents.starts import with_more_latents
from statewise.spikes.model import SpikeGLMHMM
from statewise.spikes.simulation import sample_spikes
from statewise.support.arrays import Floats, first_rows
from statewise.support.parallel import seeded, single_threaded_blas

MAX_LATENTS = 32
_ARRAYS = {
    "loadings": ("neuron", "latent"),
    "bends": ("neuron", "bend"),
    "dynamics": ("latent", "earlier_latent"),
    "initial_mean": ("latent",),
}
_STATUS = ("stop_reason", "log_likelihood", "gradient_norm", "iterations")


@dataclass(repr=False, eq=False)
class SpikeLatents(Estimator):
    """Spikes with no states: the neurons share continuous latent variables instead.

    Neuron n's count is negative binomial, with the log mean z_tn · w_n + drift + f_n(c_n · x_t).
    The first two terms are the one-state `SpikeGLMHMM`, fitted again. The latents have unit
    variance and follow x_t = A x_(t−1) + Gaussian noise within each trial, so they can decay or
    oscillate. f_n(u) = u + (a_n + b_n v) v² / (1 + v²/4), where v = u / √(|c_n|² + 0.01), bends a
    neuron's response gently: enough for a tuning curve or a skewed gain, but not for a step.
    Log-likelihoods are in `SpikeGLMHMM`'s units.

    Args:
        n_latents: How many.
        seed: Fixes the folds that choose the one-state model's penalties.
        tolerance: Stop once an iteration adds less than this, in nats a spike.
        max_iterations: Stop after this many, with a warning.

    Attributes:
        baseline_: The one-state model of the first two terms, with the dispersions.
        loadings_: (neuron, latent) c. The latents are in order of falling `effects_`.
        bends_: (neuron, 2) a and b.
        dynamics_: (latent, latent) A, for one bin.
        initial_mean_: (latent,) in a trial's first bin.
        log_likelihood_, converged_, warnings_: How the fit went, as for every `Estimator`.

    Example:
        >>> import numpy as np, statewise as sw
        >>> gain = np.exp(np.sin(np.arange(1000) / 5))
        >>> counts = np.random.default_rng(0).poisson(gain[:, None], (1000, 5))
        >>> design = sw.from_counts(counts, {}, [100] * 10, bin_width=0.05)
        >>> model = sw.SpikeLatents(n_latents=1).fit(design)
        >>> model.converged_, model.paths(design).mean.shape, model.predict(design).shape
        (True, (1000, 1), (1000, 5))
    """

    n_latents: int = 2
    _: KW_ONLY
    seed: int = 0
    tolerance: float = 2e-5
    max_iterations: int = 500

    def check_settings(self) -> None:
        self._require_number("n_latents", 1, MAX_LATENTS, whole=True)
        self._require_number("tolerance", 0, 1)
        self._require_number("max_iterations", 1, 10**6, whole=True)
        self._require_seed_and_jobs()

    def fit(
        self, design: SpikeDesign, *, start: "SpikeLatents | SpikeGLMHMM | None" = None
    ) -> Self:
        """Fit the one-state model, add the latents that it lacks, and maximise over everything.

        Args:
            design: From `bin_recording` or `from_counts`.
            start: Supplies the neurons, penalties and first values: a fitted one-state
                `SpikeGLMHMM` with saturating history, or a `SpikeLatents` with no more latents.
        """
        self.check_settings()
        glm, first = self._first(design, start)
        with single_threaded_blas():
            bins = Filter(design, glm)
            first, curvature = first.of(bins.neurons), Curvature.of(glm, design, bins.neurons)
            if len(first.initial) < self.n_latents:
                first = with_more_latents(bins, first, self.n_latents, curvature.log_mean)
            end = maximise(bins, first, curvature, self.tolerance, self.max_iterations)
            self._keep(glm, end.parameters.of(np.argsort(bins.neurons)))
            total = bins.log_likelihoods(self.parameters_.of(bins.neurons)).sum()
        self._record_end(end.stop_reason, float(total), end.gradient_norm, end.iterations)
        self._warn()
        return self

    @property
    def neurons_(self) -> tuple[str, ...]:
        return self.baseline_.neurons_

    @property
    def effects_(self) -> Floats:
        """(neuron, latent): the mean change in log rate for 1 SD of each latent, bends included."""
        return self.parameters_.effects

    @property
    def time_constants_(self) -> Floats:
        """(latent,): how long each of A's modes takes to fall by 1/e, in seconds, longest first."""
        gains = np.sort(np.abs(np.linalg.eigvals(self.dynamics_)))[::-1]
        return np.asarray(-self.baseline_.bin_width_ / np.log(np.maximum(gains, 1e-300)))

    @property
    def parameters_(self) -> Parameters:
        weights, dispersions = self.baseline_.parameters_.weights[:, 0], self.baseline_.dispersion_
        latents = self.dynamics_, self.initial_mean_
        return Parameters(weights, self.loadings_, self.bends_, dispersions, *latents)

    def bin_log_likelihoods(self, design: SpikeDesign) -> Floats:
        """(bin,): log p(counts | the trial's earlier bins), and 0 in unscored bins."""
        bins, parameters = self._filter(design)
        return bins.log_likelihoods(parameters)

    def log_likelihood(self, design: SpikeDesign) -> float:
        return float(self.bin_log_likelihoods(design).sum())

    def null_log_likelihood(self, design: SpikeDesign) -> float:
        """`log_likelihood` if each neuron were Poisson, at its mean rate in training."""
        return self.baseline_.null_log_likelihood(design)

    def paths(self, design: SpikeDesign) -> Paths:
        """The latents given their whole trial: `mean` and `sd` are (bin, latent)."""
        bins, parameters = self._filter(design)
        return bins.smoothed(parameters)

    def predict(self, design: SpikeDesign) -> Floats:
        """(bin, neuron): expected counts, from earlier spikes only."""
        bins, parameters = self._filter(design)
        expected = bins.expected_counts(parameters, bins.predicted(parameters))
        return expected[:, np.argsort(bins.neurons)]

    def simulate(self, design: SpikeDesign, seed: int = 0) -> tuple[SpikeDesign, Floats]:
        """New spikes of the model's neurons for the design's events, and (bin, latent) paths."""
        glm, A, rng = self.baseline_, self.dynamics_, seeded(seed, "latent simulation")
        neurons, firsts = glm.positions_in(design), first_rows(design.lengths)
        paths = rng.standard_normal((design.n_bins, len(A)))
        paths[firsts] += self.initial_mean_
        noise = np.linalg.cholesky(np.eye(len(A)) - A @ A.T)
        for step in range(1, design.lengths.max()):
            rows = firsts[design.lengths > step] + step
            paths[rows] = paths[rows - 1] @ A.T + paths[rows] @ noise.T
        offsets = bend(paths @ self.loadings_.T, *self.parameters_.bend_terms.T)
        weights = np.concatenate([glm.raw_weights_, glm.drift_weights_[:, None]], axis=2)
        given = glm.parameters_.chain, rng, glm.distribution_, glm.form_, offsets
        return sample_spikes(design, neurons, weights, *given)[0], paths

    def to_dataset(self) -> xr.Dataset:
        dataset = self.baseline_.to_dataset()
        arrays = {name: (dims, getattr(self, f"{name}_")) for name, dims in _ARRAYS.items()}
        return dataset.assign(arrays).assign_attrs(
            {f"latents_{name}": getattr(self, f"{name}_") for name in _STATUS},
            baseline_settings=dataset.attrs["model_settings"],
            **self.dataset_attributes(),
        )

    def _restore(self, dataset: xr.Dataset, **labels: Any) -> None:
        baseline = dataset.assign_attrs(model_settings=dataset.attrs["baseline_settings"])
        self.baseline_ = SpikeGLMHMM.from_dataset(baseline, **labels)
        for name in _ARRAYS:
            setattr(self, f"{name}_", dataset[name].values)
        self._record_end(*(dataset.attrs[f"latents_{name}"] for name in _STATUS))

    def _count_observations(self, design: SpikeDesign) -> int:
        return int(design.scored.sum())

    def _filter(self, design: SpikeDesign) -> tuple[Filter, Parameters]:
        bins = Filter(design, self.baseline_)
        return bins, self.parameters_.of(bins.neurons)

    def _first(self, design: SpikeDesign, start: Any) -> tuple[SpikeGLMHMM, Parameters]:
        """The one-state model to build on, and the parameters to go on from."""
        if start is None:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FitWarning)  # it is only where the search begins
                start = SpikeGLMHMM(1, seed=self.seed).fit(design)
        if not isinstance(start, SpikeGLMHMM):
            self.require_fitted(start, "start")
            if (given := len(start.dynamics_)) > self.n_latents:
                raise InputError(f"start must have at most {self.n_latents} latents, not {given}.")
            return start.baseline_, start.parameters_
        SpikeGLMHMM.require_fitted(start, "start")
        if (
            len(start.initial_) > 1
            or start.history_ != "saturating"
            or not hasattr(start, "penalty_")
        ):
            raise InputError("start must be fitted with one state and saturating history.")
        weights, N = start.parameters_.weights[:, 0], len(start.neurons_)
        dispersions = np.maximum(start.dispersion_, LEAST_DISPERSION)
        none = np.zeros((0, 0)), np.zeros(0)
        return start, Parameters(weights, np.zeros((N, 0)), np.zeros((N, 2)), dispersions, *none)

    def _keep(self, glm: SpikeGLMHMM, found: Parameters) -> None:
        """The latents are defined only up to a rotation: take their principal axes."""
        axes = np.linalg.eigh(found.effects.T @ found.effects)[1][:, ::-1]
        axes = axes * np.where((found.effects @ axes).sum(axis=0) < 0, -1, 1)
        self.loadings_, self.bends_ = found.loadings @ axes, found.bends
        self.dynamics_, self.initial_mean_ = axes.T @ found.dynamics @ axes, found.initial @ axes
        self.baseline_ = glm = copy(glm).set_params(distribution=NegativeBinomial.name)
        weights, glm.drift_weights_ = np.split(found.weights, [len(glm.regressors_)], axis=1)
        glm.weights_ = (weights * (glm.sd_ > 0))[:, None]
        glm.dispersion_, glm.distribution_ = found.dispersions, NegativeBinomial(found.dispersions)

    def _record_end(self, reason: str, total: float, norm: float, iterations: int) -> None:
        self.iterations_ = iterations
        failure = f"The latent spike model did not converge in {iterations} iterations."
        self._record_status(reason, total, norm, [] if reason == CONVERGED else [failure])
