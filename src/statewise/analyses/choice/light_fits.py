"""Lightly shrunk fits to single subjects, in which groups and conditions are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from statewise.choice.fitting import starts
from statewise.choice.fitting.objective import mean_squares
from statewise.choice.fitting.search import SEARCH_TOLERANCE, Search, fit
from statewise.choice.inference.arrays import ChoiceData
from statewise.choice.inference.parameters import Constraint, Parameters, Prior
from statewise.support.arrays import Floats

_SPREAD = 0.7  # in logits: how far a subject's parameters may stray, about as far as mice do
_SHARE = 0.3  # of a choice weight, which adds to that: large weights vary more
SHIFT_SPREAD = 4.0  # in logits, for a shift that all states share: it is all but free


def subject_spread(cohort: Parameters, data: ChoiceData) -> Parameters:
    """The standard deviation of each of a subject's parameters around the `cohort`'s."""
    spread = cohort.unflatten(_SPREAD / np.sqrt(mean_squares(data, cohort).flat()))
    spread.weights[:] = np.hypot(spread.weights, _SHARE * cohort.weights)
    return spread


def with_columns(data: ChoiceData, columns: Floats) -> ChoiceData:
    return replace(data, X=np.column_stack([data.X, columns]))


def with_weights(parameters: Parameters, added: Floats) -> Parameters:
    """Every state gains the weights `added` (choice − 1, column)."""
    tiled = np.tile(added, (parameters.n_states, 1, 1))
    return parameters._replace(weights=np.concatenate([parameters.weights, tiled], axis=2))


def fit_sharing(
    n_shared: int, data: ChoiceData, plan: starts.Plan, prior: Prior, n_inputs_shared: int = 0
) -> Parameters:
    """The best fit in which all states have the same weights on the last `n_shared` columns.

    All origins also have the same transition weights on the first `n_inputs_shared` inputs.
    """
    layout = plan.starts[0]
    source = layout.unflatten(np.arange(layout.size, dtype=float))
    source.weights[..., -n_shared:] = source.weights[0, :, -n_shared:]
    source.transition_weights[..., :n_inputs_shared] = source.transition_weights[
        0, :, :n_inputs_shared
    ]
    free = np.unique(source.flat()).astype(int)
    constraint = Constraint(np.zeros(layout.size), (source.flat()[:, None] == free).astype(float))
    on_free, search = Prior(prior.mean[free], prior.sd[free]), Search(tolerance=SEARCH_TOLERANCE)
    return fit(data, plan.starts, on_free, search, plan.samples, constraint).parameters


def named_weights(
    weights: Floats, choices: Sequence[str], covariates: Sequence[str]
) -> Iterator[tuple[str, Floats]]:
    """Each quantity's name and its values (…), from `weights` (…, choice − 1, covariate)."""
    for c, d in np.ndindex(len(choices) - 1, len(covariates)):
        choice = f" on {choices[c + 1]}" if len(choices) > 2 else ""
        yield f"Weight{choice}: {covariates[d]}", weights[..., c, d]
