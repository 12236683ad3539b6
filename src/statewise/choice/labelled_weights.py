"""The weights of each state as they are reported: labelled, and with 95% intervals."""

from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.covariates.scaling import describe_units
from statewise.choice.fitting.uncertainty import Uncertainty
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.support.arrays import Floats
from statewise.validation.intervals import ESTIMATES

LOGITS = {"units": "logits"}
WEIGHT_DIMS = {
    "weights": ("state", "against", "covariate"),
    "transition_weights": ("state", "input"),
}


def shown_weights(parameters: Parameters, name: str) -> Floats:
    """W, or V centred over the states (and averaged over origins, if each has its own)."""
    if name == "weights":
        return parameters.weights
    return np.asarray(parameters.centred().transition_weights.mean(axis=0))


def weight_intervals(uncertainty: Uncertainty, name: str) -> Floats:
    return uncertainty.interval(lambda at: shown_weights(at, name))


def with_interval(name: str, dims: tuple[str, ...], estimates: Floats) -> dict[str, Any]:
    """Two variables in logits: the values, and `<name>_interval` along `estimate`."""
    return {
        name: (dims, estimates[0], LOGITS),
        f"{name}_interval": (("estimate", *dims), estimates, LOGITS),
    }


def model_weights(model: ChoiceGLMHMM, uncertainty: Uncertainty | None = None) -> xr.Dataset:
    """`weights` and `transition_weights` with their intervals, and which inputs are bumps.

    With no `uncertainty` the intervals come from the model's standard errors, if it has any.
    """
    declared = model.recipe_.compiled.columns["U"] if model.recipe_ else []
    bumps = {name for name, covariate, _ in declared if covariate.bump}
    labels = {
        "estimate": ESTIMATES,
        "state": model.state_names_,
        "choice": model.choices_,
        "against": model.choices_[1:],  # each choice but the first, against the first
        "covariate": model.covariates_,
        "input": np.array(model.inputs_, str),
    }
    summary = xr.Dataset({"is_bump": ("input", np.isin(model.inputs_, list(bumps)))}, labels)
    if model.recipe_:
        for name, part in {"weights": "X", "transition_weights": "U"}.items():
            summary.attrs[f"units_of_{name}"] = describe_units(model.recipe_, part)
    errors = model.errors_ or model.parameters_.filled(np.nan)
    for name, dims in WEIGHT_DIMS.items():
        if uncertainty is None:
            value = shown_weights(model.parameters_, name)
            error = errors.weights if name == "weights" else errors.transition_weights.mean(axis=0)
            margin = model.critical_value_ * error
            estimates = np.array([value, value - margin, value + margin])
        else:
            estimates = weight_intervals(uncertainty, name)
        summary.update(with_interval(name, dims, estimates))
    return summary
