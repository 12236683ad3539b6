"""What the model's methods accept: arrays, a design, or a trial table."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.covariates.design import Design
from statewise.choice.covariates.recipe import Recipe
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Parameters
from statewise.choice.limits import MAX_PARAMETERS
from statewise.errors import InputError, suggest
from statewise.support.arrays import Array, Bools, Ints


def is_labelled(X: object) -> bool:
    """A design or a trial table. `Trials` is not named, as importing it would load pandas."""
    return isinstance(X, Design) or hasattr(X, "role_columns")


def arrays_of(given: Design | ChoiceData) -> ChoiceData:
    return given.data if isinstance(given, Design) else given


def as_given(
    X: Any, y: ArrayLike | None, arrays: dict[str, Any], recipe: Recipe | None
) -> Design | ChoiceData:
    """Checked arrays, or a design. A trial table becomes one by the model's `recipe`."""
    for key in arrays:
        if key not in (known := ("U", "lengths", "response_time", "Z")):
            raise TypeError(f"Unexpected argument {key!r}. {suggest(key, known)}")
    if not is_labelled(X):
        return ChoiceData.checked(X, y, **arrays)
    if y is not None or any(value is not None for value in arrays.values()):
        raise InputError("A design or trial table holds y, U and lengths itself: pass it alone.")
    if isinstance(X, Design):
        return X
    if recipe is None:
        raise InputError("The model has no declared covariates: pass build_design(trials, ...).")
    from statewise.choice.covariates.build import follow_recipe

    return follow_recipe(X, recipe)


def as_subjects(subjects: ArrayLike | None, data: ChoiceData) -> Array:
    """(session,) labels. By default the sessions are one subject's."""
    subjects = np.full(len(data.lengths), "") if subjects is None else _as_labels(subjects)
    if subjects.shape != data.lengths.shape:
        raise InputError(
            f"subjects must have one label for each of the {len(data.lengths)} sessions, but has "
            f"shape {subjects.shape}."
        )
    return subjects


def _as_labels(subjects: ArrayLike) -> Array:
    """A missing label would otherwise become a subject called "None" or "nan"."""
    import pandas as pd

    missing = np.flatnonzero(pd.isna(np.asarray(subjects, object).ravel()))
    if len(missing):
        raise InputError(f"subjects has no label for session {missing[0]}. Name its subject.")
    return np.asarray(subjects, str)


def as_mask(masked: ArrayLike, data: ChoiceData) -> Bools:
    mask = np.asarray(masked)
    if mask.dtype != bool or mask.shape != data.y.shape:
        raise InputError(f"masked must hold True or False for each of the {len(data.y)} trials.")
    return mask


def require_no_gaps(choices_made: Ints) -> None:
    """Where nothing else says how many choices there are, y must use every number."""
    if len(choices_made) <= choices_made[-1]:
        raise InputError(f"y must number its choices 0, 1, …, but holds {choices_made.tolist()}.")


def require_within_limit(n_parameters: int) -> None:
    if n_parameters > MAX_PARAMETERS:
        raise InputError(
            f"The model has {n_parameters:,} parameters; the limit is {MAX_PARAMETERS:,}."
        )


def require_matching(
    data: ChoiceData, parameters: Parameters, labels: dict[str, list[str]]
) -> None:
    """Refuse arrays that a model with these `parameters` and column `labels` cannot take."""
    for part, needed in parameters.widths().items():
        if (width := getattr(data, part).shape[1]) != needed:
            name = "response_time with Z" if part == "Z" else part
            raise InputError(f"{name} has {width} columns, but the model takes {needed}.")
    for part, given in data.labels.items():
        if (own := labels.get(part)) and given != own:
            raise InputError(f"{part} has the columns {given}, not {own}.")
    if data.highest_choice >= (n_choices := parameters.weights.shape[1] + 1):
        raise InputError(f"y holds {data.highest_choice}, but the model has {n_choices} choices.")
