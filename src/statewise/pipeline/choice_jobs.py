"""What the jobs that fit choices share."""

import xarray as xr

from statewise.choice.cohort.folds import Folds
from statewise.choice.covariates.design import Design
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.storage import design_from, fit_warnings
from statewise.pipeline.job import Job
from statewise.pipeline.job_log import log


def prepare_fit(job: Job, **model: int) -> tuple[ChoiceGLMHMM, Design, Folds]:
    """The unfitted model of the job's settings, its design, and the study's folds."""
    design, settings = design_from(job.load("design")), job.settings
    unfitted = ChoiceGLMHMM(n_jobs=job.threads, **settings["model"] | model)
    return unfitted, design, Folds(design, settings["folds"], settings["seed"])


def save_fits(job: Job, fits: xr.Dataset) -> None:
    """Write `fits`, and log every reason to distrust one."""
    for message in fit_warnings(fits):
        log.warning("%s: %s", job.output[0], message)
    job.save(fits)
