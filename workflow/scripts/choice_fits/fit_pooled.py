from statewise.choice.cohort.joining import join_fits
from statewise.choice.cohort.pooled_fits import fit_pooled
from statewise.pipeline.choice_jobs import prepare_fit, save_fits, share_of
from statewise.pipeline.job import running

with running(snakemake) as job:
    if job.input.get("pieces"):
        fits = join_fits(job.load_all("pieces"))
    else:
        model, design, folds = prepare_fit(job, n_states=int(job.wildcards.n_states))
        fixed = job.load("fixed") if job.input.fixed else None
        fits = fit_pooled(model, design, folds, fixed, share=share_of(job), progress=job.output[0])
    save_fits(job, fits)
