"""What the drifting GLM's methods accept: the other choice model's arguments, and subjects."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from statewise.choice.arguments import arrays_of, as_given, as_subjects, require_matching
from statewise.choice.covariates.design import Design
from statewise.choice.drift.fitted import FittedDriftModel
from statewise.choice.drift.inference import Sessions
from statewise.errors import InputError, suggest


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
    return Sessions(data, as_subjects(subjects, data))
