"""The GLM-HMM of choices, as users meet it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.arguments import (
    arrays_of,
    as_given,
    is_labelled,
    require_no_gaps,
    require_within_limit,
)
from statewise.choice.covariates.design import Design
from statewise.choice.fitted import FittedChoiceModel
from statewise.choice.fitting import starts
from statewise.choice.fitting.diagnosis import diagnose
from statewise.choice.fitting.search import Fit, Method, Search, fit
from statewise.choice.fitting.uncertainty import Uncertainty
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import choice_log_likelihoods, inference, predict_choices
from statewise.choice.inference.parameters import Parameters, Prior, from_arrays
from statewise.choice.limits import MAX_STARTS, MAX_STATES
from statewise.choice.simulation import Simulation, simulate
from statewise.choice.states.naming import Traits, describe_states
from statewise.errors import InputError, suggest
from statewise.hmm.inference import Inference
from statewise.support.arrays import Floats, as_floats
from statewise.support.parallel import seeded, single_threaded_blas
from statewise.validation.intervals import Samples, critical_value

if TYPE_CHECKING:
    import xarray as xr

    from statewise.data.trials import Trials

    Given = Design | Trials | ArrayLike


@dataclass(repr=False, eq=False)
class ChoiceGLMHMM(FittedChoiceModel):
    """Choices made in hidden states, whose transitions may depend on inputs.

        p(choice c | state k) ∝ exp(W[k, c] · X[t]), where the first choice has W[k, 0] = 0
        p(state j at t | state i at t − 1) ∝ exp(B[i, j] + V[j] · U[t])

    Each method takes a `Design`, or the arrays X (trial, covariate) and y (trial,) with the
    keywords `U` (trial, input), `lengths` (session,), `response_time` (trial,) and `Z`
    (trial, covariate). y holds 0, 1, … or NaN for no response. A model that was fitted to a
    design also takes `Trials`, and builds their design with its stored scaling.

    Args:
        n_states: K. With one state the model is a GLM.
        prior_sd: σ of the zero-mean Gaussian prior on every parameter.
        weight_prior_sd, transition_prior_sd: σ for W or V alone.
        pairwise: Give each pair of states its own transition weights, V[i, j].
        method: How the MAP estimate is reached. "em" is the paper's algorithm.
        n_starts: The number of starts, of which the best is kept. Fresh starts that disagree get
            further tries.
        tolerance: Stop when the next step promises fewer nats than this.
        max_passes: The most passes over the data for one start.
        seed: Fixes the starts. The result does not depend on `n_jobs`.
        n_jobs: Threads for the starts; −1 uses every core.

    Attributes:
        state_names_: In the canonical order: engaged states, then biased ones, then the rest.
        occupancy_: (state,) the mean posterior probability over the training trials.
        starts_: What became of each start. `best_` is the one that was kept.
        log_likelihood_, converged_, warnings_: How the fit went, as for every `Estimator`.

    Example:
        >>> import numpy as np, statewise as sw
        >>> X = np.column_stack([np.random.default_rng(0).normal(size=2000), np.ones(2000)])
        >>> true = sw.ChoiceGLMHMM.from_parameters(
        ...     weights=[[4, 0], [0.5, -2]], baseline=4 * np.eye(2)
        ... )
        >>> y = true.simulate(X).choices
        >>> model = sw.ChoiceGLMHMM(n_states=2, n_starts=2).fit(X, y)
        >>> model.converged_, model.weights_.shape, model.posterior(X, y).shape
        (True, (2, 2), (2000, 2))
    """

    n_states: int = 2
    prior_sd: float = 4.0
    n_starts: int = 10
    seed: int = 0
    n_jobs: int = 1
    method: Method = "quasi-newton"
    weight_prior_sd: float | None = None
    transition_prior_sd: float | None = None
    pairwise: bool = False
    tolerance: float = 1e-4
    max_passes: int = 5_000

    def check_settings(self) -> None:
        counts = {"n_states": MAX_STATES, "n_starts": MAX_STARTS, "max_passes": 10**9}
        for name, most in counts.items():
            self._require_number(name, 1, most, whole=True)
        self._require_seed_and_jobs()
        self._require_number("tolerance", 1e-10, 1e6)
        for name in ("prior_sd", "weight_prior_sd", "transition_prior_sd"):
            if name == "prior_sd" or getattr(self, name) is not None:
                self._require_number(name, 1e-6, 1e6)
        if self.pairwise not in (True, False):
            raise InputError(f"pairwise must be True or False, not {self.pairwise!r}.")
        if self.method not in (methods := ("quasi-newton", "em")):
            raise InputError(f"method {self.method!r} is unknown. {suggest(self.method, methods)}")

    # Making a model

    @classmethod
    def from_parameters(
        cls,
        *,
        weights: ArrayLike,
        baseline: ArrayLike | None = None,
        transition_weights: ArrayLike | None = None,
        initial: ArrayLike | None = None,
        response_time_weights: ArrayLike | None = None,
        response_time_spread: ArrayLike | None = None,
    ) -> Self:
        """A model with these parameters. The states keep their order.

        Args:
            weights: (state, covariate) for two choices, else (state, choice − 1, covariate).
            baseline: (origin, destination) logits, uniform by default.
            transition_weights: (destination, input), or (origin, destination, input).
            initial: (state,) probabilities, uniform by default.
            response_time_weights: (state, covariate), for the mean of the log response time.
            response_time_spread: (state,), its standard deviation.
        """
        parameters = from_arrays(
            weights,
            baseline,
            transition_weights,
            initial,
            response_time_weights,
            response_time_spread,
        )
        model = cls(parameters.n_states, pairwise=len(parameters.transition_weights) > 1)
        return model.adopt_parameters(parameters)

    def default_prior(self, like: Parameters) -> Prior:
        sd = like.filled(self.prior_sd)
        sd.weights[:] = self.weight_prior_sd or self.prior_sd
        sd.transition_weights[:] = self.transition_prior_sd or self.prior_sd
        return Prior(np.zeros(like.size), sd.flat())

    def fit(
        self,
        X: Given,
        y: ArrayLike | None = None,
        *,
        start: ChoiceGLMHMM | None = None,
        **arrays: ArrayLike | None,
    ) -> Self:
        """Find the MAP estimate, and return the model.

        Args:
            X: A design, or the covariates (trial, covariate).
            y: (trial,) the choices, unless X is a design.
            start: A model to start from, with noisy copies of it, in place of fresh starts.
            **arrays: `U`, `lengths`, `response_time` and `Z`, unless X is a design.
        """
        self.check_settings()
        if start is not None:
            self.require_fitted(start, "start")
        given = as_given(X, y, arrays, None if start is None else start.recipe_)
        made = arrays_of(given).choices_made()
        if not isinstance(given, Design) and start is None:
            require_no_gaps(made)
        self.fit_quietly(given, around=None if start is None else start.parameters_)
        self._warn()
        return self

    def fit_quietly(
        self,
        given: Design | ChoiceData,
        *,
        around: Parameters | None = None,
        first: Parameters | None = None,
        prior: Prior | None = None,
        keys: tuple[object, ...] = (),
    ) -> Self:
        """`fit`, for the library's own procedures: it records warnings and raises none.

        Args:
            around: Start from this and noisy copies of it, in place of fresh starts.
            first: A start to try before the fresh ones; it counts towards `n_starts`.
            prior: In place of the zero-mean prior. It tells the states apart, so they keep
                their order.
            keys: Added to the seed.
        """
        data, recipe = (given.data, given.recipe) if isinstance(given, Design) else (given, None)
        n_choices = len(recipe.choices) if recipe else max(data.highest_choice, 1) + 1
        if around is not None:
            n_choices = max(n_choices, around.weights.shape[1] + 1)
        like = starts.blank(data, self.n_states, n_choices, self.pairwise)
        require_within_limit(like.size)
        search = Search(self.method, self.tolerance, self.max_passes, self.n_jobs)
        rng, plan = seeded(self.seed, self.n_states, *keys), starts.Plan([like], [], None)
        if around is not None:
            n_starts = self.n_starts if self.n_states > 1 else 1  # a GLM has one optimum
            plan = starts.around(starts.extended(around, like), data, n_starts, rng)
        elif self.n_states > 1:
            plan = starts.fresh(like, data, self.n_starts, self.default_prior, rng, first)
        belief = prior or self.default_prior(like)
        found = fit(data, plan.starts, belief, search, plan.samples, retries=plan.retries)
        self._record(found, plan.glm, given, prior)
        return self

    def _record(
        self, found: Fit, glm: Fit | None, given: Design | ChoiceData, prior: Prior | None
    ) -> None:
        data = arrays_of(given)
        self.adopt_parameters(found.parameters)
        if isinstance(given, Design):
            self.recipe_, self.simulated_ = given.recipe, given.simulated
        self.record_starts(found.starts, found.best)
        self.prior_, self.labels_ = prior or self.prior_, data.labels
        with single_threaded_blas():
            self.occupancy_ = inference(self.parameters_, data).occupancy()
            names = self.covariates_, self.inputs_
            self.warnings_ = list(diagnose(found, data, self.occupancy_, names, glm))
            if prior is None and data.responded.any():  # a state is named by its choices
                traits = Traits.of(self.parameters_.weights, given)
                self.reorder(*describe_states(traits, self.choices_, self.recipe_))

    # Applying it

    def _data(self, X: Given, y: ArrayLike | None, arrays: dict[str, Any]) -> ChoiceData:
        return arrays_of(self._matching(X, y, arrays))

    def _infer(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Inference:
        return inference(self.parameters_, self._data(X, y, arrays))

    def _count_observations(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> int:
        return int(self._data(X, y, arrays).responded.sum())

    def predict_proba(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Floats:
        """(trial, choice): each choice's probability, given the earlier trials only."""
        return predict_choices(self.parameters_, self._data(X, y, arrays))

    def session_log_likelihoods(
        self, X: Given, y: ArrayLike | None = None, **arrays: Any
    ) -> Floats:
        """(session,): of the choices alone, each given the earlier trials only."""
        data = self._data(X, y, arrays)
        return data.session_sums(choice_log_likelihoods(self.parameters_, data))

    def simulate(
        self, X: Given, y: ArrayLike | None = None, *, seed: int = 0, **arrays: Any
    ) -> Simulation:
        """Draw states and choices: in closed loop from a design, else with X and U as given.

        Of `y`, which is optional, only the trials with no response are used: they stay so.
        """
        if not is_labelled(X):
            n_trials = len(as_floats(X, "X")) if y is None else len(y)  # type: ignore[arg-type]
            y = np.zeros(n_trials) if y is None else y
            if self.parameters_.timing.size:
                arrays = {"response_time": np.ones(n_trials)} | arrays
        return simulate(self.parameters_, self._matching(X, y, arrays), seeded(seed, "simulate"))

    def uncertainty(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Uncertainty:
        """From the training data: its `interval` method serves any function of the parameters."""
        given = self._matching(X, y, arrays)
        data = arrays_of(given)
        if abs(inference(self.parameters_, data).log_likelihood() - self.log_likelihood_) > 0.1:
            raise InputError("Standard errors need the data that the model was fitted to.")
        subject = given.subject if isinstance(given, Design) else np.zeros(len(data.lengths))
        return Uncertainty.of(self.parameters_, self.prior_, data, Samples.from_subjects(subject))

    def standard_errors(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> xr.Dataset:
        """Sandwich standard errors on the training data, which `save` then keeps.

        The samples are the subjects or, with fewer than three or with plain arrays, the sessions.
        A 95% interval reaches the attribute `critical_value` times the error to each side. Logits
        are defined only up to a shift, so the errors of B, V and π are for values centred over the
        destination state.
        """
        from statewise.choice.storage import parameters_dataset

        uncertainty = self.uncertainty(X, y, **arrays)
        self.errors_ = self.parameters_.unflatten(uncertainty.error(lambda at: at.centred().flat()))
        self.critical_value_ = float(critical_value(uncertainty.n_samples))
        errors = parameters_dataset(self, self.errors_)
        return errors.assign_attrs(critical_value=self.critical_value_)

    # Keeping it. `storage` is imported late since xarray is slow to load, and a fit needs none.

    def to_dataset(self) -> xr.Dataset:
        from statewise.choice.storage import models_dataset

        return models_dataset({(): self}, {})

    def _restore(self, dataset: xr.Dataset, **labels: Any) -> None:
        from statewise.choice.storage import restore_fit

        restore_fit(self, dataset, labels)

    def __repr__(self) -> str:
        if not self.has_parameters:
            return super().__repr__()
        import pandas as pd

        rows = [self.state_names_, self.choices_[1:]]
        index = pd.MultiIndex.from_product(rows) if len(rows[1]) > 1 else rows[0]
        table = pd.DataFrame(self.weights_.reshape(len(index), -1), index, self.covariates_)
        heading = f"Weights against choice {self.choices_[0]!r}:"
        return f"{super().__repr__()}\n{heading}\n{table.round(2)}"
