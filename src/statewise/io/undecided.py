"""The mark that `statewise init` leaves in a study file wherever the user must decide."""

from collections.abc import Iterator, Mapping
from typing import Any

from statewise.errors import InputError

DECIDE = "DECIDE"


def undecided(config: Any, key: str = "") -> Iterator[str]:
    """The dotted keys whose values still hold the mark."""
    if isinstance(config, Mapping):
        for name, value in config.items():
            inner = f"{key}.{name}".removeprefix(".")
            yield from [inner] if name == DECIDE else undecided(value, inner)
    elif isinstance(config, list):
        yield from dict.fromkeys(found for value in config for found in undecided(value, key))
    elif config == DECIDE:
        yield key


def refuse_undecided(config: Any, where: str) -> None:
    if keys := list(undecided(config)):
        listed = "".join(f"\n  {key}" for key in keys)
        raise InputError(f"In {where}, replace {DECIDE} as the comment beside it says, at:{listed}")
