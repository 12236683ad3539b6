"""The config's `recordings` and `include_recordings`: which sessions a study of many has."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from statewise.errors import InputError
from statewise.support.settings import Count, Name, Settings

# YAML reads 2024-05-06 as a date.
Label = Annotated[Name, BeforeValidator(lambda value: value if value is None else str(value))]


class RecordingEntry(Settings):
    """An entry of `recordings` that says more than a path does."""

    path: Name | Annotated[list[Name], Field(min_length=1)]
    """A recording, a folder of recordings, a glob, or a list of one session's probes."""
    subject: Label | None = None
    """The animal. By default, what the recording's files say, or else its path."""
    session: Label | None = None
    """The session's name, found in the same way by default."""
    source: dict[str, Any] = Field(default_factory=dict)
    """The keys of `spikes.source` that differ for this entry, such as `{trials: day1.csv}`."""


class RecordingInclusion(Settings):
    """What a recording needs. One that has less is left out, and the report names it."""

    min_units: Annotated[int, Field(ge=2)] = 3
    """The fewest units that reach `spikes.fitting.min_rate`."""
    min_trials: Count = 10
    """The fewest trials, or segments. There must also be one for each of `spikes.folds`."""


Recordings = Name | Annotated[list[Name | RecordingEntry], Field(min_length=1)]


def listed_twice(one: str, other: str, what: str) -> InputError:
    both = one if one == other else f"{one} and {other} have the same {what}"
    return InputError(f"`recordings` has a session twice: {both}. It would count twice; list one.")
