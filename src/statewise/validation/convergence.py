"""How a stage's fits ended. A summary that made fits carries its stages, as it does findings."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import xarray as xr

from statewise.estimator import CONVERGED
from statewise.support.arrays import Array
from statewise.validation.findings import table_rows, table_variables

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


def with_stages(summary: xr.Dataset, stages: Iterable[Stage]) -> xr.Dataset:
    plain = summary.drop_dims("stage", errors="ignore")
    return plain.assign(table_variables("stage", Stage.__annotations__, stages))


def stages_in(summary: xr.Dataset) -> list[Stage]:
    return [Stage(*row) for row in table_rows(summary, "stage", Stage._fields)]
