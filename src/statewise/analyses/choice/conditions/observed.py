"""What can be read from the trials themselves: accuracy, misses and psychometric curves."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from statewise.analyses.choice.accuracy import responses, successes
from statewise.analyses.choice.conditions.measures import OVERALL, Quantity
from statewise.analyses.choice.conditions.schedule import Sample
from statewise.analyses.choice.stimulus import stimulus_levels
from statewise.choice.covariates.design import Design
from statewise.support.arrays import Floats, Ints
from statewise.support.tally import tally
from statewise.validation.intervals import ratio, share_interval

MISSED = "Share with no response"


class Observed(NamedTuple):
    """The whole cohort's series, each (trial,)."""

    design: Design
    shares: dict[str, Floats]  # 0 or 1, and NaN on the trials that do not count
    stimuli: Floats  # (stimulus,), in the user's units; a single one if the task has none
    stimulus: Ints

    @classmethod
    def of(cls, design: Design) -> "Observed":
        data, columns = design.data, design.recipe.current_stimulus
        shares, responded = successes(design), responses(design)
        free = np.ones(len(data.y), bool) if design.forced is None else np.isnan(design.forced)
        if not responded[free].all():
            shares[MISSED] = np.where(free, ~responded, np.nan)
        values = np.zeros(len(data.y))
        if columns:
            centre, scale = design.recipe.scaling["X"][columns[0]]
            values = data.X[:, columns[0]] * scale + centre
        return cls(design, shares, *stimulus_levels(values))

    def quantities(self, sample: Sample) -> Iterator[Quantity]:
        """At equal stimuli, since a level that had easier ones would else seem to help."""
        rows = self.design.data.rows_of(sample.sessions)
        stimuli = np.eye(len(self.stimuli))[self.stimulus[rows], 1:]
        for name, values in self.shares.items():
            contrasts = sample.contrasts(np.isfinite(values[rows]), stimuli)
            yield name, [OVERALL], contrasts.means(np.nan_to_num(values[rows, None]))

    def choice_counts(self, sample: Sample, predicted: Floats) -> Floats:
        """(2, level, stimulus, choice): the choices made, and those `predicted` (trial, choice)."""
        rows = self.design.data.rows_of(sample.sessions)
        y = self.design.data.y[rows]
        used = ~np.isnan(y + sample.level)
        cells = sample.level[used], self.stimulus[rows][used]
        shape = sample.n_levels, len(self.stimuli)
        expected = [tally(cells, shape, chance) for chance in predicted[used].T]
        return np.array([tally((*cells, y[used]), (*shape, len(expected))), np.dstack(expected)])

    def curves(self, counts: Floats) -> xr.Dataset:
        """From each sample's `choice_counts`; empty if the stimulus does not vary."""
        if len(self.stimuli) == 1:
            return xr.Dataset()
        made, predicted = counts.swapaxes(0, 1)
        trials, dims = made.sum(axis=3, keepdims=True), ("level", "stimulus", "choice")
        variables = {
            "sample_curve": (("sample", *dims), ratio(made, trials)),
            "observed_curve": (("estimate", *dims), share_interval(made, trials)),
            "predicted_curve": (dims, ratio(predicted.sum(axis=0), trials.sum(axis=0))),
        }
        recipe = self.design.recipe
        name = recipe.names("X")[recipe.current_stimulus[0]]
        coordinates = {"stimulus": self.stimuli, "choice": recipe.choices, "stimulus_name": name}
        return xr.Dataset(variables, coordinates)
