from statewise.choice.questions.recovery import fit_synthetic
from statewise.io.choice_fits import load_design
from statewise.io.store import load_dataset, save_dataset
from statewise.jobs import job

with job(snakemake.log[0]):
    given, settings = snakemake.input, snakemake.params.settings
    fits = load_dataset(given.pooled), load_dataset(given.subjects)
    refitted = fit_synthetic(load_design(given.design), *fits, n_jobs=snakemake.threads, **settings)
    save_dataset(refitted, snakemake.output[0], settings=settings, inputs=given)
