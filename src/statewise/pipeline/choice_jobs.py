"""What the jobs that fit choices share."""

import xarray as xr

from statewise.choice.cohort.folds import Folds
from statewise.choice.covariates.design import Design
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import design_from, fit_warnings
from statewise.pipeline.job import Job
from statewise.pipeline.job_log import log
from statewise.store import load_dataset
from statewise.support.shares import WHOLE, Share


def prepare_fit(job: Job, **model: int) -> tuple[ChoiceGLMHMM, Design, Folds]:
    """The unfitted model of the job's settings, its design, and the study's folds."""
    design, settings = design_from(job.load("design")), job.settings
    unfitted = ChoiceGLMHMM(n_jobs=job.threads, **settings["model"] | model)
    return unfitted, design, Folds(design, settings["folds"], settings["seed"])


def fits_like(pooled: xr.Dataset, job: Job) -> xr.Dataset:
    """Of the job's `candidates`, the fits with as many states as `pooled` has."""
    candidates = map(load_dataset, job.input["candidates"])
    return next(fits for fits in candidates if fits.sizes["state"] == pooled.sizes["state"])


def share_of(job: Job) -> Share:
    return Share(*(int(job.wildcards.get(name, 1)) for name in ("piece", "pieces")))


def save_fits(job: Job, fits: xr.Dataset) -> None:
    """Write `fits`, and log every reason to distrust one, unless another job will join them."""
    for message in fit_warnings(fits) if share_of(job) == WHOLE else []:
        log.warning("%s: %s", job.output[0], message)
    job.save(fits)
