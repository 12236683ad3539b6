"""A summary is made of parts, and records why it lacks those that it cannot have."""

import json
from collections.abc import Callable, Iterable
from typing import TypeVar

import xarray as xr

from statewise.validation.findings import Finding, with_findings

Given = TypeVar("Given")
Part = tuple[xr.Dataset, list[Finding]]


class Unavailable(Exception):
    """The study lacks what a part needs. The message completes "… is left out, because"."""


def assemble(parts: Iterable[Callable[[Given], Part]], given: Given) -> xr.Dataset:
    """All that `parts` make of `given`, with their findings."""
    made, reasons = [], {}
    for part in parts:
        try:
            made.append(part(given))
        except Unavailable as reason:
            reasons[part.__name__] = str(reason)
    merged = xr.merge(
        [dataset for dataset, _ in made], "identical", "exact", combine_attrs="no_conflicts"
    )
    findings = (finding for _, found in made for finding in found)
    return with_findings(merged, findings).assign_attrs(left_out=json.dumps(reasons))


def left_out(summary: xr.Dataset) -> dict[str, str]:
    """The reason for each missing part, by the name of its function."""
    return dict(json.loads(summary.attrs["left_out"]))
