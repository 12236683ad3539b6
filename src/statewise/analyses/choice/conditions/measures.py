"""What is compared between levels: the quantities of each sample's fit around the pooled states."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.analyses.choice.conditions.level_fit import LevelFit, fit_levels
from statewise.analyses.choice.conditions.schedule import Contrasts
from statewise.analyses.choice.light_fits import (
    named_weights,
    subject_spread,
)
from statewise.choice.covariates.design import Design
from statewise.choice.fitting import starts
from statewise.choice.fitting.search import SEARCH_TOLERANCE, Search, fit
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Parameters
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.dwell import dwell_times, transition_shares
from statewise.choice.states.signs import signs_of_state
from statewise.data.cells import fold
from statewise.support.arrays import Bools, Floats

OCCUPANCY, DWELL = "Occupancy", "Dwell time (log2 trials)"
TRANSITION, ALL_STATES = "Chance of a transition (log2)", "All states"
DECODED = "Share of trials under the pooled weights"
OVERALL = "Overall"  # in place of a state, for what needs none

Quantity = tuple[str, list[str], Floats]  # its name, the states that it is of, (level, state)


def reads_column(design: Design, part: str, column: str) -> Bools:
    """Which columns of "X" or "U" are computed from this one of the user's."""
    readings = design.recipe.reading(part).values()
    return np.array([fold(f"column {column}") in map(fold, reads) for reads in readings], bool)


def blind_to(design: Design, column: str) -> ChoiceData:
    """The data, with each covariate that reads `column` held at its mean.

    A pooled weight on the condition would move every subject's states alike, so that one subject's
    luck would count in them all.
    """
    X, U = (
        np.where(reads_column(design, part, column), values.mean(axis=0), values)
        for part, values in (("X", design.data.X), ("U", design.data.U))
    )
    return replace(design.data, X=X, U=U)


class Cohort(NamedTuple):
    """A model of all subjects, less the covariates that would compete with the condition."""

    centre: Parameters
    spread: Parameters
    covariates: Bools
    inputs: Bools

    @classmethod
    def of(cls, model: ChoiceGLMHMM, design: Design, column: str) -> "Cohort":
        """Without what reads the condition's `column`, nor inputs that are signs of the state."""
        covariates, pooled = ~reads_column(design, "X", column), model.parameters_
        inputs = ~reads_column(design, "U", column) & (model.n_states > 1)
        inputs &= ~signs_of_state(pooled, model.prior_, design)

        def kept(full: Parameters) -> Parameters:
            shared = full.transition_weights.mean(axis=0, keepdims=True)[..., inputs]
            weights, untimed = full.weights[..., covariates], full.timing[..., :0]
            return full._replace(transition_weights=shared, weights=weights, timing=untimed)

        return cls(kept(pooled), kept(subject_spread(pooled, design.data)), covariates, inputs)

    def left_out(self, model: ChoiceGLMHMM) -> list[str]:
        inputs = np.compress(~self.inputs & (model.n_states > 1), model.inputs_)
        return list(dict.fromkeys([*np.compress(~self.covariates, model.covariates_), *inputs]))

    def reduced(self, data: ChoiceData) -> ChoiceData:
        X, U = data.X.compress(self.covariates, axis=1), data.U.compress(self.inputs, axis=1)
        return ChoiceData(X, data.y, U, data.lengths, data.Z[:, :0])

    def without_states(self, model: ChoiceGLMHMM, data: ChoiceData) -> "Cohort":
        """With a GLM of the same `data` in place of the states."""
        plain = self._replace(inputs=np.zeros_like(self.inputs))
        data = plain.reduced(data)
        layout = starts.blank(data, 1, len(model.choices_))
        search = Search(tolerance=SEARCH_TOLERANCE)
        glm = fit(data, [layout], model.default_prior(layout), search).parameters
        return plain._replace(centre=glm, spread=subject_spread(glm, data))

    def fit_levels(self, data: ChoiceData, contrasts: Contrasts) -> LevelFit:
        return fit_levels(self.centre, self.spread, self.reduced(data), contrasts)

    def quantities(self, model: ChoiceGLMHMM, own: LevelFit) -> Iterator[Quantity]:
        """What is compared. A fit with one state has only weights."""
        K = self.centre.n_states
        states = model.state_names_ if K > 1 else [OVERALL]
        if K > 1:
            yield OCCUPANCY, states, own.occupancy
            dwell, visits = dwell_times(own.moves), own.moves.sum(axis=2)
            overall = visits.sum(axis=1) / (visits / dwell).sum(axis=1)
            yield DWELL, [*states, ALL_STATES], np.log2(np.column_stack([dwell, overall]))
        if K > 2:  # with two states, the dwell times say it all
            origins, ends = np.nonzero(1 - np.eye(K))
            names = [f"{states[i]} → {states[j]}" for i, j in zip(origins, ends, strict=True)]
            yield TRANSITION, names, np.log2(transition_shares(own.moves)[:, origins, ends] + 1e-12)
        covariates = np.compress(self.covariates, model.covariates_).tolist()
        for name, values in named_weights(own.weights, model.choices_, covariates):
            yield name if K > 1 else f"One-state w{name[1:]}", states, values
        for m, input_ in enumerate(np.flatnonzero(self.inputs)):
            yield f"Transition weight: {model.inputs_[input_]}", states, own.input_weights[..., m]
