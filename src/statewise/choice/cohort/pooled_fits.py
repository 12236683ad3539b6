"""Fits to the whole cohort: on all sessions, and on each fold's training sessions."""

import warnings
from typing import Any

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import Folds, count_predicted, with_scores
from statewise.choice.cohort.scores import heldout_bits, preferred_states, score_grid
from statewise.choice.covariates.design import Design
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import fit_warnings, models_dataset
from statewise.errors import FitWarning
from statewise.support.parallel import thread_map
from statewise.support.shares import WHOLE, Share
from statewise.validation.folds import ALL


def fit_pooled(
    model: ChoiceGLMHMM,
    design: Design,
    folds: Folds,
    simpler: xr.Dataset | None = None,
    *,
    share: Share = WHOLE,
    progress: str | None = None,
) -> xr.Dataset:
    """Fit `model`'s settings to each fold, and score the sessions that the fold leaves out.

    Args:
        model: Gives the settings, and is left as it is.
        design: From `build_design`.
        folds: The `Folds` of `design`.
        simpler: The result of this function for a model that this one extends, such as fixed
            transitions. Its fit to the same fold is the first start; the others are fresh.
        share: Fit only these of the folds.
        progress: The name of a progress bar, if one is wanted.

    Returns:
        The parameters and status of each fit along `fold`, of which `ChoiceGLMHMM.from_dataset`
        takes one; and `heldout` and `coin` (session,), log-likelihoods in nats. `n_predicted`
        (session,) counts the held-out choices that were the fit's likeliest.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> fits = sw.fit_pooled(sw.ChoiceGLMHMM(1), design, sw.Folds(design, 2))
        >>> fits["weights"].dims
        ('fold', 'state', 'choice', 'covariate')
        >>> bool(fits["heldout"].sum() > fits["coin"].sum())
        True
    """
    design.data.choices_made()  # refuses a design with fewer than two
    heldout, predicted = np.full((2, len(folds.of_session)), np.nan)

    def fit_fold(fold: str) -> ChoiceGLMHMM:
        first = None
        if simpler is not None:
            first = ChoiceGLMHMM.from_dataset(simpler, fold=fold).parameters_
        training = folds.training(design, fold)
        fitted = model.unfitted_copy(n_jobs=1).fit_quietly(training, first=first, keys=(fold,))
        if fold != ALL:
            test, unseen = folds.test(fold), folds.held_out(design, fold)
            heldout[test] = fitted.session_log_likelihoods(unseen)
            predicted[test] = count_predicted(fitted.predict_proba(unseen), unseen)
        return fitted

    labels = share.of(folds.labels)
    fitted = thread_map(fit_fold, labels, model.n_jobs, progress)
    models = {(fold,): one for fold, one in zip(labels, fitted, strict=True)}
    fits = models_dataset(models, {"fold": labels}).assign(n_predicted=("session", predicted))
    return with_scores(fits, heldout, design, folds)


def compare_state_counts(
    design: Design, n_states: list[int], folds: int, **settings: Any
) -> xr.Dataset:
    """`statewise.cross_validate` for choices."""
    models = {(K,): ChoiceGLMHMM(K, **settings) for K in n_states}
    split = Folds(design, folds, next(iter(models.values())).seed)
    fits = {key: fit_pooled(model, design, split) for key, model in models.items()}
    for (K,), one in fits.items():
        for message in fit_warnings(one):
            warnings.warn(f"With {K} states: {message}", FitWarning, stacklevel=3)
    scores = score_grid(fits, {"n_states": n_states})
    return scores.assign(
        bits=heldout_bits(scores),
        fold_bits=heldout_bits(scores, "session_fold").rename(session_fold="fold"),
        preferred=preferred_states(scores["heldout"], scores),
    )
