"""How a stage's fits ended. A summary that made fits carries its stages, as it does findings."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from statewise.estimator import CONVERGED
from statewise.support.arrays import Array

COHORT, SUBJECTS = "Cohort", "Each subject"


class Stage(NamedTuple):
    """One model, fitted to the cohort or to each subject, on every fold."""

    scope: str
    model: str
    fits: int
    unconverged: int
    gradient_norm: float  # the largest
    starts: int
    median_at_best: float  # how many starts reached a fit's best optimum
    found_once: int  # the fits in which only one did

    @classmethod
    def of(cls, model: str, fits: xr.Dataset) -> "Stage":
        """From cross-validated fits, in which one that was never made has no `stop`."""
        made = fits["stop"].values != ""
        ends = (fits[name].values[made] for name in ("stop", "gradient_norm", "start_optimum"))
        return cls.of_ends(SUBJECTS if "subject" in fits.dims else COHORT, model, *ends)

    @classmethod
    def of_ends(cls, scope: str, model: str, stop: Array, norm: Array, rank: Array) -> "Stage":
        """`stop` and the gradient's `norm` are (fit,); the `rank` of optima is (fit, start)."""
        at_best, failed = (rank == 0).sum(axis=1), (stop != CONVERGED).sum()
        counts = rank.shape[1], np.median(at_best), (at_best == 1).sum()
        return cls(scope, model, len(stop), failed, norm.max(), *counts)


def columns(dim: str, kinds: Mapping[str, type], rows: Iterable[tuple[Any, ...]]) -> dict[str, Any]:
    """A table as variables along `dim`, each named after it and a column."""
    rows = list(rows)
    return {
        f"{dim}_{name}": (dim, np.array([row[n] for row in rows], kind))
        for n, (name, kind) in enumerate(kinds.items())
    }


def with_stages(summary: xr.Dataset, stages: Iterable[Stage]) -> xr.Dataset:
    plain = summary.drop_dims("stage", errors="ignore")
    return plain.assign(columns("stage", Stage.__annotations__, stages))


def stages_in(summary: xr.Dataset) -> list[Stage]:
    if "stage" not in summary.dims:
        return []
    values = (summary[f"stage_{field}"].values.tolist() for field in Stage._fields)
    return [Stage(*row) for row in zip(*values, strict=True)]
