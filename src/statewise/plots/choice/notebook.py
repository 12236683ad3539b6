"""Panels for a notebook. Each draws on `axes`, or on a new pyplot figure, and returns the axes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from statewise.choice.cohort.scores import bits_interval
from statewise.errors import InputError
from statewise.plots import marks
from statewise.plots.choice import model_panels, score_panels, session_panels
from statewise.plots.style import paper_style

if TYPE_CHECKING:
    from statewise.choice.covariates.design import Design
    from statewise.choice.model import ChoiceGLMHMM


@contextmanager
def _canvas(axes: Axes | None, width: float, key: xr.Dataset | None = None) -> Iterator[Axes]:
    with paper_style():
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots(figsize=(width, 2.4), dpi=150)[1]
        yield axes
        if key is not None:
            axes.legend(handles=marks.state_key(key), loc="center left", bbox_to_anchor=(1, 0.5))


def plot_weights(
    model: ChoiceGLMHMM, *, transitions: bool = False, axes: Axes | None = None
) -> Axes:
    """Each state's choice weights or, with `transitions`, its transition weights.

    They have their 95% intervals once `model.standard_errors` has been called.
    """
    from statewise.analyses.choice.behaviour.weights import model_weights

    if "parameters_" not in vars(model):
        raise InputError("The model is not fitted: call fit, or make it with from_parameters.")
    if transitions and not model.inputs_:
        raise InputError("The model has fixed transitions, so it has no transition weights.")
    summary = model_weights(model)
    with _canvas(axes, 4.4, summary) as drawn:
        panel = model_panels.transition_weights if transitions else model_panels.choice_weights
        panel(drawn, summary)
    return drawn


def plot_states(
    model: ChoiceGLMHMM, design: Design, session: int = 0, *, axes: Axes | None = None
) -> Axes:
    """The states' posterior, and the choices, in the session at this position in `design`."""
    n = len(design.session)
    if not isinstance(session, int | np.integer) or not -n <= session < n:
        raise InputError(f"session must be a position from 0 to {n - 1}, not {session!r}.")
    one = design.subset(np.array([session]))
    variables = {
        "example_posterior": (("step", "state"), model.posterior(one)),
        "example_choice": ("step", one.data.y),
        "example_outcome": ("step", one.outcome),
    }
    labels = {"state": model.state_names_, "choice": one.recipe.choices, "example": one.session[0]}
    summary = xr.Dataset(variables, labels)
    with _canvas(axes, 7.2, summary) as drawn:
        session_panels.posterior(drawn, summary, title=f"{marks.short(one.subject[0])}, session")
    return drawn


def plot_scores(scores: xr.Dataset, *, axes: Axes | None = None) -> Axes:
    """What `cross_validate` gave, with 95% intervals and the preferred K."""
    bits = bits_interval(scores["heldout"] - scores["coin"], scores).sortby("n_states")
    with _canvas(axes, 3.2) as drawn:
        score_panels.state_scores(drawn, xr.Dataset({"bits": bits}), int(scores["preferred"]))
    return drawn
