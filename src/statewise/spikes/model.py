"""The spike GLM-HMM: one hidden state for the population, and a Poisson GLM for each neuron."""

import json
import os
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from statewise.errors import FitWarning, InputError
from statewise.hmm.inference import Inference
from statewise.spikes.arguments import (
    active_neurons,
    as_probabilities,
    find_neurons,
    require_regressors,
)
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.em import CONVERGED, Parameters, Run, infer, run_em
from statewise.spikes.fitting.neuron_glms import NeuronGLMs, Scaling
from statewise.spikes.fitting.ridge import PENALTIES, choose_penalties, fit_glm
from statewise.spikes.fitting.settings import Fitting, ModelSettings
from statewise.spikes.fitting.starts import draw_starts
from statewise.spikes.simulation import sample_spikes
from statewise.spikes.storage import WEIGHT_DIMS, as_dataset, attributes_in
from statewise.store import PathLike, save_dataset
from statewise.support.arrays import Floats, Ints, as_finite
from statewise.support.parallel import seeded


class SpikeGLMHMM:
    """In state k, neuron n's count in bin t is Poisson with log mean z_tn · weights_[n, k].

    z is the neuron's regressors, standardised on the training bins. Each trial is a sequence.
    As in the paper, log-likelihoods leave out Σ log y!, which no parameter changes.

    Args:
        n_states: 1 gives a plain GLM.
        penalty: ρ in ρ‖w‖²: "cv", a number, or one for each neuron of the design.
        n_jobs: Threads; -1 uses every core. It never changes the result.
        **fitting: Any other key of `Fitting`, the config's `spikes.fitting` block.

    Attributes:
        neurons_, regressors_: Names. Neurons under `min_rate`, and silent ones, are left out.
        weights_: (neuron, state, regressor). States are in order of falling occupancy.
        transitions_: (origin, destination) probabilities for one bin.
        initial_: (state,) probabilities for a trial's first bin.
        mean_, sd_: (neuron, regressor), the standardisation. `raw_weights_` undoes it.
        penalty_: (neuron,).
        trace_: (iteration, `TRACES`) of the best start, whose first row is the start.
        stop_reason_, gradient_norm_: Why EM ended, and the weights' gradient there.
    """

    neurons_: tuple[str, ...]
    regressors_: tuple[str, ...]
    weights_: Floats
    transitions_: Floats
    initial_: Floats
    mean_: Floats
    sd_: Floats
    mean_count_: Floats
    basis_: Floats
    bin_width_: float
    penalty_: Floats
    occupancy_: Floats
    trace_: Floats
    start_objectives_: Floats
    stop_reason_: str
    gradient_norm_: float

    def __init__(
        self,
        n_states: int = 3,
        *,
        penalty: str | ArrayLike = "cv",
        seed: int = 0,
        n_jobs: int = 1,
        **fitting: Any,
    ) -> None:
        own = ModelSettings.parse(
            {"n_states": n_states, "seed": seed, "n_jobs": n_jobs}, "SpikeGLMHMM"
        )
        self.n_states, self.seed = own.n_states, own.seed
        self.n_jobs = own.n_jobs if own.n_jobs > 0 else os.cpu_count() or 1
        self.penalties = as_finite(penalty, "penalty", ("neuron",)) if np.ndim(penalty) else None
        if self.penalties is None:
            fitting["penalty"] = penalty
        elif (self.penalties < 0).any():
            raise InputError("penalty must not be negative.")
        self.fitting = Fitting.parse(fitting, "SpikeGLMHMM")

    @classmethod
    def from_parameters(
        cls,
        design: SpikeDesign,
        *,
        weights: ArrayLike,
        transitions: ArrayLike,
        initial: ArrayLike | None = None,
        standardised: bool = True,
    ) -> Self:
        """A model of all the neurons in `design`, with a uniform `initial` unless one is given.

        `weights` (neuron, state, regressor) apply to the regressors as standardised on
        `design`, or else to the raw ones.
        """
        given = as_finite(weights, "weights", WEIGHT_DIMS)
        N, K, D = len(design.neurons), given.shape[1], len(design.regressors)
        if given.shape != (N, K, D):
            raise InputError(f"weights must have shape ({N}, state, {D}), not {given.shape}.")
        model = cls(K)
        model.weights_ = given.copy()
        model.transitions_ = as_probabilities(transitions, "transitions", (K, K))
        model.initial_ = as_probabilities(
            np.full(K, 1 / K) if initial is None else initial, "initial", (K,)
        )
        raw = Scaling(np.zeros((N, D)), np.ones((N, D)))
        model._describe(NeuronGLMs(design, np.arange(N), None if standardised else raw))
        return model

    def fit(self, design: SpikeDesign, *, start: "SpikeGLMHMM | None" = None) -> Self:
        """Choose the neurons, scaling and penalties, fit the one-state GLM, and run EM from it.

        A `start` supplies all but EM: a one-state model is perturbed for each start, and a model
        with `n_states` states is continued.
        """
        if start is None:
            neurons = active_neurons(design, self.fitting.min_rate)
            population = NeuronGLMs(design, neurons, n_jobs=self.n_jobs)
        else:
            population = start.population(design, self.n_jobs)
        penalty = self._penalty(population, start)
        if start is not None and start.n_states == self.n_states:
            starts = [start.parameters]
        elif start is not None and start.n_states != 1:
            raise InputError(f"start must have 1 or {self.n_states} states, not {start.n_states}.")
        else:
            glm = fit_glm(population, penalty) if start is None else start.weights_
            starts = draw_starts(population, glm, self.n_states, self.fitting, self.seed)
        runs = [run_em(population, parameters, penalty, self.fitting) for parameters in starts]
        self._describe(population)
        self._keep_best(runs, penalty)
        for message in self.warnings_:
            warnings.warn(message, FitWarning, stacklevel=2)
        return self

    def log_likelihood(self, design: SpikeDesign) -> float:
        """In nats, summed over the design's scored bins and the model's neurons."""
        return self._infer(design).log_likelihood()

    def null_log_likelihood(self, design: SpikeDesign) -> float:
        """The same for neurons that always fire at their mean rates in the training bins."""
        rates = np.maximum(self.mean_count_, 1e-12)
        spikes = design.totals()[self.positions_in(design)]
        return float(spikes @ np.log(rates) - design.scored.sum() * rates.sum())

    def posterior(self, design: SpikeDesign) -> Floats:
        """(bin, state): p(state | all of the trial's bins)."""
        return self._infer(design).states("smoothed")

    def filtered_states(self, design: SpikeDesign) -> Floats:
        """(bin, state): p(state | the trial's bins up to and including this one)."""
        return self._infer(design).states("filtered")

    def predicted_states(self, design: SpikeDesign) -> Floats:
        """(bin, state): p(state | the trial's earlier bins)."""
        return self._infer(design).states("predicted")

    def viterbi(self, design: SpikeDesign) -> Ints:
        """(bin,): the most probable path of states."""
        return self._infer(design).viterbi()

    def predict(self, design: SpikeDesign) -> Floats:
        """(bin, neuron): expected counts, from earlier spikes only."""
        population = self.population(design)
        states = infer(population, self.parameters).states("predicted")
        if not design.scored.all():
            population = self.population(replace(design, scored=np.ones(design.n_bins, bool)))
        return population.expected_counts(states, self.weights_)

    def simulate(self, design: SpikeDesign, seed: int = 0) -> tuple[SpikeDesign, Ints]:
        """New spikes of the model's neurons for the design's events, and the (bin,) states."""
        neurons, rng = self.positions_in(design), seeded(seed, "spike simulation")
        return sample_spikes(design, neurons, self.raw_weights_, self.parameters.chain, rng)

    @property
    def parameters(self) -> Parameters:
        self._require_fit()
        return Parameters(self.weights_, self.transitions_, self.initial_)

    @property
    def raw_weights_(self) -> Floats:
        """(neuron, state, regressor): log gain for each unit of the raw regressors."""
        return Scaling(self.mean_, self.sd_).raw(self.weights_)

    @property
    def n_parameters_(self) -> int:
        """The weights of regressors that vary, the transitions and the initial distribution."""
        return int(self.n_states * np.count_nonzero(self.sd_) + self.n_states**2 - 1)

    @property
    def warnings_(self) -> list[str]:
        """What needs care in this fit."""
        messages, name = [], f"The {self.n_states}-state spike model"
        if self.stop_reason_ != CONVERGED:
            messages.append(f"{name} did not converge in {len(self.trace_) - 1} iterations.")
        if unused := int(np.sum(self.occupancy_ < 1e-3)):
            messages.append(
                f"{name} hardly uses {unused} of its states, so they are not identified."
            )
        if self.fitting.penalty == "cv" and (edge := np.sum(self.penalty_ == PENALTIES[-1])):
            messages.append(f"{name}: {edge} neurons chose the weakest penalty, {PENALTIES[-1]:g}.")
        return messages

    def positions_in(self, design: SpikeDesign) -> Ints:
        """Where the model's neurons are in `design`, which must have the model's regressors."""
        self._require_fit()
        require_regressors(design, self.regressors_, self.basis_, self.bin_width_)
        return find_neurons(design, self.neurons_)

    def population(self, design: SpikeDesign, n_jobs: int | None = None) -> NeuronGLMs:
        """The model's neurons in `design`, standardised as they were in training."""
        neurons = self.positions_in(design)
        return NeuronGLMs(design, neurons, Scaling(self.mean_, self.sd_), n_jobs or self.n_jobs)

    def save(self, path: PathLike) -> None:
        save_dataset(self.to_dataset(), path, settings=self.settings)

    @property
    def settings(self) -> dict[str, Any]:
        own = {} if self.penalties is None else {"penalty": self.penalties.tolist()}
        return {"n_states": self.n_states, "seed": self.seed, **self.fitting.plain(), **own}

    def to_dataset(self) -> xr.Dataset:
        self._require_fit()
        dataset = as_dataset(vars(self))
        return dataset.assign_attrs(model="SpikeGLMHMM", model_settings=json.dumps(self.settings))

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        model = cls(**json.loads(dataset.attrs["model_settings"]))
        vars(model).update(attributes_in(dataset))
        return model

    def _require_fit(self) -> None:
        if not hasattr(self, "weights_"):
            raise InputError("The model has no parameters yet: call fit first.")

    def _infer(self, design: SpikeDesign) -> Inference:
        return infer(self.population(design), self.parameters)

    def _penalty(self, population: NeuronGLMs, start: "SpikeGLMHMM | None") -> Floats:
        if self.penalties is not None:
            if len(self.penalties) != (n_neurons := len(population.design.neurons)):
                raise InputError(
                    f"penalty has {len(self.penalties)} values for {n_neurons} neurons."
                )
            return self.penalties[population.neurons]
        if self.fitting.penalty != "cv":
            return np.full(len(population.neurons), self.fitting.penalty)
        if start is not None and hasattr(start, "penalty_"):
            return start.penalty_
        return choose_penalties(population, self.fitting.penalty_folds, seeded(self.seed, "ridge"))

    def _describe(self, population: NeuronGLMs) -> None:
        design = population.design
        self.neurons_ = tuple(design.neurons[neuron] for neuron in population.neurons)
        self.regressors_, self.basis_ = design.regressors, design.basis
        self.bin_width_ = design.bin_width
        self.mean_, self.sd_ = population.scaling
        self.mean_count_ = population.totals / design.scored.sum()

    def _keep_best(self, runs: list[Run], penalty: Floats) -> None:
        self.start_objectives_ = np.array([run.trace[-1, 1] for run in runs])
        best = runs[int(np.argmax(self.start_objectives_))]
        order, (weights, transitions, initial) = np.argsort(-best.occupancy), best.parameters
        self.weights_ = weights[:, order] * (self.sd_ > 0)[:, None]
        self.transitions_, self.initial_ = transitions[np.ix_(order, order)], initial[order]
        self.occupancy_, self.penalty_, self.trace_ = best.occupancy[order], penalty, best.trace
        self.stop_reason_, self.gradient_norm_ = best.stop_reason, best.gradient_norm
