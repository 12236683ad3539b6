"""What a drifting GLM holds once it has parameters. `model.py` finds and applies them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from statewise.choice.covariates.recipe import Recipe
from statewise.choice.drift.parameters import PARTS, TIME_CONSTANTS, DriftParameters
from statewise.choice.inference.parameters import Prior
from statewise.errors import InputError
from statewise.estimator import Estimator
from statewise.support.arrays import Floats

if TYPE_CHECKING:
    import xarray as xr


class FittedDriftModel(Estimator):
    """The attributes of a `DriftingGLM` that end in `_`, and their stored form."""

    def adopt_parameters(self, parameters: DriftParameters, recipe: Recipe | None = None) -> Self:
        """Take `parameters` as given, with no record of a fit."""
        self.parameters_, self.recipe_ = parameters, recipe
        self.labels_: dict[str, list[str]] = {}
        self.prior_: Prior | None = None
        self.n_passes_, self.simulated_ = 0, False
        self._record_status()
        return self

    @property
    def weights_(self) -> Floats:
        """w, the mean weights: (covariate,) for two choices, else (choice − 1, covariate)."""
        weights = self.parameters_.weights
        return weights[0] if len(weights) == 1 else weights

    @property
    def lapses_(self) -> Floats:
        """λ: (choice,), the probability of making each choice whatever the covariates."""
        return self.parameters_.lapses

    @property
    def spreads_(self) -> Floats:
        """(part, covariate): the standard deviations of the fast, slow and daily drift."""
        return self.parameters_.all_spreads

    @property
    def time_constants_(self) -> Floats:
        """The fast and slow parts' in trials, then the slow and daily parts' in sessions."""
        return self.parameters_.time_constants

    @property
    def choices_(self) -> list[str]:
        """The first is the reference, whose weights are 0."""
        return self.recipe_.choices if self.recipe_ else [str(c) for c in range(len(self.lapses_))]

    @property
    def covariates_(self) -> list[str]:
        return covariate_names(self.recipe_, self.labels_, self.parameters_.weights.shape[1])

    def to_dataset(self) -> xr.Dataset:
        import xarray as xr

        at, covariates = self.parameters_, np.array(self.covariates_)
        prior = self.prior_._asdict() if self.prior_ else {}
        return xr.Dataset(
            {
                "weights": (("choice", "covariate"), at.weights, {"units": "logits"}),
                "lapses": ("lapse_choice", at.lapses),
                "spreads": (("part", "drifting"), at.spreads, {"units": "logits"}),
                "time_constants": ("time_constant", at.time_constants),
                "columns": ("drifting", at.columns),
                "log_likelihood": ((), self.log_likelihood_, {"units": "nats"}),
                "gradient_norm": self.gradient_norm_,
                "passes": self.n_passes_,
                **{f"prior_{name}": ("parameter", values) for name, values in prior.items()},
            },
            {
                "choice": self.choices_[1:],
                "lapse_choice": self.choices_,
                "covariate": covariates,
                "drifting": covariates[at.columns],
                "part": list(PARTS),
                "time_constant": list(TIME_CONSTANTS),
            },
            self.dataset_attributes()
            | {
                "recipe": self.recipe_.model_dump_json() if self.recipe_ else "",
                "column_labels": json.dumps(self.labels_),
                "across_sessions": int(at.across_sessions),
                "stop_reason": self.stop_reason_,
                "warnings": json.dumps(self.warnings_),
                "simulated": int(self.simulated_),
            },
        )

    def _restore(self, dataset: xr.Dataset, **labels: Any) -> None:
        if labels:
            raise InputError(
                f"The file holds one model, so there is no {', '.join(labels)} to pick."
            )
        attributes = dataset.attrs
        recipe = Recipe.model_validate_json(text) if (text := attributes["recipe"]) else None
        arrays = {name: dataset[name].values for name in DriftParameters._fields[:-1]}
        parameters = DriftParameters(**arrays, across_sessions=bool(attributes["across_sessions"]))
        self.adopt_parameters(parameters, recipe)
        numbers = float(dataset["log_likelihood"]), float(dataset["gradient_norm"])
        self._record_status(attributes["stop_reason"], *numbers, json.loads(attributes["warnings"]))
        if "prior_mean" in dataset:
            self.prior_ = Prior(dataset["prior_mean"].values, dataset["prior_sd"].values)
        self.labels_ = json.loads(attributes["column_labels"])
        self.n_passes_, self.simulated_ = int(dataset["passes"]), bool(attributes["simulated"])


def covariate_names(recipe: Recipe | None, labels: dict[str, list[str]], width: int) -> list[str]:
    return recipe.names("X") if recipe else labels.get("X") or [f"X[{n}]" for n in range(width)]
