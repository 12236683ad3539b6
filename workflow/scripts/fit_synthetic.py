from statewise.analyses.choice.recovery.synthetic_fits import fit_synthetic
from statewise.pipeline.choice_files import load_design
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    given, settings = snakemake.input, snakemake.params.settings
    fits = load_dataset(given.pooled), load_dataset(given.subjects)
    refitted = fit_synthetic(load_design(given.design), *fits, n_jobs=snakemake.threads, **settings)
    save_dataset(refitted, snakemake.output[0], settings=settings, inputs=given)
