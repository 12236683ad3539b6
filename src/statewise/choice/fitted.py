"""What a choice model holds once it has parameters. `model.py` finds and applies them."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.arguments import arrays_of, as_given, require_matching
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import Recipe
from statewise.choice.fitting.search import Start
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import MIN_SPREAD, Parameters, Prior
from statewise.choice.states.matching import match_by_choices
from statewise.estimator import NOT_FITTED, StateModel
from statewise.support.arrays import Floats, Ints
from statewise.validation.intervals import NORMAL_CRITICAL_VALUE


class FittedChoiceModel(StateModel):
    """The attributes of a `ChoiceGLMHMM` that end in `_`."""

    @abstractmethod
    def default_prior(self, like: Parameters) -> Prior:
        """The prior that the settings give, for parameters of these shapes."""

    def adopt_parameters(self, parameters: Parameters, recipe: Recipe | None = None) -> Self:
        """Take `parameters` as given, with no record of a fit."""
        self.parameters_, self.recipe_ = parameters, recipe
        self.state_names_ = [f"State {k + 1}" for k in range(parameters.n_states)]
        self.prior_ = self.default_prior(parameters)
        self.record_starts([], Start(np.nan, np.nan, np.nan, NOT_FITTED, 0, 0))
        self.occupancy_: Floats = np.full(parameters.n_states, np.nan)
        self.errors_: Parameters | None = None
        self.critical_value_ = NORMAL_CRITICAL_VALUE
        self.simulated_ = False
        self.labels_: dict[str, list[str]] = {}
        return self

    def record_starts(self, starts: list[Start], best: Start) -> None:
        """Keep what became of each start, and take the fit's status from the `best`."""
        self.starts_, self.best_ = starts, best
        self._record_status(best.stop, best.log_likelihood, best.gradient_norm)

    def reorder(self, order: Ints, names: list[str]) -> Self:
        """Make state order[k] the k-th, and call it names[k]."""
        like = self.parameters_
        self.prior_ = Prior(*(like.unflatten(part).reordered(order).flat() for part in self.prior_))
        self.parameters_, self.occupancy_ = like.reordered(order), self.occupancy_[order]
        if self.errors_ is not None:
            self.errors_ = self.errors_.reordered(order)
        self.state_names_ = list(names)
        return self

    def align(self, reference: "FittedChoiceModel", X: Floats) -> Self:
        """Give the states the order and names of the `reference` states that choose most alike."""
        order = match_by_choices(self.parameters_.weights, reference.parameters_.weights, X)
        return self.reorder(order, reference.state_names_)

    def _matching(self, X: Any, y: ArrayLike | None, arrays: dict[str, Any]) -> Design | ChoiceData:
        """The arguments, checked, and made to suit this model."""
        given = as_given(X, y, arrays, self.recipe_)
        if isinstance(given, Design) and self.recipe_:
            return given.as_made_by(self.recipe_)
        require_matching(arrays_of(given), self.parameters_, self.labels_)
        return given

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

    def column_names(self, part: str) -> list[str]:
        """Of "X", "U" or "Z"."""
        if self.recipe_:
            return self.recipe_.names(part)
        width = self.parameters_.widths()[part]
        return self.labels_.get(part) or [f"{part}[{n}]" for n in range(width)]

    @property
    def covariates_(self) -> list[str]:
        """The names of the columns of X."""
        return self.column_names("X")

    @property
    def inputs_(self) -> list[str]:
        """The names of the columns of U."""
        return self.column_names("U")


def _squeezed(array: Floats, axis: int) -> Floats:
    return array.squeeze(axis) if array.shape[axis] == 1 else array
