"""The classic lapse model, as a constrained two-state GLM-HMM.

    p(choice c) = (1 − λ) softmax(W · X[t])[c] + λ q[c]

The second state is the lapse. It has only a bias, which gives q, and every trial enters it with
the same probability λ, whatever came before.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from statewise.choice.covariates.design import Design
from statewise.choice.fitting.search import Fit, Search, fit
from statewise.choice.fitting.starts import blank
from statewise.choice.inference.parameters import Constraint, Prior
from statewise.choice.model import ChoiceGLMHMM
from statewise.validation.convergence import COHORT, Stage

_STARTS = ((-4.0, 1.0), (-2.0, 1.5), (-0.5, 3.0))  # (logit of λ, factor on the GLM's weights)


class Lapses(Fit):
    """A fit whose parameters are for a design from `lapse_design`."""

    @property
    def rate(self) -> float:
        return float(expit(self.parameters.initial_logits[1]))


def lapse_stage(fits: Sequence[Lapses]) -> Stage:
    stops, norms = [one.best.stop for one in fits], [one.best.gradient_norm for one in fits]
    ranks = [[start.optimum for start in one.starts] for one in fits]
    return Stage.of_ends(COHORT, "The lapse model", *map(np.array, (stops, norms, ranks)))


def lapse_design(design: Design) -> Design:
    """`design` with no transition inputs, and a last column of ones for the lapse's bias."""
    design, name = design.without_inputs(), "(lapse)"
    recipe, data = design.recipe, design.data
    inputs = recipe.inputs.plain()
    inputs["covariates"] = inputs.get("covariates", {}) | {name: {"constant": 1}}
    inputs["choice_inputs"] = [*inputs["choice_inputs"], name]
    scaling = recipe.scaling | {"X": [*recipe.scaling["X"], (0.0, 1.0)]}
    return replace(
        design,
        recipe=recipe.replaced(inputs=inputs, scaling=scaling),
        data=replace(data, X=np.column_stack([data.X, np.ones(len(data.y))])),
    )


def fit_lapses(design: Design, glm: ChoiceGLMHMM) -> Lapses:
    """The MAP estimate on a `lapse_design`, from `glm`: a one-state fit to the same sessions."""
    layout = blank(design.data, 2, len(design.recipe.choices))
    # Number each free parameter from 1. Those that share a number are one, and 0 is held at 0.
    free, n_weights = layout.filled(0.0), layout.weights[0].size
    numbers = np.arange(1, n_weights + 1).reshape(layout.weights[0].shape)
    free.weights[0, :, :-1], free.weights[1, :, -1] = numbers[:, :-1], numbers[:, -1]
    free.initial_logits[1] = free.baseline[:, 1] = n_weights + 1
    basis = (free.flat()[:, None] == np.arange(1, n_weights + 2)).astype(float)

    starts = [layout.filled(0.0) for _ in _STARTS]
    for start, (logit, factor) in zip(starts, _STARTS, strict=True):
        start.initial_logits[1] = start.baseline[:, 1] = logit
        start.weights[0, :, :-1] = factor * glm.parameters_.weights[0]
    sd = glm.default_prior(layout).sd @ basis / basis.sum(axis=0)
    found = fit(
        design.data,
        starts,
        Prior(np.zeros_like(sd), sd),
        Search(tolerance=glm.tolerance, max_passes=glm.max_passes),
        constraint=Constraint(np.zeros(layout.size), basis),
    )
    return Lapses(*found)
