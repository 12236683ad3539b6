"""One part of the report, as the rule that made its figure hands it over."""

import re
from math import isfinite, isnan
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from statewise.store import PathLike, reading, replacing

Column = tuple[str, Any, str]  # its heading, its values, and their format


class Table(BaseModel):
    title: str
    columns: list[str]
    rows: list[list[str]]


def _finer(spec: str) -> str:
    """The format with one more digit."""
    return re.sub(r"(?<=\.)\d+", lambda digits: str(int(digits[0]) + 1), spec)


def short_of_one(value: float, spec: str) -> str:
    """`value` in the format `spec`, with more digits if it would round up to 1, or to 100%."""
    whole = format(1.0 if value > 0 else -1.0, spec)
    if 1e-9 < 1 - abs(value) < 0.1 and format(value, spec) == whole and "." in spec:
        return short_of_one(value, _finer(spec))
    return format(value, spec)


def _printed(value: float, spec: str) -> str:
    """As `short_of_one`, and with up to two more digits if they keep it from rounding to 0."""
    for digits in (spec, _finer(spec), _finer(_finer(spec))):
        if re.search("[1-9]", text := short_of_one(value, digits)):
            return text
    return format(value, spec)


def _cell(value: object, spec: str) -> str:
    if not isinstance(value, float):
        return format(value, spec)
    return "–" if isnan(value) else _printed(value, spec)


def table(title: str, *columns: Column) -> Table:
    """For example, `table("Fits", ("Model", names, ""), ("Score", scores, ".2f"))`."""
    cells = [[_cell(v, spec) for v in np.asarray(values).tolist()] for _, values, spec in columns]
    rows = [list(row) for row in zip(*cells, strict=True)]
    return Table(title=title, columns=[heading for heading, _, _ in columns], rows=rows)


def with_interval(value: float, low: float, high: float, spec: str = "+.4f") -> str:
    ends = f" ({_printed(low, spec)} to {_printed(high, spec)})" if isfinite(low) else ""
    return _printed(value, spec) + ends


class Section(BaseModel):
    """All of its text is plain text: the page escapes it."""

    title: str
    figure: str | None = None  # the stem of a PNG in the study's figures folder
    caption: str = ""
    notes: list[str] = []  # for example, why a panel is left out
    warnings: list[str] = []  # repeated at the top of the report
    tables: list[Table] = []
    appendix: bool = False  # it follows all the sections that are not
    next_heading: tuple[str, str] | None = None  # over the sections that follow, with its text

    def save(self, path: PathLike) -> None:
        with replacing(path) as temporary:
            temporary.write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> "Section":
        with reading(path, "JSON"):
            return cls.model_validate_json(Path(path).read_bytes())
