"""What a summary tells the report: its findings, each computed once, and its remarks."""

import json
from collections.abc import Iterable, Mapping, Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from statewise.support.arrays import Bools
from statewise.validation.intervals import binomial_interval


class Finding(NamedTuple):
    """One row of findings.csv. `meaning` also says what the interval is, if there is one.

    The report never shows `name`. It shows a short label if report/labels.py has one for that
    name, and otherwise `meaning` takes the label's place.
    """

    name: str
    meaning: str
    value: float
    low: float = nan
    high: float = nan


class Answer(NamedTuple):
    """A question that the report opens with, and its answer in plain sentences."""

    question: str
    text: str
    is_verdict: bool = False  # on whether there are states, which comes before all other answers
    points: Sequence[str] = ()  # further sentences, shown as a list
    of_states: bool = False  # it rests on the choices' states, which the verdict may doubt


class SignificanceTest(NamedTuple):
    """One test. Its p-value is corrected for the other tests of its `family`."""

    family: str
    measure: str
    estimate: float
    p_value: float
    corrected_p_value: float
    low: float = nan
    high: float = nan


def share_finding(name: str, meaning: str, holds: Bools) -> Finding:
    """The share of subjects for whom something `holds` (subject,)."""
    meaning += f", of {len(holds)}, with an exact 95% interval"
    return Finding(name, meaning, *binomial_interval(holds.sum(), len(holds)).tolist())


def table_variables(dim: str, kinds: Mapping[str, type], rows: Iterable[Any]) -> dict[str, Any]:
    """A table as variables along `dim`, each named after it and a column."""
    rows = list(rows)
    return {
        f"{dim}_{name}": (dim, np.array([row[n] for row in rows], kind))
        for n, (name, kind) in enumerate(kinds.items())
    }


def table_rows(summary: xr.Dataset, dim: str, names: Iterable[str]) -> list[tuple[Any, ...]]:
    """The rows that `table_variables` stored, if there are any."""
    if dim not in summary.dims:
        return []
    return list(zip(*(summary[f"{dim}_{name}"].values.tolist() for name in names), strict=True))


def with_findings(summary: xr.Dataset, findings: Iterable[Finding]) -> xr.Dataset:
    return summary.assign(table_variables("finding", Finding.__annotations__, findings))


def with_tests(summary: xr.Dataset, tests: Iterable[SignificanceTest]) -> xr.Dataset:
    if not (tests := list(tests)):
        return summary
    return summary.assign(table_variables("significance", SignificanceTest.__annotations__, tests))


def findings_in(summary: xr.Dataset) -> list[Finding]:
    return [Finding(*row) for row in table_rows(summary, "finding", Finding._fields)]


def finding_named(summary: xr.Dataset, name: str) -> Finding:
    return {finding.name: finding for finding in findings_in(summary)}[name]


def answers_in(summary: xr.Dataset) -> list[Answer]:
    return [Answer(*row) for row in json.loads(summary.attrs.get("answers", "[]"))]


def significance_tests_in(summary: xr.Dataset) -> list[SignificanceTest]:
    rows = table_rows(summary, "significance", SignificanceTest._fields)
    return [SignificanceTest(*row) for row in rows]


def notes_in(summary: xr.Dataset) -> list[str]:
    return list(json.loads(summary.attrs.get("notes", "[]")))


def warnings_in(summary: xr.Dataset) -> list[str]:
    return list(json.loads(summary.attrs.get("warnings", "[]")))


def left_out(summary: xr.Dataset) -> dict[str, str]:
    """The reason for each missing part, by the name of its function."""
    return dict(json.loads(summary.attrs.get("left_out", "{}")))
