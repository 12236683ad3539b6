from statewise.choice.questions.checks import check_states
from statewise.io.choice_fits import load_design
from statewise.io.store import load_dataset, save_dataset
from statewise.io.trials.store import load_trials
from statewise.jobs import job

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
