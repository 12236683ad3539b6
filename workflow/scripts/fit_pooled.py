from statewise.choice.cohort.folds import Folds
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.choice.model import ChoiceGLMHMM
from statewise.pipeline.choice_files import load_design, save_fits
from statewise.pipeline.jobs import job
from statewise.store import load_dataset

with job(snakemake.log[0]):
    given, settings = snakemake.input, snakemake.params.settings
    design = load_design(given.design)
    fits = fit_pooled(
        ChoiceGLMHMM(
            int(snakemake.wildcards.n_states), n_jobs=snakemake.threads, **settings["model"]
        ),
        design,
        Folds(design, settings["folds"], settings["seed"]),
        load_dataset(given.fixed) if given.fixed else None,
        progress=snakemake.output[0],
    )
    save_fits(fits, snakemake.output[0], settings, filter(None, [given.design, given.fixed]))
