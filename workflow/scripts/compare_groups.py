from statewise.choice.questions.groups import compare_groups
from statewise.io.choice_fits import load_design
from statewise.io.store import load_dataset, save_dataset
from statewise.jobs import job

with job(snakemake.log[0]):
    given = snakemake.input
    fits = load_dataset(given.pooled), load_dataset(given.subjects)
    save_dataset(
        compare_groups(load_design(given.design), *fits), snakemake.output[0], inputs=given
    )
