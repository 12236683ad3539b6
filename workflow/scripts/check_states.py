from statewise.analyses.choice.checks.summary import check_states
from statewise.io.trials.store import load_trials
from statewise.pipeline.choice_files import load_design
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    given = snakemake.input
    summary = check_states(
        load_design(given.design),
        load_dataset(given.reported),
        [load_dataset(file) for file in given.others],
        block=load_trials(given.trials, table=False).block,
        n_jobs=snakemake.threads,
    )
    save_dataset(summary, snakemake.output[0], inputs=given)
