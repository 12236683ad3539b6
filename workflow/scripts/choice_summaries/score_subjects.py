from statewise.analyses.choice.selection.summary import score_subjects
from statewise.pipeline.job import running

with running(snakemake) as job:
    reported = job.load("reported")
    fits = {one.sizes["state"]: one for one in [*job.load_all("fits"), reported]}
    job.save(score_subjects(fits, reported.sizes["state"]))
