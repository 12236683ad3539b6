"""What every summary carries besides its variables, and how one is put together from parts."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import xarray as xr

from statewise.validation.findings import (
    Answer,
    Finding,
    SignificanceTest,
    with_findings,
    with_tests,
)

Given = TypeVar("Given")
Part = tuple[xr.Dataset, list[Finding]]


class Unavailable(Exception):
    """The study lacks what a part needs. The message completes "… is left out, because"."""


def as_summary(
    variables: xr.Dataset,
    simulated: bool,
    findings: Iterable[Finding] = (),
    notes: Iterable[str] = (),
    warnings: Iterable[str] = (),
    left_out: Mapping[str, str] | None = None,
    answers: Iterable[Answer] = (),
    tests: Iterable[SignificanceTest] = (),
) -> xr.Dataset:
    """`variables`, with all that the figure, the report and findings.csv read from a summary.

    Args:
        simulated: Whether the data are simulated. The figure and the report then say so.
        findings: Rows of findings.csv, in order.
        notes: Sentences to show under the figure.
        warnings: Reasons to distrust the result. They are repeated at the top of the report.
        left_out: For each part that is missing, the reason.
        answers: What the report opens with.
        tests: Every test that was made, whatever its outcome.
    """
    return with_findings(with_tests(variables, tests), findings).assign_attrs(
        answers=json.dumps(list(answers)),
        simulated=int(simulated),
        notes=json.dumps(list(notes)),
        warnings=json.dumps(list(warnings)),
        left_out=json.dumps(left_out or {}),
    )


def assemble(parts: Iterable[Callable[[Given], Part]], given: Given, simulated: bool) -> xr.Dataset:
    """The summary of all that `parts` make of `given`. One that is `Unavailable` is left out."""
    datasets, findings, reasons = [], [], {}
    for part in parts:
        try:
            variables, found = part(given)
        except Unavailable as reason:
            reasons[part.__name__] = str(reason)
        else:
            datasets.append(variables)
            findings += found
    merged = xr.merge(datasets, "identical", "exact", combine_attrs="no_conflicts")
    return as_summary(merged, simulated, findings, left_out=reasons)
