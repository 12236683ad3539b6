"""The mark that `statewise init` leaves in a study file wherever the user must decide."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from statewise.errors import InputError

DECIDE = "DECIDE"


class Unset(InputError):
    """The files leave open a key of `spikes.source`, which a draft then asks the user to set.

    Attributes:
        key: The setting.
        advice: The comment beside it in the draft.
        stand_in: A value with which the draft can read on. It reaches no analysis.
    """

    def __init__(self, message: str, key: str = "", advice: str = "", stand_in: Any = None) -> None:
        super().__init__(message)
        self.key, self.advice, self.stand_in = key, advice, stand_in


def quoted(value: object) -> str:
    """A value as the user would write it in a study file. JSON is YAML, whatever the text holds."""
    return json.dumps(value, ensure_ascii=False)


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
