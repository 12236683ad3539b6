"""A study's findings beside the published values."""

from collections.abc import Iterable, Mapping
from math import nan
from typing import NamedTuple

import pyarrow as pa
import xarray as xr

from statewise.io.trials.export import write_csv
from statewise.report.labels import label_of
from statewise.store import PathLike
from statewise.validation.findings import Finding, findings_in


class ComparedFinding(NamedTuple):
    finding: Finding
    published: str  # "" if there is no published value
    label: str


def simulated_sources(summaries: Iterable[xr.Dataset]) -> list[bool]:
    """Whether each summary's data are simulated. Synthetic recovery is labelled on its own."""
    described = (one.attrs for one in summaries if "synthetic" not in one.attrs)
    return [bool(attrs["simulated"]) for attrs in described if "simulated" in attrs]


def findings_table(
    summaries: Iterable[xr.Dataset],
    published: Mapping[str, float | str],
    shown: Mapping[str, str] | None = None,
) -> list[ComparedFinding]:
    """The summaries' findings in order, then the published values that none of them answers.

    `shown` is as for `label_of`.
    """
    summaries = list(summaries)
    found = [row for one in summaries if "finding_name" in one for row in findings_in(one)]
    if any(simulated_sources(summaries)):
        found.insert(0, Finding("simulated", "The study's data, or some of them, are simulated", 1))
    names = {finding.name for finding in found}
    found += [
        Finding(name, "This study has no finding of this name", nan)
        for name in published
        if name not in names
    ]
    values = (published.get(finding.name, "") for finding in found)
    texts = (value if isinstance(value, str) else f"{value:.15g}" for value in values)
    labels = (label_of(one, shown) if one.name in names else one.name for one in found)
    return [ComparedFinding(*row) for row in zip(found, texts, labels, strict=True)]


def write_findings(rows: list[ComparedFinding], path: PathLike) -> None:
    """findings.csv, in which a value that does not exist is an empty cell."""
    numbers = {
        field: pa.array([getattr(row.finding, field) for row in rows], "float64", from_pandas=True)
        for field in ("value", "low", "high")
    }
    names = pa.array([row.finding.name for row in rows], "string")
    published = pa.array([row.published or None for row in rows], "string")
    write_csv(pa.table({"finding": names, **numbers, "published": published}), path)
