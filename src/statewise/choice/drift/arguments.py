"""What the drifting GLM's methods accept: the other choice model's arguments, and subjects."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from statewise.choice.arguments import arrays_of, as_given, require_matching
from statewise.choice.covariates.design import Design
from statewise.choice.drift.fitted import FittedDriftModel
from statewise.choice.drift.inference import Sessions
from statewise.choice.inference.arrays import ChoiceData
from statewise.errors import InputError, suggest
from statewise.support.arrays import Array, Bools


def read_sessions(
    X: Any, y: ArrayLike | None, arrays: dict[str, Any], fitted: FittedDriftModel | None
) -> Sessions:
    """The arguments, checked, and made to suit the `fitted` model if there is one."""
    for key in arrays:
        if key not in (known := ("lengths", "subjects")):
            raise TypeError(f"Unexpected argument {key!r}. {suggest(key, known)}")
    recipe, subjects = fitted.recipe_ if fitted else None, arrays.get("subjects")
    given = as_given(X, y, {"lengths": arrays.get("lengths")}, recipe)
    data = arrays_of(given)
    if isinstance(given, Design) and recipe:
        given = given.as_made_by(recipe)
    elif fitted:
        choices_only = replace(data, U=data.U[:, :0], Z=data.Z[:, :0])
        require_matching(choices_only, fitted.parameters_.without_drift(), fitted.labels_)
    if isinstance(given, Design):
        if subjects is not None:
            raise InputError("A design or trial table holds its subjects itself: pass it alone.")
        if fitted and len(choices := given.recipe.choices) != len(fitted.choices_):
            raise InputError(f"The design has the choices {choices}, not {fitted.choices_}.")
        return Sessions(given.data, given.subject, given)
    subjects = np.full(len(data.lengths), "") if subjects is None else _as_labels(subjects)
    if subjects.shape != data.lengths.shape:
        raise InputError(
            f"subjects must have one label for each of the {len(data.lengths)} sessions, but has "
            f"shape {subjects.shape}."
        )
    return Sessions(data, subjects)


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
