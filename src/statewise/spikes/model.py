"""The spike GLM-HMM: one hidden state for the population, and a GLM for each neuron."""

import os
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from statewise.errors import InputError
from statewise.hmm.inference import Inference
from statewise.spikes.arguments import active_neurons, as_probabilities, require_regressors
from statewise.spikes.design.form import MAX_RATE, Form, drift_knots, history_scales, rate_ceilings
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.distributions.base import (
    CountDistribution,
    distribution_name,
    find_distribution,
)
from statewise.spikes.fitted import WEIGHT_DIMS, FittedSpikeModel
from statewise.spikes.fitting.em import Parameters, Run, infer, run_em
from statewise.spikes.fitting.neuron_glms import NeuronGLMs, Scaling
from statewise.spikes.fitting.rates_only import fit_rates
from statewise.spikes.fitting.ridge import choose_penalties, fit_glm, with_pilot_dispersions
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.fitting.starts import draw_starts, start_from_states
from statewise.spikes.null_model import constant_log_likelihood
from statewise.spikes.simulation import sample_spikes
from statewise.support.arrays import Floats, Ints, as_finite
from statewise.support.parallel import seeded

_MAX_STATES = 32
_DEFAULT = Fitting()


def _all_scored(design: SpikeDesign) -> SpikeDesign:
    return replace(design, scored=np.ones(design.n_bins, bool))


