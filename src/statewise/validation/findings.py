"""What a summary tells the report: its findings, each computed once, and its remarks."""

import json
from collections.abc import Iterable
from math import nan
from typing import NamedTuple

import xarray as xr

from statewise.support.arrays import Bools
from statewise.validation.convergence import columns
from statewise.validation.intervals import binomial_interval


class Finding(NamedTuple):
    """One row of findings.csv. `meaning` also says what the interval is, if there is one."""

    name: str
    meaning: str
    value: float
    low: float = nan
    high: float = nan


def share_finding(name: str, meaning: str, holds: Bools) -> Finding:
    """The share of subjects for whom something `holds` (subject,)."""
    meaning += f", of {len(holds)}, with an exact 95% interval"
    return Finding(name, meaning, *binomial_interval(holds.sum(), len(holds)).tolist())


def with_findings(summary: xr.Dataset, findings: Iterable[Finding]) -> xr.Dataset:
    return summary.assign(columns("finding", Finding.__annotations__, findings))


def findings_in(summary: xr.Dataset) -> list[Finding]:
    values = (summary[f"finding_{field}"].values.tolist() for field in Finding._fields)
    return [Finding(*row) for row in zip(*values, strict=True)]


def finding_named(summary: xr.Dataset, name: str) -> Finding:
    return {finding.name: finding for finding in findings_in(summary)}[name]


def notes_in(summary: xr.Dataset) -> list[str]:
    return list(json.loads(summary.attrs.get("notes", "[]")))


def warnings_in(summary: xr.Dataset) -> list[str]:
    return list(json.loads(summary.attrs.get("warnings", "[]")))


def left_out(summary: xr.Dataset) -> dict[str, str]:
    """The reason for each missing part, by the name of its function."""
    return dict(json.loads(summary.attrs.get("left_out", "{}")))
