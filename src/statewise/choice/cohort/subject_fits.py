"""Fits to each subject, around the cohort's fit to the same fold."""

import warnings
from itertools import product

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import Folds, count_predicted, with_scores
from statewise.choice.cohort.own_states import find_own_states, with_judgement
from statewise.choice.cohort.partial_pooling import learn_subject_priors
from statewise.choice.covariates.design import Design, require_design
from statewise.choice.inference.parameters import Prior
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import models_dataset
from statewise.errors import FitWarning
from statewise.support.parallel import thread_map
from statewise.support.shares import WHOLE, Share
from statewise.validation.folds import ALL


def _fit_subject(
    model: ChoiceGLMHMM,
    pooled: ChoiceGLMHMM,
    design: Design,
    priors: dict[str, Prior] | None,
    *keys: object,
) -> ChoiceGLMHMM:
    subject, fitted = design.subjects[0], model.unfitted_copy(n_jobs=1)
    if priors is None:
        fitted.fit_quietly(design, around=pooled.parameters_, keys=(subject, *keys))
        return fitted.align(pooled, design.data.X)
    prior = priors[subject]
    centre = pooled.parameters_.unflatten(prior.mean)
    fitted.fit_quietly(design, around=centre, prior=prior, keys=(subject, *keys))
    return fitted.reorder(np.arange(model.n_states), pooled.state_names_)


def fit_subjects(
    pooled: ChoiceGLMHMM, design: Design, *, partial_pooling: bool = True, **settings: object
) -> dict[str, ChoiceGLMHMM]:
    """A model for each subject, with the states of `pooled`, which was fitted to `design`.

    Args:
        pooled: The cohort's model, from which each fit starts.
        design: From `build_design`.
        partial_pooling: Centre each subject's prior on its group's mean, and not on 0.
        **settings: Replace those of `pooled`.

    Returns:
        The fitted models, by subject.

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> models = sw.fit_subjects(sw.ChoiceGLMHMM(1).fit(design), design)
        >>> list(models), models["simulated-1"].weights_.shape
        (['simulated-1', 'simulated-2'], (1, 3))
    """
    ChoiceGLMHMM.require_fitted(pooled, "pooled")
    require_design(design)
    model, names = pooled.unfitted_copy(**settings), design.subjects
    design = design.as_made_by(pooled.recipe_) if pooled.recipe_ else design
    priors = learn_subject_priors(pooled.parameters_, design) if partial_pooling else None

    def fit_one(name: str) -> ChoiceGLMHMM:
        return _fit_subject(model, pooled, design.subset(design.sessions_of(name)), priors)

    models = dict(zip(names, thread_map(fit_one, names, model.n_jobs), strict=True))
    for name, fitted in models.items():
        for message in fitted.warnings_:
            warnings.warn(f"Subject {name}: {message}", FitWarning, stacklevel=2)
    return models


def cross_validate_subjects(
    model: ChoiceGLMHMM,
    design: Design,
    folds: Folds,
    pooled_fits: xr.Dataset,
    *,
    partial_pooling: bool,
    judge: bool = True,
    share: Share = WHOLE,
    progress: str | None = None,
) -> xr.Dataset:
    """Fit `model`'s settings to each subject and fold, and score the sessions left out.

    A fold's starts and priors come only from its pooled fit and its training sessions.

    Args:
        model: Gives the settings, but for the number of states, which is that of `pooled_fits`.
        design, folds: As they were given to `fit_pooled`.
        pooled_fits: What `fit_pooled` returned.
        partial_pooling: Centre each subject's prior on its group's mean, and not on 0.
        judge: Also say whether a subject's states are `well_matched` to the cohort's.
        share: Make only these of the fits, each exactly as if all were made, and judge none.
        progress: The name of a progress bar, if one is wanted.

    Returns:
        As `fit_pooled` does, with the fits along (subject, fold).

    Example:
        >>> import statewise as sw
        >>> from statewise.choice.example_mice import example_design
        >>> design = example_design()
        >>> model, folds = sw.ChoiceGLMHMM(1), sw.Folds(design, 2)
        >>> pooled = sw.fit_pooled(model, design, folds)
        >>> fits = sw.cross_validate_subjects(model, design, folds, pooled, partial_pooling=True)
        >>> fits["log_likelihood"].dims
        ('subject', 'fold')
    """
    keys = list(product(design.subjects, folds.labels))
    if partial_pooling:  # a fold's priors are slow to learn, so a share should need few of them
        keys.sort(key=lambda key: folds.labels.index(key[1]))
    keys = share.of(keys)
    names = list(dict.fromkeys(name for name, _ in keys))
    labels = [label for label in folds.labels if any(fold == label for _, fold in keys)]
    heldout, predicted = np.full((2, len(folds.of_session)), np.nan)
    pooled = {fold: ChoiceGLMHMM.from_dataset(pooled_fits, fold=fold) for fold in folds.labels}
    design = design.as_made_by(pooled[ALL].recipe_ or design.recipe)
    model = model.unfitted_copy(n_states=pooled[ALL].n_states)

    def learn(fold: str) -> dict[str, Prior] | None:
        if not partial_pooling:
            return None
        return learn_subject_priors(pooled[fold].parameters_, folds.training(design, fold))

    priors = dict(zip(labels, thread_map(learn, labels, model.n_jobs), strict=True))
    seen = {fold: folds.seen_by(design, fold) for fold in labels}

    def fit_one(key: tuple[str, str]) -> ChoiceGLMHMM | None:
        name, fold = key
        given = seen[fold]
        own = given.sessions_of(name)
        held_out = folds.of_session[own] == folds.labels.index(fold)
        train, test = own[~held_out], own[held_out]
        if not len(train) or (fold != ALL and not len(test)):
            return None
        fitted = _fit_subject(model, pooled[fold], given.subset(train), priors[fold], fold)
        if len(test):
            unseen = given.subset(test)
            heldout[test] = fitted.session_log_likelihoods(unseen)
            predicted[test] = count_predicted(fitted.predict_proba(unseen), unseen)
        return fitted

    results = zip(keys, thread_map(fit_one, keys, model.n_jobs, progress), strict=True)
    models = {key: fitted for key, fitted in results if fitted is not None}
    if not models:  # a share may hold no fit
        return xr.Dataset()
    fits = models_dataset(models, {"subject": names, "fold": labels})
    if judge and share == WHOLE:
        fits = with_judgement(fits, [find_own_states(fits, pooled_fits, design, model.n_jobs)])
    fits.attrs["pooling"] = "partial" if partial_pooling and len(design.subjects) > 1 else "none"
    return with_scores(fits.assign(n_predicted=("session", predicted)), heldout, design, folds)
