"""Plots of a choice model, for a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import xarray as xr
from matplotlib import pyplot
from matplotlib.axes import Axes

from statewise.choice.cohort.scores import bits_interval
from statewise.choice.covariates.design import Design
from statewise.choice.labelled_weights import model_weights
from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError, suggest
from statewise.plots import choice_panels as panels
from statewise.plots import marks
from statewise.plots.colours import STATE_COLOURS
from statewise.plots.style import paper_style


@contextmanager
def _canvas(axes: Axes | None, width: float, key: xr.Dataset | None = None) -> Iterator[Axes]:
    with paper_style():
        if axes is None:
            axes = pyplot.subplots(figsize=(width, 2.4), dpi=150)[1]
        yield axes
        if key is not None:
            marks.side_legend(axes, handles=marks.state_key(key))


def plot_weights(
    model: ChoiceGLMHMM, *, transitions: bool = False, axes: Axes | None = None
) -> Axes:
    """Each state's choice weights or, with `transitions`, its transition weights.

    Args:
        model: A fitted model. Its weights have 95% intervals once `model.standard_errors` has
            been called.
        transitions: Draw the (state, input) transition weights, centred over the states. Bumps
            over the trial number are left out, unless there are no other inputs.
        axes: Where to draw. By default, on a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import statewise as sw
        >>> model = sw.ChoiceGLMHMM.from_parameters(weights=[[4.0, 0.0], [0.5, 2.0]])
        >>> axes = plot_weights(model)
        >>> len(axes.get_legend().get_texts())  # a line for each state
        2
    """
    ChoiceGLMHMM.require_fitted(model, "model")
    if transitions and not model.inputs_:
        raise InputError("The model has fixed transitions, so it has no transition weights.")
    summary = model_weights(model)
    with _canvas(axes, 4.4, summary) as drawn:
        if transitions:
            panels.state_weights(
                drawn, panels.without_bumps(summary)["transition_weights_interval"]
            )
        else:
            panels.state_weights(drawn, summary["weights_interval"])
    return drawn


def plot_states(
    model: ChoiceGLMHMM, design: Design, session: int = 0, *, axes: Axes | None = None
) -> Axes:
    """The states' posterior, and the choices, in one session.

    The lines are the (trial, state) posterior. Above them, a strip shows the likeliest state, and
    ticks show the choices, in black where they were not rewarded.

    Args:
        model: A fitted model.
        design: The trials, from `build_design`.
        session: The session's position in `design`, from 0.
        axes: Where to draw. By default, on a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import statewise as sw
        >>> import pandas as pd
        >>> spells = [0, 0, 0, 0, 1] * 10 + [1, 1, 1, 1, 0] * 10
        >>> table = {"subject": "a", "session": [1] * 200 + [2] * 200, "choice": spells * 4}
        >>> trials = sw.read_trials(pd.DataFrame(table), {"choices": [0, 1]})
        >>> design = sw.build_design(trials, {"choice_inputs": ["bias"]})
        >>> model = sw.ChoiceGLMHMM(n_states=2, n_starts=1).fit(design)
        >>> plot_states(model, design, session=1).get_title("right")
        'a, session 2'
    """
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
        panels.posterior(drawn, summary, title=f"{marks.short(one.subject[0])}, session")
    return drawn


def plot_drift(paths: xr.Dataset, subject: str | None = None, *, axes: Axes | None = None) -> Axes:
    """One subject's drifting weights in their 95% bands, with every other session shaded.

    Args:
        paths: What `DriftingGLM.weight_paths` returned, or a selection of it.
        subject: Whose weights to draw. By default, the first subject's.
        axes: Where to draw. By default, on a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import numpy as np, statewise as sw
        >>> model = sw.DriftingGLM.from_parameters(weights=[0], spreads=[[0], [1], [0]])
        >>> X = np.ones((500, 1))
        >>> paths = model.weight_paths(X, model.simulate(X).choices)
        >>> plot_drift(paths).get_legend().get_texts()[0].get_text()
        'X[0]'
    """
    if not isinstance(paths, xr.Dataset) or not {"weight", "low", "high"} <= set(paths):
        raise InputError("plot_drift takes what a DriftingGLM's weight_paths returns.")
    if not paths["weight"].size:
        raise InputError("There are no drifting weights to draw.")
    subjects = list(dict.fromkeys(marks.labels(paths["subject"])))
    subject = subjects[0] if subject is None else str(subject)
    if subject not in subjects:
        raise InputError(f"There is no subject {subject!r}. {suggest(subject, subjects)}")
    own = paths.isel(trial=paths["subject"].values == subject)[["weight", "low", "high"]]
    bands = own.to_dataarray().expand_dims(
        [d for d in ("choice", "covariate") if d not in own.dims]
    )
    bands = bands.transpose("choice", "covariate", "variable", "trial")
    session, trials = own["session"].values, np.arange(1, own.sizes["trial"] + 1)
    shaded = np.cumsum(np.append(False, session[1:] != session[:-1])) % 2

    with _canvas(axes, 7.2) as drawn:
        marks.spans(drawn, np.where(shaded, 0, np.nan), ["#F2F2F2"], 0, 1)
        marks.zero_line(drawn)
        for n, place in enumerate(np.ndindex(bands.shape[:2])):
            band, colour = bands[place], STATE_COLOURS[n % len(STATE_COLOURS)]
            label = marks.axis_label(band["covariate"].item())
            if "choice" in own.dims:
                label += f", for {marks.short(band['choice'].item())}"
            marks.with_band(drawn, trials, band, color=colour, lw=0.7, label=label)
        drawn.set(xlabel="Trial", ylabel="Weight (logits)", xlim=(0.5, len(trials) + 0.5))
        drawn.set_title(marks.short(subject), loc="right")
        if paths.attrs.get("simulated"):
            drawn.set_title("Simulated data", loc="left")
        marks.side_legend(drawn)
    return drawn


def plot_scores(scores: xr.Dataset, *, axes: Axes | None = None) -> Axes:
    """The held-out score against the number of states, with a band at the preferred number.

    The score is the gain over a coin in bits a trial, with its 95% interval.

    Args:
        scores: What `cross_validate` returned for a choice design.
        axes: Where to draw. By default, on a new pyplot figure.

    Returns:
        The axes.

    Example:
        >>> import statewise as sw
        >>> import pandas as pd
        >>> spells = [0, 0, 0, 0, 1] * 10 + [1, 1, 1, 1, 0] * 10
        >>> table = {"subject": "a", "session": [1] * 200 + [2] * 200, "choice": spells * 4}
        >>> trials = sw.read_trials(pd.DataFrame(table), {"choices": [0, 1]})
        >>> design = sw.build_design(trials, {"choice_inputs": ["bias"]})
        >>> scores = sw.cross_validate(design, n_states=[1, 2], folds=2, n_starts=1)
        >>> plot_scores(scores).lines[0].get_xdata().tolist()
        [1, 2]
    """
    bits = bits_interval(scores["heldout"] - scores["coin"], scores).sortby("n_states")
    with _canvas(axes, 3.2) as drawn:
        panels.state_scores(drawn, xr.Dataset({"bits": bits}), int(scores["preferred"]))
    return drawn
