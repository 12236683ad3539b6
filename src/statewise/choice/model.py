"""The GLM-HMM of choices, as users meet it."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.arguments import arrays_of, as_given, is_labelled, require_matching
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.specification import Recipe
from statewise.choice.fitting import starts
from statewise.choice.fitting.diagnosis import diagnose
from statewise.choice.fitting.search import Fit, Method, Search, Start, fit
from statewise.choice.fitting.uncertainty import Uncertainty
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import inference
from statewise.choice.inference.parameters import MIN_SPREAD, Parameters, Prior, from_arrays
from statewise.choice.inference.prediction import choice_log_likelihoods, predict_choices
from statewise.choice.limits import MAX_PARAMETERS, MAX_STARTS, MAX_STATES
from statewise.choice.simulation import Simulation, simulate
from statewise.choice.states.matching import match_by_choices
from statewise.choice.states.naming import Traits, describe_states
from statewise.errors import FitWarning, InputError, NotFitted, suggest
from statewise.hmm.inference import Inference
from statewise.support.arrays import Floats, Ints, as_floats
from statewise.support.parallel import seeded, single_threaded_blas
from statewise.validation.intervals import Samples, critical_value

if TYPE_CHECKING:
    import xarray as xr

    from statewise.data.trials import Trials
    from statewise.store import PathLike

    Given = Design | Trials | ArrayLike


@dataclass(repr=False, eq=False)
class ChoiceGLMHMM:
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
        log_likelihood_: Of the training data, in nats.
        occupancy_: (state,) the mean posterior probability over the training trials.
        starts_: What became of each start. `best_` is the one that was kept.
        warnings_: Reasons to distrust the fit, which `fit` also raises as `FitWarning`.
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

    def __post_init__(self) -> None:
        counts = {"n_states": MAX_STATES, "n_starts": MAX_STARTS, "max_passes": 10**9}
        for name, most in counts.items():
            _require(self, name, (int, np.integer), 1, most)
        _require(self, "seed", (int, np.integer), 0, 2**63)
        _require(self, "tolerance", (int, float, np.number), 1e-10, 1e6)
        if self.n_jobs != -1:
            _require(self, "n_jobs", (int, np.integer), 1, 10**4)
        for name in ("prior_sd", "weight_prior_sd", "transition_prior_sd"):
            if name == "prior_sd" or getattr(self, name) is not None:
                _require(self, name, (int, float, np.number), 1e-6, 1e6)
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
        """A model with these parameters, in the shapes of the attributes of the same names.

        The states keep their order. `baseline` and `initial` are uniform by default.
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
        return model.holding(parameters)

    def holding(self, parameters: Parameters, recipe: Recipe | None = None) -> Self:
        """Take `parameters` as given, with no record of a fit."""
        self.parameters_, self.recipe_ = parameters, recipe
        self.state_names_ = [f"State {k + 1}" for k in range(parameters.n_states)]
        self.prior_ = self.default_prior(parameters)
        self.starts_: list[Start] = []
        self.best_ = Start(np.nan, np.nan, np.nan, "not fitted", 0, 0)
        self.occupancy_: Floats = np.full(parameters.n_states, np.nan)
        self.errors_: Parameters | None = None
        self.critical_value_ = float(critical_value(np.inf))
        self.warnings_: list[str] = []
        self.simulated_ = False
        self.labels_: dict[str, list[str]] = {}
        return self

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
        """Find the MAP estimate, from fresh starts or from `start` and noisy copies of it."""
        self.__post_init__()
        if start is not None and not hasattr(start, "parameters_"):
            raise InputError("start is not fitted: fit it, or make it with from_parameters.")
        given = as_given(X, y, arrays, None if start is None else start.recipe_)
        made = arrays_of(given).choices_made()
        if not isinstance(given, Design) and start is None and len(made) <= made[-1]:
            raise InputError(f"y must number its choices 0, 1, …, but holds {made.tolist()}.")
        self.estimate(given, around=None if start is None else start.parameters_)
        for message in self.warnings_:
            warnings.warn(message, FitWarning, stacklevel=2)
        return self

    def estimate(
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
        if like.size > MAX_PARAMETERS:
            raise InputError(
                f"The model has {like.size:,} parameters; the limit is {MAX_PARAMETERS:,}."
            )
        search = Search(self.method, self.tolerance, self.max_passes, self.n_jobs)
        rng, plan = seeded(self.seed, self.n_states, *keys), starts.Plan([like], [], None)
        if around is not None:
            n_starts = self.n_starts if self.n_states > 1 else 1  # a GLM has one optimum
            plan = starts.around(starts.extended(around, like), data, n_starts, rng)
        elif self.n_states > 1:
            plan = starts.fresh(like, data, self.n_starts, self.default_prior, rng, first)
        belief = prior or self.default_prior(like)
        found = fit(data, plan.starts, belief, search, plan.samples, retries=plan.retries)
        self._record(found, plan.glm, given, recipe, prior)
        self.simulated_ = isinstance(given, Design) and given.simulated
        return self

    def _record(
        self,
        found: Fit,
        glm: Fit | None,
        given: Design | ChoiceData,
        recipe: Recipe | None,
        prior: Prior | None,
    ) -> None:
        data = arrays_of(given)
        self.holding(found.parameters, recipe)
        self.starts_, self.best_ = found.starts, found.best
        self.prior_, self.labels_ = prior or self.prior_, data.labels
        with single_threaded_blas():
            self.occupancy_ = inference(self.parameters_, data).occupancy()
            names = self.covariates_, self.inputs_
            self.warnings_ = list(diagnose(found, data, self.occupancy_, names, glm))
            if prior is None:
                traits = Traits.of(self.parameters_.weights, given)
                self.reorder(*describe_states(traits, self.choices_))

    def reorder(self, order: Ints, names: list[str]) -> Self:
        """Make state order[k] the k-th, and call it names[k]."""
        like = self.parameters_
        self.prior_ = Prior(*(like.like(part).reordered(order).flat() for part in self.prior_))
        self.parameters_, self.occupancy_ = like.reordered(order), self.occupancy_[order]
        self.errors_ = self.errors_ and self.errors_.reordered(order)
        self.state_names_ = list(names)
        return self

    def align(self, reference: ChoiceGLMHMM, X: Floats) -> Self:
        """Give the states the order and names of the `reference` states that choose most alike."""
        order = match_by_choices(self.parameters_.weights, reference.parameters_.weights, X)
        return self.reorder(order, reference.state_names_)

    def unfitted(self, **changes: Any) -> Self:
        """A new model with these settings, but for `changes`."""
        return replace(self, **changes)

    def settings(self) -> dict[str, Any]:
        return {name: np.asarray(value).item() for name, value in self.get_params().items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """For scikit-learn's `clone`."""
        return {f.name: getattr(self, f.name) for f in fields(self)}

    if not TYPE_CHECKING:  # or the type checker would accept any misspelt attribute

        def __getattr__(self, name: str) -> Any:
            if name.endswith("_") and name[0] != "_" and "parameters_" not in vars(self):
                raise NotFitted("The model is not fitted: call fit, or use from_parameters.")
            raise AttributeError(f"A ChoiceGLMHMM has no attribute {name!r}.")

    # What was fitted

    @property
    def weights_(self) -> Floats:
        """W: (state, covariate) for two choices, else (state, choice − 1, covariate)."""
        return _squeezed(self.parameters_.weights, 1)

    @property
    def baseline_(self) -> Floats:
        """B: (origin, destination)."""
        return self.parameters_.baseline

    @property
    def transition_weights_(self) -> Floats:
        """V: (destination, input), or (origin, destination, input) if `pairwise`."""
        return _squeezed(self.parameters_.transition_weights, 0)

    @property
    def initial_(self) -> Floats:
        """π: (state,), the probabilities on a session's first trial."""
        return np.exp(self.parameters_.chain().log_initial)  # type: ignore[no-any-return]

    @property
    def response_time_weights_(self) -> Floats:
        """(state, covariate), for the mean of the log response time."""
        return self.parameters_.timing[:, 0, :-1]

    @property
    def response_time_spread_(self) -> Floats:
        """(state,), the standard deviation of the log response time."""
        return MIN_SPREAD + np.exp(self.parameters_.timing[:, 0, -1:]).ravel()

    @property
    def choices_(self) -> list[str]:
        """The first is the reference, whose weights are 0."""
        n_choices = self.parameters_.weights.shape[1] + 1
        return self.recipe_.choices if self.recipe_ else [str(c) for c in range(n_choices)]

    def column_names(self, part: Literal["X", "U", "Z"]) -> list[str]:
        if self.recipe_:
            return self.recipe_.names(part)
        width = self.parameters_.widths()[part]
        return self.labels_.get(part) or [f"{part}[{n}]" for n in range(width)]

    @property
    def covariates_(self) -> list[str]:
        return self.column_names("X")

    @property
    def inputs_(self) -> list[str]:
        return self.column_names("U")

    @property
    def log_likelihood_(self) -> float:
        return self.best_.log_likelihood

    @property
    def converged_(self) -> bool:
        return self.best_.stop == "converged"

    # Applying it

    def _matching(
        self, X: Given, y: ArrayLike | None, arrays: dict[str, Any]
    ) -> Design | ChoiceData:
        given = as_given(X, y, arrays, self.recipe_)
        if isinstance(given, Design) and self.recipe_:
            return given.as_made_by(self.recipe_)
        require_matching(arrays_of(given), self.parameters_, self.labels_)
        return given

    def _data(self, X: Given, y: ArrayLike | None, arrays: dict[str, Any]) -> ChoiceData:
        return arrays_of(self._matching(X, y, arrays))

    def _infer(self, X: Given, y: ArrayLike | None, arrays: dict[str, Any]) -> Inference:
        return inference(self.parameters_, self._data(X, y, arrays))

    def log_likelihood(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> float:
        """The total in nats, of the choices and of the response times if they are modelled."""
        return self._infer(X, y, arrays).log_likelihood()

    def posterior(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Floats:
        """(trial, state): smoothed probabilities, given the whole session."""
        return self._infer(X, y, arrays).states("smoothed")

    def filtered_states(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Floats:
        """(trial, state): given this trial and the earlier ones."""
        return self._infer(X, y, arrays).states("filtered")

    def predicted_states(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Floats:
        """(trial, state): given the earlier trials only."""
        return self._infer(X, y, arrays).states("predicted")

    def viterbi(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Ints:
        """(trial,): the most probable path of states."""
        return self._infer(X, y, arrays).viterbi()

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
        self.errors_ = self.parameters_.like(uncertainty.error(lambda at: at.centred().flat()))
        self.critical_value_ = float(critical_value(uncertainty.n_samples))
        errors = parameters_dataset(self, self.errors_)
        return errors.assign_attrs(critical_value=self.critical_value_)

    # Keeping it

    def to_dataset(self) -> xr.Dataset:
        from statewise.choice.storage import models_dataset

        return models_dataset({(): self}, {})

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, **labels: str) -> ChoiceGLMHMM:
        from statewise.choice.storage import model_from

        return model_from(dataset, **labels)

    def save(self, path: PathLike) -> None:
        """Write a NetCDF file that `statewise.load` reads."""
        from statewise.store import save_dataset

        save_dataset(self.to_dataset(), path, settings=self.settings())

    def __repr__(self) -> str:
        changed = (f.name for f in fields(self)[1:] if getattr(self, f.name) != f.default)
        settings = ", ".join(f"{name}={getattr(self, name)!r}" for name in ("n_states", *changed))
        if "parameters_" not in vars(self):
            return f"ChoiceGLMHMM({settings})"
        import pandas as pd

        rows = [self.state_names_, self.choices_[1:]]
        index = pd.MultiIndex.from_product(rows) if len(rows[1]) > 1 else rows[0]
        table = pd.DataFrame(self.weights_.reshape(len(index), -1), index, self.covariates_)
        status = f"log-likelihood {self.log_likelihood_:,.2f}, {self.best_.stop}"
        return (
            f"ChoiceGLMHMM({settings}): {status if self.starts_ else 'given parameters'}\n"
            f"Weights against choice {self.choices_[0]!r}:\n{table.round(2)}"
        )


def _require(model: ChoiceGLMHMM, name: str, kinds: Any, least: float, most: float) -> None:
    value: Any = getattr(model, name)
    if isinstance(value, bool) or not isinstance(value, kinds) or not least <= value <= most:
        kind = "a number" if float in kinds else "a whole number"
        raise InputError(f"{name} must be {kind} from {least:g} to {most:g}, not {value!r}.")


def _squeezed(array: Floats, axis: int) -> Floats:
    return array.squeeze(axis) if array.shape[axis] == 1 else array
