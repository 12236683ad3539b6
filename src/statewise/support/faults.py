"""Pydantic's faults in words, under the keys as the user wrote them."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

Place = tuple[str | int, ...]

# What a value must be: by the kind of fault, or else by the first word of that kind.
_WANTED = {
    "greater_than": "above {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "below {lt}",
    "less_than_equal": "at most {le}",
    "multiple_of": "a multiple of {multiple_of}",
    "finite_number": "a finite number",
    "literal_error": "{expected}",
    "too_short": "a list of {min_length} or more",
    "too_long": "a list of {max_length} or fewer",
    "string_too_short": "text of {min_length} or more characters",
    "string_too_long": "text of {max_length} characters or fewer",
    "string_pattern_mismatch": "written as the config reference describes",
    "int_parsing_size": "a smaller number",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "none": "null",
    **dict.fromkeys(("list", "tuple", "set"), "a list in square brackets"),
    **dict.fromkeys(("dict", "model"), "a block of `key: value` entries"),
}


def describe_faults(error: ValidationError, given: Any) -> Iterator[str]:
    """A sentence for each value in `given` that is at fault.

    A setting that takes several forms fails once for each. Those faults make one sentence, unless
    the value has the right form and the fault lies within it.
    """
    by_place: dict[Place, list[Any]] = {}
    for fault in error.errors():
        by_place.setdefault(_place(fault, given), []).append(fault)
    outer = {place[:n] for place in by_place for n in range(len(place))}
    for place, faults in by_place.items():
        worded = [str(one["ctx"]["error"]) for one in faults if one["type"] == "value_error"]
        if worded or place not in outer:
            sentence = worded[0] if worded else _sentence(faults)
            yield f"{_name(place)}: {sentence}" if place else sentence


def _place(fault: Any, given: Any) -> Place:
    """Less the steps that the user did not write: a union's branches, and what shorthands add."""
    place = []
    for step in fault["loc"]:
        is_item = isinstance(given, list | tuple) and step in range(len(given))
        if is_item or (isinstance(given, Mapping) and step in given):
            place.append(step if is_item else str(step))
            given = given[step]
    return (*place, fault["loc"][-1]) if fault["type"] == "missing" else tuple(place)


def _name(place: Place) -> str:
    steps = (f" (item {step + 1})" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".")


def _sentence(faults: list[Any]) -> str:
    kinds, value = {fault["type"] for fault in faults}, faults[0]["input"]
    if "missing" in kinds:
        return "is needed, but is not set."
    if {"int_type", "float_type"} <= kinds:  # a whole number is a number
        faults = [fault for fault in faults if fault["type"] != "int_type"]
    wanted = ", or ".join(dict.fromkeys(map(_wanted, faults)))
    subject = "each key " if faults[0]["loc"][-1:] == ("[key]",) else ""
    sentence = f"{subject}must be {wanted}, but is {_shown(value)}."
    if "string_type" in kinds and not isinstance(value, Mapping | list | tuple | None):
        return f"{sentence} If that is meant as text, put it in quotes."
    return sentence


def _wanted(fault: Any) -> str:
    kind = fault["type"]
    words = _WANTED.get(kind) or _WANTED.get(kind.partition("_")[0], "of another kind")
    limits = fault.get("ctx", {}).items()
    return words.format(**{key: f"{v:g}" if isinstance(v, float) else v for key, v in limits})


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"a block of {len(value)}"
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else f"{text[:60]}..."
