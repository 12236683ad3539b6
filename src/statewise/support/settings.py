"""The base of every block of settings: typed, frozen, and strict about its keys."""

import math
import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from statewise.errors import InputError, suggest
from statewise.support.faults import describe_faults


def _date_as_text(value: object) -> object:
    """YAML reads 2024-05-06 as a date."""
    return str(value) if isinstance(value, date) else value


def written_as(pattern: str, advice: str) -> AfterValidator:
    """Text must match `pattern`. The user sees `advice`, and not the text, which may be secret."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Value = Annotated[bool | float | str, BeforeValidator(_date_as_text)]
Condition = dict[Name, Value]


class Settings(BaseModel):
    """A field's docstring is its entry in the config reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        return given

    @classmethod
    def parse(cls, given: "Mapping[str, Any] | Self", where: str = "settings") -> Self:
        """Check `given` and fill in the defaults. An error names `where` and the key."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            lines = "\n  ".join(describe_faults(error, given))
            raise InputError(f"In {where}:\n  {lines}") from None

    def plain(self) -> dict[str, Any]:
        """As JSON-ready values, which `parse` reads back."""
        return self.model_dump(mode="json")


class Bounds(Settings):
    """A range of numbers, which includes its ends."""

    min: float | None = None
    """The least value."""
    max: float | None = None
    """The greatest value."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`.")
        return self

    def hold(self, values: Any) -> Any:
        """Which of an array's values lie within them. NaN does not."""
        low = -math.inf if self.min is None else self.min
        return (values >= low) & (values <= (math.inf if self.max is None else self.max))
