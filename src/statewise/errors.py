"""What statewise raises and warns about."""

from collections.abc import Iterable
from difflib import get_close_matches

FULL_DISK = (
    "If the disk is full or you are over your quota, free some space and run the same command: "
    "finished work is kept."
)


class InputError(ValueError):
    """The user's data or settings cannot be used. The message names the cause."""


class WriteError(InputError, OSError):
    """A file could not be written. The message says what to do."""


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
