from statewise.analyses.choice.selection.summary import score_subjects
from statewise.pipeline.job import running

with running(snakemake) as job:
    fits = {one.sizes["state"]: one for one in job.load_all("fits")}
    job.save(score_subjects(fits, job.load("reported").sizes["state"]))
