"""Models, with their warnings, and designs as labelled xarray datasets, and back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import Recipe
from statewise.choice.fitted import FittedChoiceModel
from statewise.choice.fitting.search import Start
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.errors import InputError
from statewise.support.arrays import Array

Variables = dict[str, tuple[tuple[str, ...], Array]]

_PARTS = {"covariate": "X", "input": "U", "time_covariate": "Z"}  # the dimension of their columns
GAPS = {"f": (np.nan, float), "i": (-1, int), "U": ("", object)}  # by NumPy's kind of type
_UNITS = {  # by the ending of a variable's name; the first that matches counts
    "response_time_weights": "log seconds",
    "log_likelihood": "nats",
    "log_posterior": "nats",
    "weights": "logits",
    "logits": "logits",
}


def parameter_variables(parameters: Parameters, prefix: str = "") -> Variables:
    """Each part with its dimensions. `state` is the destination of a transition."""
    V, timing = parameters.transition_weights, parameters.timing
    moves = (("origin", "state", "input"), V) if len(V) > 1 else (("state", "input"), V[0])
    variables: Variables = {
        "initial_logits": (("state",), parameters.initial_logits),
        "baseline": (("origin", "state"), parameters.baseline),
        "transition_weights": moves,
        "weights": (("state", "choice", "covariate"), parameters.weights),
    }
    if timing.size:
        variables["response_time_weights"] = (("state", "time_covariate"), timing[:, 0, :-1])
        variables["response_time_log_spread"] = (("state",), timing[:, 0, -1])
    return {prefix + name: variable for name, variable in variables.items()}


def parameters_from(dataset: xr.Dataset, prefix: str = "") -> Parameters:
    """The inverse of `parameter_variables`."""
    initial, baseline, V, W = (dataset[prefix + name].values for name in Parameters._fields[:4])
    timing = np.zeros((len(initial), 0))
    if prefix + "response_time_weights" in dataset:
        weights = dataset[prefix + "response_time_weights"].values
        timing = np.column_stack([weights, dataset[prefix + "response_time_log_spread"].values])
    return Parameters(initial, baseline, V if V.ndim == 3 else V[None], W, timing[:, None])


def _coordinates(model: FittedChoiceModel) -> dict[str, Any]:
    return {
        "state": np.arange(model.parameters_.n_states),
        "origin": np.arange(model.parameters_.n_states),
        "choice": model.choices_[1:],
        **{dim: np.array(model.column_names(part), str) for dim, part in _PARTS.items()},
    }


def parameters_dataset(model: FittedChoiceModel, parameters: Parameters) -> xr.Dataset:
    """Values shaped like the model's attributes of the same names, labelled as its states."""
    states = {"state": model.state_names_, "origin": model.state_names_}
    dataset = xr.Dataset(parameter_variables(parameters), _coordinates(model) | states)
    return dataset.squeeze("choice") if len(model.choices_) == 2 else dataset


def _model_variables(model: FittedChoiceModel) -> Variables:
    like = model.parameters_
    variables = parameter_variables(like)
    for name, flat in model.prior_._asdict().items():
        variables |= parameter_variables(like.unflatten(flat), f"prior_{name}_")
    if model.errors_ is not None:
        variables |= parameter_variables(model.errors_, "error_")
        variables["critical_value"] = ((), np.array(model.critical_value_))
    if model.recipe_ and model.recipe_.rates:  # each fold has its own
        variables["rates"] = (("rate",), np.array([*model.recipe_.rates.values()]))
    for n, (name, kind) in enumerate(Start.__annotations__.items()):
        variables[name] = ((), np.array(model.best_[n], kind))
        variables[f"start_{name}"] = (("start",), np.array([s[n] for s in model.starts_], kind))
    return variables | {
        "state_name": (("state",), np.array(model.state_names_)),
        "occupancy": (("state",), model.occupancy_),
        "warnings": ((), np.array("\n".join(model.warnings_))),
    }


def models_dataset(
    models: Mapping[Any, FittedChoiceModel], axes: Mapping[str, Sequence[Any]]
) -> xr.Dataset:
    """Models of one shape, keyed by a tuple of labels on `axes`. Gaps are NaN, −1 or ""."""
    first = next(iter(models.values()))
    shape = tuple(len(labels) for labels in axes.values())
    places = [{label: n for n, label in enumerate(labels)} for labels in axes.values()]
    stacked: Variables = {}
    for key, model in models.items():
        place: Any = tuple(index[label] for index, label in zip(places, key, strict=True))
        for name, (dims, values) in _model_variables(model).items():
            if name not in stacked:
                gap, kind = GAPS[values.dtype.kind]
                stacked[name] = ((*axes, *dims), np.full(shape + values.shape, gap, kind))
            stacked[name][1][*place, ...] = values
    variables = {
        name: (dims, values.astype(str) if values.dtype == object else values, _attributes(name))
        for name, (dims, values) in stacked.items()
    }
    attributes = {
        **first.dataset_attributes(),
        "reference_choice": first.choices_[0],
        "recipe": first.recipe_.model_dump_json() if first.recipe_ else "",
        "column_labels": json.dumps(first.labels_),
        "simulated": int(first.simulated_),
    }
    coordinates = _coordinates(first) | {k: list(v) for k, v in axes.items()}
    if first.recipe_ and first.recipe_.rates:
        coordinates["rate"] = list(first.recipe_.rates)
    return xr.Dataset(variables, coordinates, attributes)