@dataclass(repr=False, eq=False)
class SpikeGLMHMM(FittedSpikeModel):
    """Spikes of neurons that share one hidden state, with a GLM for each neuron in each state.

    In state k, neuron n's count in bin t has the log mean z_tn · weights_[n, k] + drift.
    z is the neuron's regressors, standardised on the training bins. Each trial is a sequence.
    As in the paper, log-likelihoods leave out Σ log y!, which no parameter changes. The paper's
    model is `distribution="poisson", history="linear", drift=False, state_penalty=None`.

    Args:
        n_states: 1 gives a plain GLM.
        distribution: "negative_binomial", "poisson", or a `CountDistribution` subclass or its name.
        history: "saturating" takes log(1 + h / `history_scale_`) of each history regressor h,
            and keeps each neuron's mean under its `ceiling_`. "linear" does neither.
        drift: Whether each neuron's rate may change slowly over the session, in all states alike.
        states_differ_in: "weights", or "rates" for states that share the one-state kernels.
        penalty: ρ in ρ‖w‖²: "cv", a number, or one for each neuron of the design.
        state_penalty: Pulls the states' weights toward one another; None leaves that to `penalty`.
        n_jobs: Threads; -1 uses every core. It never changes the result.
        seed: Fixes the starts, and the folds that choose the penalties.
        min_rate, n_starts, …: The rest are the keys of the config's `spikes.fitting` block.

    Attributes:
        neurons_, regressors_: Names. Neurons under `min_rate`, and silent ones, are left out.
        subject_, session_: Those of the recording, or "".
        weights_: (neuron, state, regressor). States are in order of falling occupancy.
        transitions_: (origin, destination) probabilities for one bin.
        initial_: (state,) probabilities for a trial's first bin.
        mean_, sd_: (neuron, regressor), the standardisation. `raw_weights_` undoes it.
        dispersion_: (neuron,) α, where a count's variance is mean + α mean².
        history_scale_, ceiling_: (neuron, bump) and (neuron,), with saturating history.
        drift_knots_, drift_weights_: The drift's splines, which `drift_at` evaluates.
        penalty_: (neuron,).
        trace_: (iteration, `TRACES`) of the best start, whose first row is the start.
        log_likelihood_, converged_, warnings_: How the fit went, as for every `Estimator`.

    Example:
        >>> import numpy as np, statewise as sw
        >>> rates = np.tile(np.repeat([0.2, 2.0], 50), 10)  # low, then high, in each of 10 trials
        >>> counts = np.random.default_rng(0).poisson(rates[:, None], (1000, 3))
        >>> design = sw.from_counts(counts, {}, [100] * 10, bin_width=0.05)
        >>> model = sw.SpikeGLMHMM(n_states=2, penalty=10.0, n_starts=1).fit(design)
        >>> model.converged_, model.posterior(design).shape, model.predict(design).shape
        (True, (1000, 2), (1000, 3))
    """

    n_states: int = 3
    _: KW_ONLY
    distribution: str | type[CountDistribution] = _DEFAULT.distribution
    history: str = _DEFAULT.history
    drift: bool = _DEFAULT.drift
    states_differ_in: str = _DEFAULT.states_differ_in
    penalty: str | ArrayLike = _DEFAULT.penalty
    state_penalty: float | None = _DEFAULT.state_penalty
    seed: int = 0
    n_jobs: int = 1
    min_rate: float = _DEFAULT.min_rate
    penalty_folds: int = _DEFAULT.penalty_folds
    n_starts: int = _DEFAULT.n_starts
    start_noise: float = _DEFAULT.start_noise
    tolerance: float = _DEFAULT.tolerance
    max_iterations: int = _DEFAULT.max_iterations
    full_m_step: bool = _DEFAULT.full_m_step
    accelerate: bool = _DEFAULT.accelerate

    def check_settings(self) -> None:
        self._require_number("n_states", 1, _MAX_STATES, whole=True)
        self._require_seed_and_jobs()
        if np.ndim(self.penalty) and (as_finite(self.penalty, "penalty", ("neuron",)) < 0).any():
            raise InputError("penalty must not be negative.")
        self._fitting()

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"distribution": distribution_name(self.distribution)}

    def _fitting(self) -> Fitting:
        """The settings as the config's block, which has no penalty for each neuron."""
        given = {name: getattr(self, name) for name in Fitting.model_fields}
        if np.ndim(self.penalty):
            del given["penalty"]
        return Fitting.parse(given, "SpikeGLMHMM")

    @classmethod
    def from_parameters(
        cls,
        design: SpikeDesign,
        *,
        weights: ArrayLike,
        transitions: ArrayLike,
        initial: ArrayLike | None = None,
        standardised: bool = True,
        distribution: str | type[CountDistribution] = "poisson",
        dispersion: ArrayLike = 0.0,
        history: str = "linear",
    ) -> Self:
        """A model of all the neurons in `design`, with a uniform `initial` unless one is given.

        `weights` (neuron, state, regressor) apply to the regressors as standardised on
        `design`, or else to the raw ones. It has no drift, and by default is the paper's model.
        `dispersion` is one number, or one for each neuron.
        """
        given = as_finite(weights, "weights", WEIGHT_DIMS)
        N, K, D = len(design.neurons), given.shape[1], len(design.regressors)
        if given.shape != (N, K, D):
            raise InputError(f"weights must have shape ({N}, state, {D}), not {given.shape}.")
        dispersions = as_finite(np.atleast_1d(dispersion), "dispersion", ("neuron",))
        if len(dispersions) not in (1, N) or (dispersions < 0).any():
            raise InputError(f"dispersion must be 1 or {N} numbers, none of them negative.")
        model = cls(K, distribution=distribution, history=history, drift=False)
        model.weights_ = given.copy()
        model.transitions_ = as_probabilities(transitions, "transitions", (K, K))
        model.initial_ = as_probabilities(
            np.full(K, 1 / K) if initial is None else initial, "initial", (K,)
        )
        raw = Scaling(np.zeros((N, D)), np.ones((N, D)))
        counts = find_distribution(distribution)()
        if dispersions.any() and not counts.fits_dispersion:
            raise InputError(f"The {counts.name} distribution has no dispersion.")
        scaling, form = None if standardised else raw, model._new_form(design, np.arange(N))
        population = NeuronGLMs(design, np.arange(N), scaling, 1, counts, form=form)
        model._describe(population, np.full(N, dispersions))
        model.drift_weights_ = np.empty((N, 0))
        model.ceiling_ = np.full_like(model.ceiling_, MAX_RATE * design.bin_width)
        model._record_status()
        return model

    def fit(self, design: SpikeDesign, *, start: "SpikeGLMHMM | None" = None) -> Self:
        """Choose the neurons, scaling and penalties, fit the one-state GLM, and run EM from it.

        Args:
            design: From `bin_recording` or `from_counts`.
            start: Supplies all but EM: a one-state model is perturbed for each start, and a model
                with `n_states` states is continued. One with another `history` or `drift` supplies
                only its neurons, penalties and states.
        """
        self.check_settings()
        fitting = self._fitting()
        if start is not None:
            self.require_fitted(start, "start")
            if (given := len(start.initial_)) not in (1, self.n_states):
                raise InputError(f"start must have 1 or {self.n_states} states, not {given}.")
        population = self.training_population(design, start)
        penalty = self._penalty(population, start, fitting)
        first = self._first_parameters(population, start, penalty)
        if self.states_differ_in == "rates" and self.n_states > 1:
            runs = fit_rates(population, first, self.n_states, fitting, self.seed)
        else:
            starts = [first]
            if len(first.initial) < self.n_states:
                starts = draw_starts(population, first.weights, self.n_states, fitting, self.seed)
            runs = [run_em(population, parameters, penalty, fitting) for parameters in starts]
        self._keep_best(population, runs, penalty)
        self._warn()
        return self

    def null_log_likelihood(self, design: SpikeDesign) -> float:
        """`log_likelihood` if each neuron were Poisson, at its mean rate in training."""
        neurons = self.positions_in(design)
        return constant_log_likelihood(design, neurons, self.mean_count_, self.distribution_)

    def predict(self, design: SpikeDesign) -> Floats:
        """(bin, neuron): expected counts, from earlier spikes only."""
        population = self.population(design)
        states = infer(population, self.parameters_).states("predicted")
        if not design.scored.all():
            population = self.population(_all_scored(design))
        return population.expected_counts(states, self.parameters_.weights)

    def log_means(self, design: SpikeDesign) -> Floats:
        """(bin, neuron): the log of `predict`, for a model with one state."""
        if len(self.initial_) > 1:
            raise InputError(f"log_means needs a model with 1 state, not {len(self.initial_)}.")
        self.positions_in(design)
        return self.population(_all_scored(design)).log_means(self.parameters_.weights)

    def simulate(self, design: SpikeDesign, seed: int = 0) -> tuple[SpikeDesign, Ints]:
        """New spikes of the model's neurons for the design's events, and the (bin,) states."""
        neurons, rng = self.positions_in(design), seeded(seed, "spike simulation")
        weights, chain = self._with_drift(self.raw_weights_), self.parameters_.chain
        return sample_spikes(design, neurons, weights, chain, rng, self.distribution_, self.form_)

    def positions_in(self, design: SpikeDesign) -> Ints:
        """Where the model's neurons are in `design`, which must have the model's regressors."""
        require_regressors(design, self.regressors_, self.basis_, self.bin_width_)
        places = {name: place for place, name in enumerate(design.neurons)}
        if lost := [name for name in self.neurons_ if name not in places]:
            raise InputError(f"The design lacks {len(lost)} of the neurons, such as {lost[0]!r}.")
        return np.array([places[name] for name in self.neurons_])

    def population(self, design: SpikeDesign) -> NeuronGLMs:
        """The model's neurons in `design`, standardised as they were in training."""
        neurons, scaling = self.positions_in(design), Scaling(self.mean_, self.sd_)
        counts, form = self.distribution_, self.form_
        return NeuronGLMs(design, neurons, scaling, self._n_threads, counts, form=form)

    @property
    def _n_threads(self) -> int:
        return (os.cpu_count() or 1) if self.n_jobs == -1 else self.n_jobs

    def _count_observations(self, design: SpikeDesign) -> int:
        return int(design.scored.sum())

    def _infer(self, design: SpikeDesign) -> Inference:
        return infer(self.population(design), self.parameters_)

    def _new_form(self, design: SpikeDesign, neurons: Ints) -> Form:
        scales = history_scales(design, neurons) if self.history == "saturating" else None
        return Form(scales, drift_knots(design) if self.drift else np.empty(0))

    def _has_form_of(self, start: "SpikeGLMHMM") -> bool:
        return (start.history_, start.drift) == (self.history, self.drift)

    def training_population(self, design: SpikeDesign, start: "SpikeGLMHMM | None") -> NeuronGLMs:
        """What `fit` fits. It has no ceilings, under which the M-step would not be convex."""
        counts = find_distribution(self.distribution)()
        neurons = start.positions_in(design) if start else active_neurons(design, self.min_rate)
        if start and self._has_form_of(start):
            scaling, form = Scaling(start.mean_, start.sd_), start.form_._replace(ceilings=None)
            glms = NeuronGLMs(design, neurons, scaling, self._n_threads, counts, form=form)
            if counts.name == start.distribution_.name:
                return glms.with_dispersions(start.dispersion_)
        else:
            form = self._new_form(design, neurons)
            glms = NeuronGLMs(design, neurons, None, self._n_threads, counts, form=form)
        return with_pilot_dispersions(glms)

    def _first_parameters(
        self, population: NeuronGLMs, start: "SpikeGLMHMM | None", penalty: Floats
    ) -> Parameters:
        """Those of `start`, or else of the one-state GLM."""
        if start and self._has_form_of(start):
            return start.parameters_
        glm = fit_glm(population, penalty)
        if not start or len(start.initial_) == 1:
            return Parameters(glm, np.ones((1, 1)), np.ones(1))
        weights = start_from_states(population, glm, start.posterior(population.design), penalty)
        return start.parameters_._replace(weights=weights)

    def _penalty(
        self, population: NeuronGLMs, start: "SpikeGLMHMM | None", fitting: Fitting
    ) -> Floats:
        if np.ndim(self.penalty):
            given, n_neurons = np.asarray(self.penalty, float), len(population.design.neurons)
            if len(given) != n_neurons:
                raise InputError(f"penalty has {len(given)} values for {n_neurons} neurons.")
            return given[population.neurons]
        if fitting.penalty != "cv":
            return np.full(len(population.neurons), fitting.penalty)
        if start is not None and hasattr(start, "penalty_"):
            return start.penalty_
        return choose_penalties(population, fitting.penalty_folds, seeded(self.seed, "ridge"))

    def _describe(self, population: NeuronGLMs, dispersions: Floats) -> None:
        design, population = population.design, population.with_dispersions(dispersions)
        self.neurons_ = tuple(design.neurons[neuron] for neuron in population.neurons)
        self.regressors_, self.basis_ = design.regressors, design.basis
        self.subject_, self.session_ = design.subject, design.session
        self.bin_width_, self.distribution_ = design.bin_width, population.distribution
        self.mean_, self.sd_ = population.scaling
        self.mean_count_ = population.totals / design.scored.sum()
        self.history_, self.states_differ_in_ = self.history, self.states_differ_in
        self.dispersion_, self.drift_knots_ = dispersions, population.form.knots
        self.history_scale_, self.ceiling_ = np.empty((len(self.neurons_), 0)), np.empty(0)
        if population.form.scales is not None:
            self.history_scale_ = population.form.scales
            highest = population.table.highest.astype(float)
            self.ceiling_ = rate_ceilings(highest, self.mean_count_, design.bin_width)

    def _keep_best(self, population: NeuronGLMs, runs: list[Run], penalty: Floats) -> None:
        self.start_objectives_ = np.array([run.trace[-1, 1] for run in runs])
        best = runs[int(np.argmax(self.start_objectives_))]
        order, (weights, transitions, initial) = np.argsort(-best.occupancy), best.parameters
        self._describe(population, best.dispersions)
        drift = population.drift_columns
        self.weights_ = weights[:, order, : drift.start] * (self.sd_ > 0)[:, None]
        self.drift_weights_ = weights[:, 0, drift]
        self.transitions_, self.initial_ = transitions[np.ix_(order, order)], initial[order]
        self.occupancy_, self.penalty_, self.trace_ = best.occupancy[order], penalty, best.trace
        self._record_end(best.stop_reason, best.gradient_norm)
