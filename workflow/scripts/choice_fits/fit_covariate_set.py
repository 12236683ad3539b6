from statewise.analyses.choice.covariate_sets.fits import fit_covariate_set
from statewise.io.trials.store import load_trials
from statewise.pipeline.job import running

with running(snakemake) as job:
    trials, pooled = load_trials(job.input.trials), job.load("pooled")
    fits = fit_covariate_set(
        trials, job.params.inputs, pooled, tau=job.params.tau, n_jobs=job.threads
    )
    job.save(fits, settings=job.params.inputs)
