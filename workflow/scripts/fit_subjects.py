from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.choice.model import ChoiceGLMHMM
from statewise.pipeline.choice_files import load_design, save_fits
from statewise.pipeline.jobs import job
from statewise.store import load_dataset

with job(snakemake.log[0]):
    settings, design = snakemake.params.settings, load_design(snakemake.input.design)
    fits = cross_validate_subjects(
        ChoiceGLMHMM(n_jobs=snakemake.threads, **settings["model"]),
        design,
        Folds(design, settings["folds"], settings["seed"]),
        load_dataset(snakemake.input.pooled),
        partial_pooling=settings["pooling"] == "partial",
        progress=snakemake.output[0],
    )
    save_fits(fits, snakemake.output[0], settings, snakemake.input)
