"""What every model shares: its settings, its fit's status, its verbs and its saving.

A new model is a `@dataclass(repr=False, eq=False)` whose fields are its settings. It derives from
`Estimator` or, if it has hidden states, from `StateModel`, and writes their abstract methods.
A line in `statewise/__init__.py` then lets `load` open it, and one in tests/test_estimator.py puts
it under the contract. The habits are scikit-learn's, which is not needed.
"""

from __future__ import annotations

import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import Field, fields
from math import nan
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from statewise.errors import FitWarning, InputError, NotFitted, suggest

if TYPE_CHECKING:
    import xarray as xr

    from statewise.hmm.inference import Inference
    from statewise.store import PathLike
    from statewise.support.arrays import Floats, Ints

CONVERGED, NOT_FITTED = "converged", "not fitted"


class Estimator(ABC):
    """The constructor holds the settings, unchanged. What a fit finds ends in `_`.

    Attributes:
        stop_reason_: Why the search ended, or "not fitted" if the parameters were given.
        log_likelihood_: Of the training data, in nats.
        gradient_norm_: Of the objective, where the search ended.
        warnings_: Reasons to distrust the fit, which `fit` also raises as `FitWarning`.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    # Settings

    def __new__(cls, *_: Any, **settings: Any) -> Self:
        """Offer the nearest name for a misspelt setting, which Python's own error does not."""
        for name in settings:
            if name not in (known := [field.name for field in fields(cls)]):
                raise InputError(f"There is no setting {name!r}. {suggest(name, known)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        self.check_settings()

    @abstractmethod
    def check_settings(self) -> None:
        """Refuse a setting that cannot be used. `fit` calls it too, as any may be assigned."""

    def _require_number(self, name: str, least: float, most: float, *, whole: bool = False) -> None:
        value: Any = getattr(self, name)
        kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
        if isinstance(value, bool) or not isinstance(value, kinds) or not least <= value <= most:
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{name} must be {kind} from {least:g} to {most:g}, not {value!r}.")

    def _require_seed_and_jobs(self) -> None:
        self._require_number("seed", 0, 2**63 - 1, whole=True)
        if self.get_params().get("n_jobs", -1) != -1:
            self._require_number("n_jobs", 1, 10**4, whole=True)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name. `deep` is for scikit-learn, and changes nothing."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **changes: Any) -> Self:
        """Change settings for the next `fit`. If one is refused, none changes."""
        self.unfitted_copy(**changes)
        vars(self).update(changes)
        return self

    def unfitted_copy(self, **changes: Any) -> Self:
        """A new model with these settings, but for `changes`."""
        return type(self)(**self.get_params() | changes)

    def settings(self) -> dict[str, Any]:
        """Those that bear on the result, which `n_jobs` does not, as JSON-ready values."""
        given = self.get_params().items()
        return {name: np.asarray(value).tolist() for name, value in given if name != "n_jobs"}

    # Fitting

    @abstractmethod
    def fit(self, *data: Any, **options: Any) -> Self:
        """Begins with `check_settings`, calls `_record_status`, and ends with `_warn`."""

    def _record_status(
        self,
        stop_reason: str = NOT_FITTED,
        log_likelihood: float = nan,
        gradient_norm: float = nan,
        messages: Iterable[str] = (),
    ) -> None:
        """From here on the model has parameters. The defaults are for ones that were given."""
        self.stop_reason_, self.log_likelihood_ = stop_reason, log_likelihood
        self.gradient_norm_, self.warnings_ = gradient_norm, list(messages)

    def _warn(self) -> None:
        for message in self.warnings_:
            warnings.warn(message, FitWarning, stacklevel=3)

    @property
    def converged_(self) -> bool:
        """Whether the search ended at an optimum. False if the parameters were given."""
        return self.stop_reason_ == CONVERGED

    @property
    def has_parameters(self) -> bool:
        """Whether the model was fitted, loaded, or made by `from_parameters`."""
        return "stop_reason_" in vars(self)

    @classmethod
    def require_fitted(cls, given: object, name: str) -> None:
        """Refuse the argument `name` unless it is a model of this kind, with parameters."""
        if not isinstance(given, cls):
            raise InputError(f"{name} must be a {cls.__name__}, not {type(given).__name__}.")
        if not given.has_parameters:
            raise NotFitted(f"{name} is not fitted: fit it, or make it with from_parameters.")

    if not TYPE_CHECKING:  # or the type checker would accept any misspelt attribute

        def __getattr__(self, name: str) -> Any:
            if name.endswith("_") and name[0] != "_" and not self.has_parameters:
                raise NotFitted("The model is not fitted: call fit first, or use from_parameters.")
            raise AttributeError(f"This {type(self).__name__} has no attribute {name!r}.")

    # Scoring

    @abstractmethod
    def log_likelihood(self, *data: Any, **arrays: Any) -> float:
        """The total, in nats."""

    @abstractmethod
    def _count_observations(self, *data: Any, **arrays: Any) -> int:
        """How many trials or bins count in `log_likelihood`."""

    def score(self, *data: Any, **arrays: Any) -> float:
        """The log-likelihood in nats for each trial with a response, or for each scored bin."""
        total = self.log_likelihood(*data, **arrays)
        count = self._count_observations(*data, **arrays)
        return total / count if count else nan

    # Saving

    @abstractmethod
    def to_dataset(self) -> xr.Dataset:
        """All that was fitted, with the attributes of `dataset_attributes`."""

    @abstractmethod
    def _restore(self, dataset: xr.Dataset, **labels: Any) -> None:
        """Set the fitted attributes from what `to_dataset` made."""

    def dataset_attributes(self) -> dict[str, Any]:
        """What tells `load` which model to make, and with which settings."""
        return {"model": type(self).__name__, "model_settings": json.dumps(self.settings())}

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, **labels: Any) -> Self:
        """The model in `dataset`. Of several, `labels` pick one, as in `subject="m1"`."""
        model = cls(**json.loads(dataset.attrs["model_settings"]))
        model._restore(dataset, **labels)
        return model

    def save(self, path: PathLike) -> None:
        """Write a NetCDF file that `statewise.load` reads."""
        from statewise.store import save_dataset  # xarray is slow to import, and a fit needs none

        self.check_settings()
        save_dataset(self.to_dataset(), path, settings=self.settings())

    def __repr__(self) -> str:
        """The first setting and those that are not at their defaults, and how the fit ended."""
        defaults: dict[str, Any] = {field.name: field.default for field in fields(self)}
        shown = [
            f"{name}={value!r}"
            for n, (name, value) in enumerate(self.get_params().items())
            if n == 0 or not np.array_equal(value, defaults[name])
        ]
        call = f"{type(self).__name__}({', '.join(shown)})"
        if not self.has_parameters:
            return call
        if self.stop_reason_ == NOT_FITTED:
            return f"{call}: given parameters"
        return f"{call}: log-likelihood {self.log_likelihood_:,.2f}, {self.stop_reason_}"


class StateModel(Estimator):
    """A model with hidden states. Each verb takes the same data as `fit`.

    For choices a row is a trial and a sequence is a session; for spikes, a bin and a trial.
    """

    @abstractmethod
    def _infer(self, *data: Any, **arrays: Any) -> Inference:
        """The fitted chain and emissions, on these data."""

    def log_likelihood(self, *data: Any, **arrays: Any) -> float:
        """The total in nats, of all that the model explains."""
        return self._infer(*data, **arrays).log_likelihood()

    def posterior(self, *data: Any, **arrays: Any) -> Floats:
        """(row, state): p(state | the whole sequence)."""
        return self._infer(*data, **arrays).states("smoothed")

    def filtered_states(self, *data: Any, **arrays: Any) -> Floats:
        """(row, state): p(state | this row and the earlier ones of its sequence)."""
        return self._infer(*data, **arrays).states("filtered")

    def predicted_states(self, *data: Any, **arrays: Any) -> Floats:
        """(row, state): p(state | the earlier rows of its sequence)."""
        return self._infer(*data, **arrays).states("predicted")

    def viterbi(self, *data: Any, **arrays: Any) -> Ints:
        """(row,): the most probable path of states."""
        return self._infer(*data, **arrays).viterbi()
