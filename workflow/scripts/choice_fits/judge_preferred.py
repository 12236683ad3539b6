from statewise.choice.cohort.own_states import find_own_states, with_judgement
from statewise.choice.storage import design_from
from statewise.pipeline.choice_jobs import fits_like
from statewise.pipeline.job import running

with running(snakemake) as job:
    pooled, own = job.load("pooled"), job.load_all("own")
    fits = fits_like(pooled, job)
    own = own or [find_own_states(fits, pooled, design_from(job.load("design")), job.threads)]
    job.save(with_judgement(fits, own))
