"""What statewise raises and warns about."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's data or settings cannot be used. The message names the cause."""


class NotFitted(InputError, AttributeError):
    """A model was used before it had parameters."""


class FitWarning(UserWarning):
    """A fit is finite but needs care: it did not converge, or it is not identified."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the `known` names, or else lists them."""
    names = list(known)
    nearest = get_close_matches(name, names, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."
