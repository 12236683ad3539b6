from statewise.analyses.choice.pairwise.summary import compare_pairwise
from statewise.pipeline.choice_files import load_design
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    given = snakemake.input
    design, fits = load_design(given.design), load_dataset(given.pooled)
    summary = compare_pairwise(design, fits, n_jobs=snakemake.threads)
    save_dataset(summary, snakemake.output[0], inputs=given)
