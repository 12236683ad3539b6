from statewise.choice.questions.response_time import compare_response_time
from statewise.io.store import load_dataset, save_dataset
from statewise.io.trials.store import load_trials
from statewise.jobs import job

with job(snakemake.log[0]):
    given, inputs = snakemake.input, snakemake.params.inputs
    trials, fits = load_trials(given.trials), load_dataset(given.pooled)
    summary = compare_response_time(trials, inputs, fits, n_jobs=snakemake.threads)
    save_dataset(summary, snakemake.output[0], settings=inputs, inputs=given)
