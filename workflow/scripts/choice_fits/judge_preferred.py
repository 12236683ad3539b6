from statewise.choice.cohort.own_states import with_judgement
from statewise.choice.storage import design_from
from statewise.pipeline.job import running

with running(snakemake) as job:
    pooled, design = job.load("pooled"), design_from(job.load("design"))
    fits = {one.sizes["state"]: one for one in job.load_all("candidates")}
    job.save(with_judgement(fits[pooled.sizes["state"]], pooled, design, job.threads))
