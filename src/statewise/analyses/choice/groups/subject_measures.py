"""Each subject's own version of the cohort's states, estimated without regard to its group.

A side bias must not pass for time spent in a biased state. It could in two ways:

- The pooled fit may spend states on the subjects that lean to one side. So the cohort is fitted
  again, with each subject's lean taken out.
- Shrinkage holds a subject's bias weights back. So they share one shift that is all but free.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.analyses.choice.light_fits import (
    SHIFT_SPREAD,
    fit_sharing,
    subject_spread,
    with_columns,
    with_weights,
)
from statewise.choice.covariates.design import Design
from statewise.choice.fitting import starts
from statewise.choice.fitting.search import SEARCH_TOLERANCE, Search, fit
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Parameters, Prior
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.states.dwell import expected_moves
from statewise.choice.states.matching import GOOD_RESEMBLANCE, match_by_choices, resemblance
from statewise.choice.states.signs import signs_of_state, without_inputs
from statewise.support.arrays import Floats
from statewise.support.parallel import seeded, single_threaded_blas


class SubjectMeasures(NamedTuple):
    """Whether the states are those of the pooled fit, and each subject's estimates."""

    as_pooled: bool
    parameters: list[Parameters]
    moves: Floats  # (subject, origin, destination): expected numbers of transitions


def _lean(model: ChoiceGLMHMM, data: ChoiceData, bias: int) -> Floats:
    """(choice − 1,): the bias weights of a GLM."""
    plain = replace(data, U=data.U[:, :0])
    layout = starts.blank(plain, 1, len(model.choices_))
    found = fit(plain, [layout], model.default_prior(layout), Search(tolerance=SEARCH_TOLERANCE))
    return found.parameters.weights[0, :, bias]


def _without_leans(
    model: ChoiceGLMHMM, pooled: Parameters, data: ChoiceData, leans: Floats
) -> tuple[Parameters, Floats]:
    """The cohort's states, and the weights that all of them put on `leans` (trial, choice − 1)."""
    n, data = leans.shape[1], with_columns(data, leans)
    first, rng = with_weights(pooled, np.zeros((n, n))), seeded(model.seed, "groups")
    layout = starts.blank(data, model.n_states, n + 1, model.pairwise)
    n_starts = model.n_starts if model.n_states > 1 else 1  # a GLM has one optimum
    plan = starts.fresh(layout, data, n_starts, model.default_prior, rng, first)
    # The pooled fit has had the thorough search and is a start, so the retries are left out.
    found = fit_sharing(n, data, plan, model.default_prior(first))
    return found._replace(weights=found.weights[..., :-n]), found.weights[0, :, -n:]


def _own_fit(
    data: ChoiceData, cohort: Parameters, spread: Parameters, shift: Floats, bias: int
) -> Parameters:
    """Around `cohort`, with the bias weights of all states moved by about `shift` (choice − 1,)."""
    start = with_weights(cohort, shift[:, None])
    sd = with_weights(spread, np.full((len(shift), 1), SHIFT_SPREAD))
    plan, prior = starts.Plan([start], [], None), Prior(start.flat(), sd.flat())
    found = fit_sharing(1, with_columns(data, data.X[:, bias]), plan, prior)
    found.weights[..., bias] += found.weights[..., -1]
    return found._replace(weights=found.weights[..., :-1]).centred()


def measure_subjects(model: ChoiceGLMHMM, design: Design) -> SubjectMeasures:
    """Lightly shrunk fits to `design.subjects`, to all of whom `model` was fitted.

    If the model has no bias, the weights end with one.
    """
    data, pooled = design.data, model.parameters_
    if not (data.X == 1).all(axis=0).any():
        data = with_columns(data, np.ones(len(data.y)))
        pooled = with_weights(pooled, np.zeros((pooled.weights.shape[1], 1)))
    bias = int((data.X == 1).all(axis=0).argmax())
    sessions = [design.sessions_of(name) for name in design.subjects]
    subjects = [data.subset(own) for own in sessions]

    with single_threaded_blas():
        leans = np.array([_lean(model, own, bias) for own in subjects])
        leans -= leans.mean(axis=0)
        by_trial = np.empty((len(data.y), leans.shape[1]))
        for own, lean in zip(sessions, leans, strict=True):
            by_trial[data.rows_of(own)] = lean
        cohort, slopes = _without_leans(model, pooled, data, by_trial)
        cohort = cohort.reordered(match_by_choices(cohort.weights, pooled.weights, data.X))

        spread = subject_spread(cohort, data)
        fits = [
            _own_fit(own, cohort, spread, slopes @ lean, bias)
            for own, lean in zip(subjects, leans, strict=True)
        ]
        signs = signs_of_state(model.parameters_, model.prior_, design)
        moves = np.array(
            [
                expected_moves(*without_inputs(signs, own_fit, model.default_prior(own_fit), own))
                for own_fit, own in zip(fits, subjects, strict=True)
            ]
        )
    likeness = resemblance(cohort.weights, pooled.weights, data.X)
    return SubjectMeasures(bool(likeness.min() >= GOOD_RESEMBLANCE), fits, moves)
