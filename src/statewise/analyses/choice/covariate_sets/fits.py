"""Fits with another set of inputs, on the folds and with the settings of the study's own."""

import xarray as xr

from statewise.analyses.choice.stored_fits import folds_of
from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.covariates.build import build_design
from statewise.choice.covariates.design import Design
from statewise.choice.covariates.settings import Inputs
from statewise.choice.model import ChoiceGLMHMM
from statewise.data.trials import Trials

_USUAL_TAU = 8.0  # trials


def one_state_scores(model: ChoiceGLMHMM, design: Design, folds: Folds) -> xr.DataArray:
    """(session,): the held-out log-likelihood of a GLM with `model`'s prior."""
    return fit_pooled(model.unfitted_copy(n_states=1), design.without_inputs(), folds)["heldout"]


def fit_covariate_set(
    trials: Trials,
    inputs: Inputs | dict[str, object],
    fits: xr.Dataset,
    *,
    tau: float | None = None,
    n_jobs: int = 1,
) -> xr.Dataset:
    """As `fit_pooled`, with the states of `fits`, and with `one_state_heldout` (session,) too.

    Each fold's first start is its fit in `fits`, with no weight on what is new, so a set cannot
    lose by missing that optimum. The other starts are fresh, as the study's were. `tau` serves
    only if `fits` have none.
    """
    own = ChoiceGLMHMM.from_dataset(fits)
    declared = Inputs.parse(inputs, "the covariates").only_inputs(transitions=own.n_states > 1)
    tau = (own.recipe_.tau if own.recipe_ else None) or tau or _USUAL_TAU
    design = build_design(trials, declared, tau=tau)
    model, folds = own.unfitted_copy(n_jobs=n_jobs), folds_of(fits, design)
    starts = fits.reindex(
        covariate=design.recipe.names("X"), input=design.recipe.names("U"), fill_value=0
    )
    fitted = fit_pooled(model, design, folds, starts)
    one_state = one_state_scores(model, design, folds) if own.n_states > 1 else fitted["heldout"]
    return fitted.assign(one_state_heldout=one_state)
