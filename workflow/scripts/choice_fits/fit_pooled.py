from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.pipeline.choice_jobs import prepare_fit, save_fits
from statewise.pipeline.job import running

with running(snakemake) as job:
    model, design, folds = prepare_fit(job, n_states=int(job.wildcards.n_states))
    fixed = job.load("fixed") if job.input.fixed else None
    save_fits(job, fit_pooled(model, design, folds, fixed, progress=job.output[0]))
