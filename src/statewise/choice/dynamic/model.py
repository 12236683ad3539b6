"""The dynamic GLM-HMM, as users meet it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.arguments import (
    arrays_of,
    as_given,
    as_mask,
    as_subjects,
    is_labelled,
    require_no_gaps,
)
from statewise.choice.covariates.design import Design
from statewise.choice.dynamic.fitting import fit_paths
from statewise.choice.dynamic.likelihood import Daily, as_static
from statewise.choice.dynamic.paths import Paths, simulate_sessions, strayed_states
from statewise.choice.dynamic.walk import Calendar
from statewise.choice.fitted import FittedChoiceModel
from statewise.choice.fitting.diagnosis import diagnose
from statewise.choice.fitting.search import Fit
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.likelihood import choice_log_likelihoods, inference, predict_choices
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.simulation import Simulation
from statewise.errors import InputError
from statewise.hmm.inference import Inference
from statewise.support.arrays import Array, Floats, Ints, as_floats
from statewise.support.parallel import seeded, single_threaded_blas

if TYPE_CHECKING:
    import xarray as xr

    from statewise.choice.model import Given


@dataclass(repr=False, eq=False)
class DynamicGLMHMM(FittedChoiceModel):
    """A GLM-HMM whose states' weights follow a random walk over each subject's sessions.

        W[session] ~ Normal(W[the subject's previous session], walk_sd²)

    A static GLM-HMM, fitted to all subjects together, gives the cohort's states and their names.
    Each subject's path passes near the cohort's weights in its middle session. All subjects and
    sessions share the transitions, which may depend on inputs, but for a preference for each state.
    That is added to the logit of moving into the state, and has a walk of its own, so that a change
    in how often a state is visited does not pass for a change in its weights.

    Each method takes a `Design`, or the arrays X (trial, covariate) and y (trial,) with the
    keywords `U` (trial, input), `lengths` (session,) and `subjects` (session,). Each subject's
    sessions must be in the order of time. The model knows a session by its subject and its name,
    which in arrays is its number. A new session takes the weights of the fitted ones on either side
    of it or, if it comes with none, its subject's last weights. A new subject takes the cohort's.

    Args:
        n_states: K. With one state the model is a GLM that changes from day to day.
        walk_sd: σ of a weight's step from one session to the next. By default each covariate gets
            the σ that the training data support best. With 0, each subject's weights are static.
        prior_sd, n_starts, seed, n_jobs: For the static fit, as in `ChoiceGLMHMM`.
        tolerance: Stop when the next step promises fewer nats than this.
        max_passes: The most passes over the data for one climb.

    Attributes:
        walk_sd_: (covariate,) the σ that was used. `preference_sd_` is the preferences'.
        weights_: The cohort's. `weight_paths` gives each session's.
        state_names_, baseline_, transition_weights_, occupancy_: As in `ChoiceGLMHMM`.
        log_likelihood_, converged_, warnings_: How the fit went, as for every `Estimator`.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> model = sw.DynamicGLMHMM(n_states=2, n_starts=2).fit(example_design())
        >>> model.converged_, model.weight_paths()["weight"].dims
        (True, ('session', 'state', 'choice', 'covariate'))
    """

    n_states: int = 2
    walk_sd: float | None = None
    prior_sd: float = 4.0
    n_starts: int = 10
    seed: int = 0
    n_jobs: int = 1
    tolerance: float = 1e-2
    max_passes: int = 1_000

    def _static_model(self) -> ChoiceGLMHMM:
        return ChoiceGLMHMM(self.n_states, self.prior_sd, self.n_starts, self.seed, self.n_jobs)

    def check_settings(self) -> None:
        self._static_model()
        self._require_number("tolerance", 1e-10, 1e6)
        self._require_number("max_passes", 1, 10**9, whole=True)
        if self.walk_sd is not None:
            self._require_number("walk_sd", 0, 1e3)

    def default_prior(self, like: Parameters) -> Prior:
        return self._static_model().default_prior(like)

    def fit(
        self,
        X: Given,
        y: ArrayLike | None = None,
        *,
        masked: ArrayLike | None = None,
        start: ChoiceGLMHMM | None = None,
        **arrays: Any,
    ) -> Self:
        """Find the walk's size and the MAP estimate of the paths, and return the model.

        Args:
            X: A design, or the covariates (trial, covariate).
            y: (trial,) the choices, unless X is a design.
            masked: (trial,) True for the trials to hold out. A session that is held out whole
                takes its weights from its neighbours.
            start: The cohort's static fit, if it is at hand. It must not have seen `masked` trials.
            **arrays: `U`, `lengths` and `subjects`, unless X is a design.
        """
        self.check_settings()
        subjects = arrays.pop("subjects", None)
        if start is None:
            given = as_given(X, y, arrays, None)
        else:
            ChoiceGLMHMM.require_fitted(start, "start")
            if (K := start.parameters_.n_states) != self.n_states:
                raise InputError(f"start has {K} states, but n_states is {self.n_states}.")
            given = start._matching(X, y, arrays)
        data, labels = arrays_of(given), _session_labels(given, subjects)
        if data.Z.shape[1]:
            raise InputError("DynamicGLMHMM does not model response times: leave them out.")
        if masked is not None:
            data = replace(data, y=np.where(as_mask(masked, data), np.nan, data.y))
        made = data.choices_made()
        if start is None and not isinstance(given, Design):
            require_no_gaps(made)
        given = replace(given, data=data) if isinstance(given, Design) else data
        self.fit_quietly(given, start or self._static_model().fit_quietly(given), *labels)
        self._warn()
        return self

    def fit_quietly(
        self, given: Design | ChoiceData, cohort: ChoiceGLMHMM, subject: Array, session: Array
    ) -> Self:
        """`fit`, for the library's own procedures: it records warnings and raises none."""
        data, design = arrays_of(given), given if isinstance(given, Design) else None
        search = self.walk_sd, self.tolerance, self.max_passes
        with single_threaded_blas():
            found = fit_paths(
                data, Calendar.of(subject), cohort.parameters_, cohort.prior_, *search
            )
            self.adopt_parameters(found.parameters, design.recipe if design else cohort.recipe_)
            self.record_starts([found.end], found.end)
            at, (weights, preferences) = found.parameters, found.daily
            self.paths_ = Paths(subject, session, weights, found.errors.weights, preferences)
            self.walk_sd_, self.preference_sd_ = found.steps[:-1], float(found.steps[-1])
            self.prior_, self.labels_ = cohort.prior_, data.labels
            self.state_names_ = list(cohort.state_names_)
            self.simulated_ = design is not None and design.simulated
            self.occupancy_ = inference(*as_static(at, found.daily, data)).occupancy()
            names, ended = (self.covariates_, self.inputs_), Fit(at, [found.end], found.end)
            self.warnings_ = [
                *diagnose(ended, data, self.occupancy_, names, None),
                *strayed_states(self.paths_, at.weights, data.X),
            ]
        return self

    def reorder(self, order: Ints, names: list[str]) -> Self:
        subject, name, *by_state = self.paths_
        self.paths_ = Paths(subject, name, *(values[:, order] for values in by_state))
        return super().reorder(order, names)

    # Applying it

    def _with_daily(
        self, X: Given, y: ArrayLike | None, subjects: ArrayLike | None = None, **arrays: Any
    ) -> tuple[Design | ChoiceData, Daily]:
        given = self._matching(X, y, arrays)
        labels = _session_labels(given, subjects)
        return given, self.paths_.of_sessions(*labels, self.parameters_)

    def _as_static(
        self, X: Given, y: ArrayLike | None, **arrays: Any
    ) -> tuple[Parameters, ChoiceData]:
        given, daily = self._with_daily(X, y, **arrays)
        return as_static(self.parameters_, daily, arrays_of(given))

    def _infer(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Inference:
        return inference(*self._as_static(X, y, **arrays))

    def _count_observations(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> int:
        return int(arrays_of(self._with_daily(X, y, **arrays)[0]).responded.sum())

    def predict_proba(self, X: Given, y: ArrayLike | None = None, **arrays: Any) -> Floats:
        """(trial, choice): given the session's weights, and its earlier trials."""
        return predict_choices(*self._as_static(X, y, **arrays))

    def session_log_likelihoods(
        self, X: Given, y: ArrayLike | None = None, **arrays: Any
    ) -> Floats:
        """(session,): in nats. It is a held-out score for the sessions that `fit` had masked."""
        static, logits = self._as_static(X, y, **arrays)
        return logits.session_sums(choice_log_likelihoods(static, logits))

    def weight_paths(self) -> xr.Dataset:
        """The weights in each fitted session.

        Returns:
            `weight`, and its 95% band from `low` to `high`, each (session, state, choice,
            covariate). Sessions carry their `subject`, their `name` and their `number` from 1.
        """
        paths = self.paths_.with_bands().assign_coords(
            state=self.state_names_, choice=self.choices_[1:], covariate=self.covariates_
        )
        return paths.assign_attrs(simulated=int(self.simulated_))

    def simulate(
        self, X: Given, y: ArrayLike | None = None, *, seed: int = 0, **arrays: Any
    ) -> Simulation:
        """Draw states and choices along the fitted paths, as `ChoiceGLMHMM.simulate` does."""
        if y is None and not is_labelled(X):
            y = np.zeros(as_floats(X, "X").shape[:1])  # type: ignore[arg-type]
        given, daily = self._with_daily(X, y, **arrays)
        return simulate_sessions(self.parameters_, daily, given, seeded(seed, "simulate"))

    # Keeping it

    def to_dataset(self) -> xr.Dataset:
        from statewise.choice.storage import models_dataset

        stored = models_dataset({(): self}, {}).assign(self.paths_.variables())
        return stored.assign(
            walk_sd=("covariate", self.walk_sd_), preference_sd=self.preference_sd_
        )

    def _restore(self, dataset: xr.Dataset, **labels: Any) -> None:
        from statewise.choice.storage import restore_fit

        restore_fit(self, dataset, labels)
        self.paths_, self.walk_sd_ = Paths.from_dataset(dataset), dataset["walk_sd"].values
        self.preference_sd_ = float(dataset["preference_sd"])


def _session_labels(given: Design | ChoiceData, subjects: ArrayLike | None) -> tuple[Array, Array]:
    """Each session's subject and name."""
    if not isinstance(given, Design):
        subject = as_subjects(subjects, given)
        return subject, (Calendar.of(subject).number + 1).astype(str)
    if subjects is not None:
        raise InputError("A design or trial table holds its subjects itself: pass it alone.")
    return given.subject, given.session
