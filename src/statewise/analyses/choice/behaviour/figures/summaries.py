"""What the paper's figures are drawn from."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import xarray as xr
from matplotlib.artist import Artist

from statewise.analyses.choice.behaviour.figures.sheet import Draw, Row, Sheet
from statewise.analyses.parts import left_out
from statewise.plots import marks
from statewise.plots.choice import model_panels as model


class Summaries(NamedTuple):
    """The files in summaries/ of the same names; `behaviour` is for the K that is drawn."""

    task: xr.Dataset
    scores: xr.Dataset
    behaviour: xr.Dataset
    recovery: bool = False  # whether the study also has the recovery figure
    extra: bool = False  # whether this K is shown beside the reported one

    def beside(self, reported: xr.Dataset) -> "Summaries":
        states = marks.labels(reported["state"])
        return self._replace(behaviour=marks.coloured_like(self.behaviour, states), extra=True)

    @property
    def n_states(self) -> int:
        return self.behaviour.sizes["state"]

    @property
    def subject(self) -> str:
        return f"subject {self.behaviour.attrs['example_subject']}"

    @property
    def intervals(self) -> str:
        return f"95% intervals {self.behaviour.attrs['samples']}"

    @property
    def sessions(self) -> list[xr.Dataset]:
        return [self.behaviour.isel(example=n) for n in range(self.behaviour.sizes["example"])]

    def drawn(self, panel: Callable[..., None], *arguments: Any) -> Draw:
        return lambda axes: panel(axes, self.behaviour, *arguments)

    def matrix(self, name: str, title: str, rows: str = "From", columns: str = "To") -> Draw:
        return lambda axes: model.state_matrix(axes, self.behaviour[name], title, rows, columns)

    def sheet(
        self, title: str, rows: Sequence[Row], key: Sequence[Artist] = (), **more: Any
    ) -> Sheet:
        missing = left_out(self.task) | left_out(self.scores) | left_out(self.behaviour)
        if self.n_states == 1:
            missing["states"] = "the model has one state"
        key = marks.state_key(self.behaviour) * (self.n_states > 1) + list(key)
        title += f", with {self.n_states} state{'s' * (self.n_states > 1)}" * self.extra
        return Sheet(title, rows, missing, key, appendix=self.extra, **more)
