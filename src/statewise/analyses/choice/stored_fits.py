"""What the questions share: stored fits with their folds, and what is said of them."""

import numpy as np
import xarray as xr

from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.scores import bits
from statewise.choice.covariates.design import Design
from statewise.choice.model import ChoiceGLMHMM
from statewise.errors import InputError


def folds_of(fits: xr.Dataset, design: Design) -> Folds:
    """The folds on which `fits` were cross-validated, which must be sessions of `design`."""
    folds = Folds(design, fits.sizes["fold"] - 1)
    scored = folds.cut(design)
    labels = {"session_subject": scored.subject, "session_name": scored.session}
    if not all(np.array_equal(fits.get(name, ()), own) for name, own in labels.items()):
        raise InputError("The fits were not cross-validated on the sessions of this design.")
    folds.of_session = fits["session_fold"].values
    return folds


def pooled_model(fits: xr.Dataset, design: Design) -> tuple[ChoiceGLMHMM, Design, Folds]:
    """From `fit_pooled`'s result: the fit to all sessions, `design` as it saw it, and the folds."""
    folds, model = folds_of(fits, design), ChoiceGLMHMM.from_dataset(fits)
    return model, design.as_made_by(model.recipe_ or design.recipe), folds


def subject_gains(gain: xr.DataArray, scores: xr.Dataset) -> xr.DataArray:
    """(subject,): a held-out `gain` (session,) in bits a trial."""
    return bits(gain, scores, "session_subject").rename(session_subject="subject")


def replay_note(design: Design) -> str:
    """What a closed-loop simulation of `design` takes from the data."""
    names = ", ".join(design.replayed()) or "no covariate"
    misses = "" if design.recipe.miss else "It also keeps which trials had no response. "
    return (
        f"The simulation replays from the data, wholly or partly: {names}. {misses}"
        "Covariates of past choices follow the simulated ones."
    )
