"""A study file as it is being drafted."""

import re
import sys
from typing import Any

import numpy as np
import pandas as pd
import yaml

from statewise.data.cells import as_labels, fold
from statewise.io.trials.guesses import guess_roles, guess_stimulus, numbers_and_words
from statewise.io.trials.roles import value_key
from statewise.io.trials.rows import FileTable, stack
from statewise.io.undecided import DECIDE


def as_yaml(value: Any) -> str:
    """`value` as one line of YAML."""
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": sys.maxsize}
    text = str(yaml.safe_dump([value], default_flow_style=True, **options)).strip()
    if "\n" in text:  # only between double quotation marks is a line break escaped
        text = yaml.safe_dump([value], default_flow_style=True, default_style='"', **options)
    return text.strip()[1:-1]


class Draft:
    """The lines of a study file, and the guesses behind them."""

    def __init__(self, parts: list[FileTable]) -> None:
        self.parts, self.rows = parts, stack(parts)
        self.lines: list[str] = []
        self.assumptions: list[str] = []
        self.found: dict[str, str] = {}  # each role's column, where that is clear
        self.n_choices = 2  # at most: some of the values may turn out to mean no response
        self.has_stimulus = True
        self.rivals: dict[str, list[str]] = {}  # and otherwise the columns that could have it

    @property
    def table(self) -> pd.DataFrame:
        return self.rows.table

    def guess(self) -> None:
        for role, names in guess_roles(self.table).items():
            if len(names) == 1:
                self.found[role] = names[0]
            else:
                self.rivals[role] = names
        stimulus, self.rivals["stimulus"] = guess_stimulus(self.table, list(self.found.values()))
        for name in [*self.found.values(), *([stimulus] if stimulus else self.rivals["stimulus"])]:
            if lacking := [p.where for p in self.parts if fold(name) not in map(fold, p.frame)]:
                self.assume(f"To mend first: {lacking[0]} has no column {name!r}.")
                stimulus = None if name == stimulus else stimulus
        if stimulus:
            self.found["stimulus"] = stimulus

    def leave_open(self, role: str) -> None:
        """Ask for the role's column, if several could be it."""
        if role in self.rivals:
            self.add(role, DECIDE, f"one of: {', '.join(self.rivals[role])}")

    def comment(self, text: str, depth: int = 2) -> None:
        self.lines.append(f"{'  ' * depth}# {' '.join(text.split())}")

    def add(
        self, key: str, value: Any, remark: str = "", assumes: str = "", depth: int = 2
    ) -> None:
        remark = f"  # {' '.join(remark.split())}" if remark else ""
        self.lines.append(f"{'  ' * depth}{key}: {as_yaml(value)}{remark}")
        if assumes:
            self.assume(assumes)

    def assume(self, sentence: str) -> None:
        self.assumptions.append(sentence)

    def values(self, column: str) -> list[Any]:
        """The column's distinct values, commonest spelling of each, as YAML would have them."""
        codes, names = as_labels(self.table[column])
        distinct = {value_key(names[code]): names[code] for code in np.argsort(np.bincount(codes))}
        distinct.pop("", None)
        return [
            int(v) if re.fullmatch(r"0|-?[1-9]\d*", v) else v for v in sorted(distinct.values())
        ]

    def holds(self, column: str) -> str:
        values = self.values(column)
        return f"{column} holds {as_yaml(values[:8])[1:-1]}{', ...' if len(values) > 8 else ''}"

    def stimulus_levels(self) -> pd.Series | None:
        """The stimulus as numbers, unless it is not known or is words."""
        column = self.found.get("stimulus")
        return numbers_and_words(self.table[column])[0] if column else None

    def is_numeric(self, column: str) -> bool:
        return pd.api.types.is_numeric_dtype(self.table[column])
