from statewise.analyses.choice.groups.summary import compare_groups
from statewise.pipeline.choice_files import load_design
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    given = snakemake.input
    summary = compare_groups(load_design(given.design), load_dataset(given.pooled))
    save_dataset(summary, snakemake.output[0], inputs=given)
