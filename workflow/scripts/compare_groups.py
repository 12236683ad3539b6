from statewise.choice.questions.groups import compare_groups
from statewise.io.choice_fits import load_design
from statewise.io.store import load_dataset, save_dataset
from statewise.jobs import job

with job(snakemake.log[0]):
    given = snakemake.input
    summary = compare_groups(load_design(given.design), load_dataset(given.pooled))
    save_dataset(summary, snakemake.output[0], inputs=given)
