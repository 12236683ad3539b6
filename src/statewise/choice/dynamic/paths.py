"""The fitted weights of each session, and what is done with them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from statewise.choice.arguments import arrays_of
from statewise.choice.covariates.design import Design
from statewise.choice.dynamic.likelihood import Daily, of_cohort
from statewise.choice.dynamic.walk import Calendar
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Parameters
from statewise.choice.simulation import Simulation, simulate
from statewise.choice.states.matching import match_by_choices
from statewise.support.arrays import Array, Floats
from statewise.validation.intervals import NORMAL_CRITICAL_VALUE

if TYPE_CHECKING:
    import xarray as xr

_DIMS = ("session", "state", "choice", "covariate")


class Paths(NamedTuple):
    subject: Array  # (session,) labels
    name: Array  # (session,)
    weights: Floats  # (session, state, choice − 1, covariate)
    errors: Floats  # their posterior standard deviations
    preferences: Floats  # (session, state)

    def of_sessions(self, subject: Array, name: Array, cohort: Parameters) -> Daily:
        """For any sessions: see `DynamicGLMHMM` for those that were not fitted."""
        stored = Daily(self.weights, self.preferences).flat()
        flat = np.tile(of_cohort(cohort), (len(subject), 1))
        for one in np.intersect1d(subject, self.subject):
            asked, fitted = np.flatnonzero(subject == one), np.flatnonzero(self.subject == one)
            rows = dict(zip(self.name[fitted].tolist(), fitted.tolist(), strict=True))
            known = {n: rows[key] for n, key in enumerate(name[asked].tolist()) if key in rows}
            known = known or {0: fitted[-1]}
            path = stored[list(known.values())]
            place = np.interp(np.arange(len(asked)), list(known), np.arange(len(known)))
            before, after = path[np.floor(place).astype(int)], path[np.ceil(place).astype(int)]
            flat[asked] = before + (place % 1)[:, None] * (after - before)
        return Daily.unflatten(flat, cohort)

    def with_bands(self) -> xr.Dataset:
        import xarray as xr

        reach = NORMAL_CRITICAL_VALUE * self.errors
        bands = {"weight": self.weights, "low": self.weights - reach, "high": self.weights + reach}
        number = Calendar.of(self.subject).number + 1
        labels = {"subject": self.subject, "name": self.name, "number": number}
        return xr.Dataset(
            {key: (_DIMS, values, {"units": "logits"}) for key, values in bands.items()},
            {key: ("session", values) for key, values in labels.items()},
        )

    def variables(self) -> dict[str, Any]:
        return {f"session_{key}": (_DIMS[: a.ndim], a) for key, a in self._asdict().items()}

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Paths:
        subject, name, *values = (dataset[f"session_{key}"].values for key in cls._fields)
        return cls(subject.astype(str), name.astype(str), *values)


def strayed_states(paths: Paths, cohort: Floats, X: Floats) -> Iterator[str]:
    """A warning about subjects whose states, on average, match the cohort's in another order."""
    strayed = []
    for subject in np.unique(paths.subject).tolist():
        order = match_by_choices(paths.weights[paths.subject == subject].mean(axis=0), cohort, X)
        if (order != np.arange(len(cohort))).any():
            strayed.append(subject)
    if strayed:
        yield (
            f"In {len(strayed)} of the subjects, first in {strayed[0]!r}, states have wandered "
            "nearer to other states of the cohort than to their own, so their names may mislead."
        )


def simulate_sessions(
    at: Parameters, daily: Daily, given: Design | ChoiceData, rng: np.random.Generator
) -> Simulation:
    """Simulate each session on its own, and so at its own rates of reward."""
    models = (at._replace(weights=W, baseline=at.baseline + a) for W, a in zip(*daily, strict=True))
    runs = [simulate(own, given.subset(np.array([n])), rng) for n, own in enumerate(models)]
    y, states = np.concatenate([r.choices for r in runs]), np.concatenate([r.states for r in runs])
    if not isinstance(given, Design):
        return Simulation(y, states)
    designs = [run.design for run in runs if run.design]
    followed = {part: np.vstack([getattr(one.data, part) for one in designs]) for part in "XU"}
    data = replace(arrays_of(given), y=y, X=followed["X"], U=followed["U"])
    outcome = np.concatenate([one.outcome for one in designs])
    return Simulation(y, states, None, replace(given, data=data, outcome=outcome, simulated=True))
