from statewise.choice.folds import Folds
from statewise.choice.model import ChoiceGLMHMM
from statewise.choice.subjects import cross_validate_subjects
from statewise.io.choice_fits import load_design, save_fits
from statewise.io.store import load_dataset
from statewise.jobs import job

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
