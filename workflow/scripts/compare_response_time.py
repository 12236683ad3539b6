from statewise.analyses.choice.response_time.summary import compare_response_time
from statewise.io.trials.store import load_trials
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    given, inputs = snakemake.input, snakemake.params.inputs
    trials, fits = load_trials(given.trials), load_dataset(given.pooled)
    summary = compare_response_time(trials, inputs, fits, n_jobs=snakemake.threads)
    save_dataset(summary, snakemake.output[0], settings=inputs, inputs=given)
