"""The config's `figures` block. No fit or summary depends on it."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from statewise.errors import InputError, suggest
from statewise.support.settings import Name, Settings

_LONGEST = 40  # letters of a name or a label


def _as_text(given: object) -> object:
    if given is None or isinstance(given, bool):
        raise ValueError("put it in quotes, or YAML takes it for a comment or a yes or no.")
    return given


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    if not text or len(text) > _LONGEST or not text.isprintable():
        raise ValueError(f"give a text of 1 to {_LONGEST} printable characters.")
    return text


def _as_hex(colour: str) -> str:
    if re.fullmatch("#[0-9A-Fa-f]{6}", colour):
        return colour
    from matplotlib import colors  # slow, and the Snakefile reads the settings at every start

    is_solid = re.fullmatch(r"#\w{3}|[A-Za-z: ]+", colour) and colour.lower() != "none"
    if is_solid and colors.is_color_like(colour):
        return colors.to_hex(colour)
    advice = suggest(colour.lower(), colors.CSS4_COLORS)
    raise ValueError(f'{colour!r} is neither a code such as "#0072B2" nor a colour. {advice}')


def _formats(given: object) -> object:
    names = [given] if isinstance(given, str) else given
    return [str(name).lower().lstrip(".") for name in names] if isinstance(names, list) else names


Text = Annotated[Name, BeforeValidator(_as_text), AfterValidator(_one_line)]
Colour = Annotated[Name, BeforeValidator(_as_text), AfterValidator(_as_hex)]
Formats = Annotated[list[Literal["png", "pdf", "svg"]], BeforeValidator(_formats)]


def require_known(key: str, what: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse any of the names `given` under `figures.<key>` that is not `known`."""
    for name in given:
        if name not in known:
            advice = suggest(name, known) if known else "This study has none."
            raise InputError(f"In `figures.{key}`: there is no {what} {name!r}. {advice}")


def require_distinct(key: str, renamed: dict[str, str], known: Iterable[str]) -> None:
    """Refuse new names that would make two of the `known` things look like one."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys([*known, *renamed]):
        new = renamed.get(name, name)
        if (first := seen.setdefault(new, name)) != name:
            raise InputError(
                f"In `figures.{key}`: {first!r} and {name!r} would both be called {new!r}."
            )


class Looks(Settings):
    """The names, colours and formats of the figures, the tables and the report."""

    state_names: dict[Name, Text] = Field(default_factory=dict)
    """Your names for the choice states, by the names that the fit gave them."""
    state_colours: dict[Name, Colour] = Field(default_factory=dict)
    """Their colours, by either name: a colour's name, or a code in quotes such as `"#0072B2"`."""
    spike_state_names: dict[Name, Text] = Field(default_factory=dict)
    """Your names for the spike states, by their numbers from 1."""
    spike_state_colours: dict[Name, Colour] = Field(default_factory=dict)
    """Their colours, by their numbers or your names."""
    level_colours: dict[Name, Colour] = Field(default_factory=dict)
    """Colours for the levels of the condition, and for the groups of subjects."""
    labels: dict[Name, Text] = Field(default_factory=dict)
    """Labels for covariates, signals and events, by their names in this file."""
    example_subject: Name | None = None
    """The subject whose sessions are drawn. By default, one whose states are like the cohort's."""
    example_recording: Name | None = None
    """Which of many `recordings` the report shows. By default, the one with the median gain."""
    formats: Formats = Field(default=["png", "pdf"])
    """Any of `png`, `pdf` and `svg`. A PNG is always written, since the report is made of them."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for key in ("state_names", "spike_state_names", "labels"):
            require_distinct(key, getattr(self, key), ())
        return self

    @property
    def suffixes(self) -> list[str]:
        return ["png", *sorted(set(self.formats) - {"png"})]

    @property
    def own_texts(self) -> set[str]:
        """What the user wrote for the figures, and so must be shown just as it is."""
        given = self.state_names, self.spike_state_names, self.labels
        return {text for texts in given for text in texts.values()}

    def check_states(self, fitted: Collection[str], prefix: str = "") -> None:
        """Against the reported model's states. The `prefix` of the spikes' keys is "spike_"."""
        names, colours = (getattr(self, f"{prefix}state_{key}") for key in ("names", "colours"))
        for name in names:
            if name not in fitted:
                raise InputError(
                    f"In `figures.{prefix}state_names`: the reported model has no state {name!r}. "
                    f"Its states are {', '.join(fitted)}."
                )
        require_known(f"{prefix}state_colours", "state", colours, [*fitted, *names.values()])
        shown = {f"State {k}": names.get(k, f"State {k}") for k in fitted} if prefix else names
        require_distinct(f"{prefix}state_names", shown, () if prefix else fitted)
