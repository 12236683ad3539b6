from statewise.choice.cohort.joining import join_fits
from statewise.choice.cohort.own_states import find_own_states
from statewise.choice.storage import design_from
from statewise.pipeline.choice_jobs import fits_like, share_of
from statewise.pipeline.job import running

with running(snakemake) as job:
    pooled, design = job.load("pooled"), design_from(job.load("design"))
    fits = join_fits(job.load_all("pieces")) if job.input.pieces else fits_like(pooled, job)
    job.save(find_own_states(fits, pooled, design, job.threads, share_of(job)))
