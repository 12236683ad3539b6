from statewise.choice.questions.pairwise import compare_pairwise
from statewise.io.choice_fits import load_design
from statewise.io.store import load_dataset, save_dataset
from statewise.jobs import job

with job(snakemake.log[0]):
    given = snakemake.input
    design, fits = load_design(given.design), load_dataset(given.pooled)
    summary = compare_pairwise(design, fits, n_jobs=snakemake.threads)
    save_dataset(summary, snakemake.output[0], inputs=given)
