"""Each trial's state, under its subject's own fit, and its held-out prediction."""

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import Folds
from statewise.choice.covariates.design import Design
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import session_labels


def trial_states(design: Design, subject_fits: xr.Dataset) -> xr.Dataset:
    """`posterior` (trial, state) and `viterbi` (trial,)."""
    n_trials = len(design.data.y)
    posterior = np.empty((n_trials, subject_fits.sizes["state"]))
    path = np.empty(n_trials, np.int8)
    for subject in design.subjects:
        model = ChoiceGLMHMM.from_dataset(subject_fits, subject=subject)
        sessions = design.sessions_of(subject)
        own, rows = design.subset(sessions), design.data.rows_of(sessions)
        posterior[rows], path[rows] = model.posterior(own), model.viterbi(own)
    variables = {"posterior": (("trial", "state"), posterior), "viterbi": (("trial",), path)}
    return xr.Dataset(
        variables | session_labels(design),
        {"state": model.state_names_},
        {"simulated": int(design.simulated)},
    )


def heldout_predictions(
    design: Design, folds: Folds, pooled_fits: xr.Dataset, subject_fits: xr.Dataset
) -> xr.DataArray:
    """(trial, choice): probabilities from earlier trials, by a fit that never saw this session.

    That is the subject's own fit to its other sessions or, if it has none, the cohort's.
    """
    scored = folds.cut(design)
    predicted = np.empty((len(design.data.y), len(design.recipe.choices)))
    for fold in folds.labels[1:]:
        pooled, own = ChoiceGLMHMM.from_dataset(pooled_fits, fold=fold), subject_fits.sel(fold=fold)
        test = folds.test(fold)
        for subject in np.unique(scored.subject[test]):
            sessions = test[scored.subject[test] == subject]
            fitted = own["stop"].sel(subject=subject).item()
            model = ChoiceGLMHMM.from_dataset(own, subject=subject) if fitted else pooled
            predicted[scored.data.rows_of(sessions)] = model.predict_proba(scored.subset(sessions))
    return xr.DataArray(predicted, {"choice": design.recipe.choices}, ("trial", "choice"))