def _attributes(name: str) -> dict[str, str]:
    return next(({"units": unit} for ending, unit in _UNITS.items() if name.endswith(ending)), {})


def restore_fit(model: FittedChoiceModel, dataset: xr.Dataset, labels: dict[str, Any]) -> None:
    """Give `model` the fit at `labels`, such as subject="m1". The default fold is "all"."""
    labels = ({"fold": "all"} if "fold" in dataset.dims else {}) | labels
    for dim, label in labels.items():
        if dim not in dataset.dims or label not in dataset.indexes[dim]:
            raise InputError(f"These fits have no {dim} {label!r}.")
    dataset = dataset.sel(labels)
    if dataset["stop"].dims:
        raise InputError(f"These are several fits: say which, with {dataset['stop'].dims[0]}=...")
    if not dataset["stop"].item():
        raise InputError(f"There is no fit for {labels}: it had no sessions to train on.")
    recipe = Recipe.model_validate_json(text) if (text := dataset.attrs["recipe"]) else None
    if recipe and recipe.rates:
        rates = zip(dataset["rate"].values.tolist(), dataset["rates"].values.tolist(), strict=True)
        recipe = recipe.replaced(rates=dict(rates))
    model.adopt_parameters(parameters_from(dataset), recipe)
    model.prior_ = Prior(*(parameters_from(dataset, f"prior_{f}_").flat() for f in Prior._fields))
    model.errors_ = parameters_from(dataset, "error_") if "error_weights" in dataset else None
    model.critical_value_ = float(dataset.get("critical_value", model.critical_value_))
    columns = (dataset[f"start_{name}"].values.tolist() for name in Start._fields)
    best = Start(*(dataset[name].item() for name in Start._fields))
    model.record_starts([Start(*row) for row in zip(*columns, strict=True)], best)
    model.state_names_ = dataset["state_name"].values.tolist()
    model.occupancy_ = dataset["occupancy"].values
    model.warnings_ = dataset["warnings"].item().splitlines()
    model.labels_ = json.loads(dataset.attrs["column_labels"])
    model.simulated_ = bool(dataset.attrs["simulated"])


def each_warning(fits: xr.Dataset) -> Iterator[tuple[list[str], str]]:
    """Each warning of cross-validated fits, after its place, such as ["subject m1", "fold 2"]."""
    warnings = fits["warnings"]
    for index in np.argwhere(warnings.values != ""):
        one = warnings[tuple(index)]
        place = [f"{dim} {one[dim].item()}" for dim in warnings.dims]
        for message in one.item().splitlines():
            yield place, message


def fit_warnings(fits: xr.Dataset) -> list[str]:
    """Each distinct warning of cross-validated fits, with the fits that it concerns."""
    places: dict[str, list[str]] = {}
    for place, message in each_warning(fits):
        places.setdefault(message, []).append(" ".join(place))
    lines = []
    for message, where in places.items():
        more = f" and {len(where) - 3} more" if len(where) > 3 else ""
        lines.append(f"{message} ({', '.join(where[:3])}{more})")
    return lines


def session_labels(design: Design) -> Variables:
    """Who and what each session is, along the dimension `session`."""
    return {
        "session_subject": (("session",), design.subject),
        "session_name": (("session",), design.session),
        "session_group": (("session",), design.group),
        "n_trials": (("session",), design.data.lengths),
    }


def design_dataset(design: Design) -> xr.Dataset:
    data, recipe = design.data, design.recipe
    variables: dict[str, Any] = {
        "X": (("trial", "covariate"), data.X),
        "U": (("trial", "input"), data.U),
        "Z": (("trial", "time_covariate"), data.Z),
        "y": ("trial", data.y),
        "sources": (("trial", "source"), design.source_matrix()),
        "answer": ("trial", design.answer),
        "outcome": ("trial", design.outcome),
    }
    if data.response_time is not None:
        variables["response_time"] = ("trial", data.response_time, {"units": "s"})
    if design.forced is not None:
        variables["forced"] = ("trial", design.forced)
    if design.reward_probabilities is not None:
        variables["reward_probabilities"] = (("trial", "choice"), design.reward_probabilities)
    return xr.Dataset(
        variables | session_labels(design),
        {dim: np.array(recipe.names(part), str) for dim, part in _PARTS.items()},
        {
            "recipe": recipe.model_dump_json(),
            "simulated": int(design.simulated),
            "baited": int(design.baited),
            "known_rates": json.dumps(design.known_rates),
        },
    )


def design_from(dataset: xr.Dataset) -> Design:
    recipe = Recipe.model_validate_json(dataset.attrs["recipe"])
    X, y, U, lengths, Z = (dataset[name].values for name in ("X", "y", "U", "n_trials", "Z"))
    times = dataset["response_time"].values if recipe.timed else None
    chances = dataset.get("reward_probabilities")
    return Design(
        ChoiceData(X, y, U, lengths, Z, times),
        recipe,
        subject=dataset["session_subject"].values.astype(str),
        session=dataset["session_name"].values.astype(str),
        group=dataset["session_group"].values.astype(str),
        sources=dict(zip(recipe.compiled.sources, dataset["sources"].values.T, strict=True)),
        answer=dataset["answer"].values,
        outcome=dataset["outcome"].values,
        simulated=bool(dataset.attrs["simulated"]),
        forced=dataset["forced"].values if "forced" in dataset else None,
        reward_probabilities=None if chances is None else chances.values,
        baited=bool(dataset.attrs.get("baited")),
        known_rates=json.loads(dataset.attrs.get("known_rates", "{}")),
    )
