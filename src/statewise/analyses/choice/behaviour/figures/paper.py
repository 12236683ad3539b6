"""What the paper's figures are drawn from, and what they all share."""

from collections.abc import Sequence
from typing import NamedTuple

import xarray as xr
from matplotlib.artist import Artist

from statewise.plots import marks
from statewise.plots.colours import state_colours
from statewise.plots.sheet import Row, Sheet
from statewise.validation.findings import left_out

MOST_IN_HALF_A_ROW = 12  # weights; a panel of more has a row to itself
OWN_FITS = "States come from each subject's own fit."


def intervals(behaviour: xr.Dataset) -> str:
    """What a caption calls the cohort's intervals."""
    return f"95% intervals {behaviour.attrs['samples']}"


class PaperSummaries(NamedTuple):
    """The files in summaries/ of the same names; `behaviour` is for the K that is drawn."""

    task: xr.Dataset
    scores: xr.Dataset
    behaviour: xr.Dataset
    recovery: bool = False  # whether the study also has the recovery figure
    appendix: bool = False  # whether this K is one of `also_show`

    def as_appendix_to(self, reported: xr.Dataset) -> "PaperSummaries":
        """States take the colours of their `reported` namesakes, and the others unused ones."""
        names = marks.labels(self.behaviour["state"])
        colours = state_colours(names, marks.labels(reported["state"]))
        behaviour = self.behaviour.assign_coords(colour=("state", colours))
        return self._replace(behaviour=behaviour, appendix=True)

    def with_example(self, example: xr.Dataset) -> "PaperSummaries":
        """With the sessions of the subject whom the user named, from `describe_example`."""
        rest = self.behaviour.drop_dims(["example", "step", "long_session"], errors="ignore")
        about = {"example_subject": example.attrs["example_subject"], "example_is_named": 1}
        return self._replace(behaviour=rest.assign(example.data_vars).assign_attrs(about))

    @property
    def n_states(self) -> int:
        return self.behaviour.sizes["state"]

    @property
    def sessions(self) -> list[xr.Dataset]:
        return [self.behaviour.isel(example=n) for n in range(self.behaviour.sizes["example"])]

    def sheet(
        self, title: str, rows: Sequence[Row], key: Sequence[Artist] = (), footnote: str = ""
    ) -> Sheet:
        """A sheet of `behaviour`, whose key begins with the states."""
        missing = left_out(self.task) | left_out(self.scores)
        if self.n_states == 1:
            missing["states"] = "the model has one state"
        else:
            key = [*marks.state_key(self.behaviour), *key]
        if self.appendix:
            title += ", with 1 state" if self.n_states == 1 else f", with {self.n_states} states"
        return Sheet(
            title, self.behaviour, rows, key, footnote, missing=missing, appendix=self.appendix
        )
