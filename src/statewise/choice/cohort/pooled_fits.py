"""Fits to the whole cohort: on all sessions, and on each fold's training sessions."""

import warnings
from collections.abc import Sequence

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import Folds, with_scores
from statewise.choice.cohort.scores import ALL, heldout_bits, preferred_states, score_grid
from statewise.choice.cohort.stored_warnings import fit_warnings
from statewise.choice.covariates.design import Design, require_design
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import models_dataset
from statewise.errors import FitWarning, InputError
from statewise.support.parallel import thread_map


def fit_pooled(
    model: ChoiceGLMHMM,
    design: Design,
    folds: Folds,
    simpler: xr.Dataset | None = None,
    *,
    progress: str | None = None,
) -> xr.Dataset:
    """Fit `model`'s settings to each fold, and score the sessions that the fold leaves out.

    Args:
        simpler: The result of this function for a model that this one extends, such as fixed
            transitions. Its fit to the same fold is the first start; the others are fresh.
    """
    design.data.choices_made()
    heldout = np.full(len(folds.of_session), np.nan)

    def fit_fold(fold: str) -> ChoiceGLMHMM:
        first = (
            None if simpler is None else ChoiceGLMHMM.from_dataset(simpler, fold=fold).parameters_
        )
        training = folds.training(design, fold)
        fitted = model.unfitted_copy(n_jobs=1).fit_quietly(training, first=first, keys=(fold,))
        if fold != ALL:
            heldout[folds.test(fold)] = fitted.session_log_likelihoods(folds.held_out(design, fold))
        return fitted

    fitted = thread_map(fit_fold, folds.labels, model.n_jobs, progress)
    models = {(fold,): one for fold, one in zip(folds.labels, fitted, strict=True)}
    return with_scores(models_dataset(models, {"fold": folds.labels}), heldout, design, folds)


def cross_validate(
    design: Design, n_states: Sequence[int] = (1, 2, 3, 4), folds: int = 5, **settings: object
) -> xr.Dataset:
    """Compare numbers of states on held-out sessions. `settings` go to `ChoiceGLMHMM`.

    With fewer sessions than `folds`, contiguous blocks take the sessions' place: see `Folds`.

    Returns:
        `bits` (n_states,), the held-out score in bits a trial over a coin; `fold_bits`, the same
        for each fold; `heldout` (n_states, session) in nats; and the `preferred` number.
    """
    require_design(design)
    n_states = sorted(set(np.atleast_1d(n_states).tolist()))
    if not n_states:
        raise InputError("n_states must list at least one number of states.")
    models = {(K,): ChoiceGLMHMM(K, **settings) for K in n_states}  # type: ignore[arg-type]
    split = Folds(design, folds, next(iter(models.values())).seed)
    fits = {key: fit_pooled(model, design, split) for key, model in models.items()}
    for (K,), one in fits.items():
        for message in fit_warnings(one):
            warnings.warn(f"With {K} states: {message}", FitWarning, stacklevel=2)
    scores = score_grid(fits, {"n_states": n_states})
    return scores.assign(
        bits=heldout_bits(scores),
        fold_bits=heldout_bits(scores, "session_fold").rename(session_fold="fold"),
        preferred=preferred_states(scores["heldout"], scores),
    )
