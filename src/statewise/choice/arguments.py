"""What the model's methods accept: arrays, a design, or a trial table."""

from typing import Any

from numpy.typing import ArrayLike

from statewise.choice.data import ChoiceData
from statewise.choice.design import Design
from statewise.choice.recipe import Recipe
from statewise.errors import InputError, suggest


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
    from statewise.choice.building import follow_recipe

    return follow_recipe(X, recipe)
