"""The GLM with drifting weights, as users meet it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.arguments import as_mask, is_labelled, require_no_gaps, require_within_limit
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import Recipe
from statewise.choice.drift.arguments import read_sessions
from statewise.choice.drift.bands import smoothed_paths
from statewise.choice.drift.fitted import FittedDriftModel, covariate_names
from statewise.choice.drift.fitting import climb, default_columns, fresh_start, prior_around, usual
from statewise.choice.drift.inference import Filter, Sessions
from statewise.choice.drift.parameters import (
    USUAL_TIME_CONSTANTS,
    from_arrays,
)
from statewise.choice.drift.simulation import DriftSimulation, simulate_drift
from statewise.choice.fitting.diagnosis import diagnose
from statewise.choice.fitting.search import Fit, Start
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Prior
from statewise.choice.limits import MAX_DRIFTING
from statewise.errors import InputError, suggest
from statewise.support.arrays import Floats, Ints, as_floats
from statewise.support.parallel import seeded, single_threaded_blas
from statewise.validation.intervals import NORMAL_CRITICAL_VALUE

if TYPE_CHECKING:
    import xarray as xr

    from statewise.data.trials import Trials

    Given = Design | Trials | ArrayLike


@dataclass(repr=False, eq=False)
class DriftingGLM(FittedDriftModel):
    """Choices with no states: a GLM with lapses, whose weights wander.

        p(choice c) = λ[c] + (1 − Σλ) softmax((w + fast[t] + slow[t] + daily[t]) · X[t])[c]

    Each part of the drift is Gaussian and reverts to 0. The fast part starts afresh in each
    session, the slow one carries over, and the daily one changes only between sessions. Each
    subject has a path of its own, and all share the parameters.

    Each method takes a `Design`, or the arrays X (trial, covariate) and y (trial,) with the
    keywords `lengths` (session,) and `subjects` (session,). y holds 0, 1, … or NaN for no response.
    A model that was fitted to a design also takes `Trials`.

    Args:
        drifting: The covariates whose weights wander, by name or position. By default all do if
            there are at most 8, and otherwise the stimulus and the bias. `[]` gives a lapse GLM.
        across_sessions: If False, all drift starts afresh in each session, so that a session's
            predictions use no other session.
        prior_sd: σ of the zero-mean Gaussian prior on the mean weights.
        tolerance: Stop when the next step promises fewer nats than this.
        max_passes: The most passes over the data.

    Attributes:
        n_passes_: The passes that the fit took.
        log_likelihood_, converged_, warnings_: How the fit went, as for every `Estimator`.

    Example:
        >>> import numpy as np, statewise as sw
        >>> X = np.column_stack([np.random.default_rng(0).normal(size=3000), np.ones(3000)])
        >>> slow_bias = [[0, 0], [0, 1], [0, 0]]
        >>> true = sw.DriftingGLM.from_parameters(weights=[2, 0], spreads=slow_bias)
        >>> y = true.simulate(X).choices
        >>> model = sw.DriftingGLM().fit(X, y)
        >>> model.converged_, model.weight_paths(X, y)["weight"].shape
        (True, (3000, 2))
    """

    drifting: Sequence[str | int] | None = None
    across_sessions: bool = True
    prior_sd: float = 4.0
    tolerance: float = 1e-2
    max_passes: int = 1_000

    def check_settings(self) -> None:
        self._require_number("prior_sd", 1e-6, 1e6)
        self._require_number("tolerance", 1e-10, 1e6)
        self._require_number("max_passes", 1, 10**9, whole=True)
        if not isinstance(self.across_sessions, bool | np.bool_):
            raise InputError(
                f"across_sessions must be True or False, not {self.across_sessions!r}."
            )
        if self.drifting is None:
            return
        listed = isinstance(self.drifting, list | tuple | range)
        kinds = {np.asarray(one).dtype.kind for one in self.drifting} if listed else {"O"}
        if kinds not in (set(), {"U"}, {"i"}) or np.ndim(self.drifting) != 1:
            raise InputError(
                f"drifting must be a list of covariates' names, or one of their positions, not "
                f"{self.drifting!r}."
            )

    # Making a model

    @classmethod
    def from_parameters(
        cls,
        *,
        weights: ArrayLike,
        lapses: ArrayLike | None = None,
        spreads: ArrayLike | None = None,
        time_constants: ArrayLike = USUAL_TIME_CONSTANTS,
        across_sessions: bool = True,
    ) -> Self:
        """A model with these parameters, in the shapes of the attributes of the same names.

        By default it has no lapses and no drift.
        """
        parameters = from_arrays(weights, lapses, spreads, time_constants, across_sessions)
        model = cls(parameters.columns.tolist(), across_sessions)
        return model.adopt_parameters(parameters)

    def fit(
        self,
        X: Given,
        y: ArrayLike | None = None,
        *,
        masked: ArrayLike | None = None,
        start: DriftingGLM | None = None,
        prior: Prior | None = None,
        **arrays: Any,
    ) -> Self:
        """Maximise the probability of each choice given the earlier ones, and return the model.

        Args:
            X: A design, or the covariates (trial, covariate).
            y: (trial,) the choices, unless X is a design.
            masked: (trial,) True for the trials to hold out. The weights drift on through them.
            start: A model to start from.
            prior: On `parameters_.flat()`, in place of the default one.
            **arrays: `lengths` and `subjects`, unless X is a design.
        """
        if start is not None:
            self.require_fitted(start, "start")
        self.check_settings()
        sessions = read_sessions(X, y, arrays, start)
        if masked is not None:
            sessions = sessions.without(as_mask(masked, sessions.data))
        data, made = sessions.data, sessions.data.choices_made()
        recipe = sessions.design.recipe if sessions.design else None
        if recipe is None and start is None:
            require_no_gaps(made)
        n_choices = len(recipe.choices) if recipe else len(start.choices_ if start else made)
        names = covariate_names(recipe, data.labels, data.X.shape[1])
        centre = usual(
            data, n_choices, self._drifting_columns(data, recipe, names), self.across_sessions
        )
        size = len(centre.flat())
        require_within_limit(size)

        prior = prior or prior_around(centre, self.prior_sd)
        if np.shape(prior) != (2, size):
            raise InputError(f"prior must have a mean and an sd for each of {size} parameters.")
        with single_threaded_blas():
            if start is None:
                first = fresh_start(data, centre, self.prior_sd)
            else:
                first = start.parameters_.as_start_for(centre)
            ascent = climb(sessions, first, prior, self.tolerance, self.max_passes)
            self.adopt_parameters(centre.unflatten(ascent.flat), recipe)
            posterior, gradient, _ = ascent.at_end
            value = posterior - prior.log_density(ascent.flat)[0]
            end = Start(
                value, posterior, float(np.linalg.norm(gradient)), ascent.stop, ascent.passes, 0
            )
            as_glm = Fit(self.parameters_.without_drift(), [end], end)
            doubts = diagnose(as_glm, data, np.ones(1), (names, []), None)
            self._record_status(end.stop, end.log_likelihood, end.gradient_norm, doubts)
        self.labels_, self.prior_, self.n_passes_ = data.labels, prior, ascent.passes
        self.simulated_ = sessions.simulated
        self._warn()
        return self

    def _drifting_columns(self, data: ChoiceData, recipe: Recipe | None, names: list[str]) -> Ints:
        if self.drifting is None:
            return default_columns(data.X, recipe)
        for one in self.drifting:
            if one not in names and one not in range(len(names)):
                raise InputError(
                    f"drifting: there is no covariate {one!r}. {suggest(str(one), names)}"
                )
        columns = {names.index(one) if isinstance(one, str) else one for one in self.drifting}
        if len(columns) > MAX_DRIFTING:
            raise InputError(
                f"drifting has {len(columns)} covariates; the limit is {MAX_DRIFTING}."
            )
        return np.array(sorted(columns), np.int64)

    # Applying it

    def _filter(self, sessions: Sessions) -> Filter:
        return Filter(sessions, self.parameters_).forward(self.parameters_)

    def predict_proba(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Floats:
        """(trial, choice): each choice's probability, given the subject's earlier trials only."""
        return self._filter(read_sessions(X, y, arrays, self)).probabilities()

    def session_log_likelihoods(
        self, X: Given, y: ArrayLike | None = None, **arrays: Any
    ) -> Floats:
        """(session,): in nats, of each choice given the subject's earlier trials only."""
        sessions = read_sessions(X, y, arrays, self)
        return sessions.data.session_sums(self._filter(sessions).log_likelihoods())

    def log_likelihood(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> float:
        """The total of `session_log_likelihoods`."""
        return float(self.session_log_likelihoods(X, y, **arrays).sum())

    def _count_observations(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> int:
        return int(read_sessions(X, y, arrays, self).data.responded.sum())

    def predict_masked(
        self, X: Given, y: ArrayLike | None = None, *, masked: ArrayLike, **arrays: Any
    ) -> Floats:
        """(masked trial, choice): given all the other trials, earlier and later.

        `masked` is (trial,), and True for the trials to predict. Give `fit` the same.
        """
        sessions = read_sessions(X, y, arrays, self)
        mask = as_mask(masked, sessions.data)
        return self._filter(sessions.without(mask)).smoothed_probabilities()[mask]

    def weight_paths(
        self, X: Given, y: ArrayLike | None = None, *, fast: bool = True, **arrays: Any
    ) -> xr.Dataset:
        """Each drifting weight on each trial, given all the trials.

        With `fast=False` the fast part is left out, which shows learning more clearly.

        Returns:
            `weight`, and its 95% band from `low` to `high`, each (trial, covariate) for two
            choices and else (trial, choice, covariate). Trials carry their `subject` and `session`.
        """
        import xarray as xr

        sessions = read_sessions(X, y, arrays, self)
        with single_threaded_blas():
            mean, sd = smoothed_paths(sessions, self.parameters_, self.prior_, fast)
        reach, lengths = NORMAL_CRITICAL_VALUE * sd, sessions.data.lengths
        bands = {"weight": mean, "low": mean - reach, "high": mean + reach}
        session = sessions.design.session if sessions.design else np.arange(len(lengths))
        paths = xr.Dataset(
            {
                name: (("trial", "choice", "covariate"), values, {"units": "logits"})
                for name, values in bands.items()
            },
            {
                "subject": ("trial", sessions.subject.repeat(lengths)),
                "session": ("trial", session.repeat(lengths)),
                "choice": self.choices_[1:],
                "covariate": np.array(self.covariates_)[self.parameters_.columns],
            },
            {"simulated": int(sessions.simulated)},
        )
        return paths.squeeze("choice") if len(self.choices_) == 2 else paths

    def simulate(
        self, X: Given, y: ArrayLike | None = None, *, seed: int = 0, **arrays: Any
    ) -> DriftSimulation:
        """Draw weights' paths and choices: in closed loop from a design, else with X as given.

        Of `y`, which is optional, only the trials with no response are used: they stay so.
        """
        if y is None and not is_labelled(X):
            y = np.zeros(as_floats(X, "X").shape[:1])  # type: ignore[arg-type]
        sessions = read_sessions(X, y, arrays, self)
        return simulate_drift(self.parameters_, sessions, seeded(seed, "simulate"))
