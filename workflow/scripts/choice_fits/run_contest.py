from statewise.choice.contest.run import run_contest
from statewise.choice.storage import design_from
from statewise.pipeline.job import running

with running(snakemake) as job:
    job.save(run_contest(design_from(job.load("design")), n_jobs=job.threads, **job.settings))
