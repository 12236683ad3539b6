import xarray as xr

from statewise.choice.contest.run import ContestTooLarge, run_contest
from statewise.choice.storage import design_from
from statewise.pipeline.job import running

with running(snakemake) as job:
    design = design_from(job.load("design"))
    try:
        contest = run_contest(design, n_jobs=job.threads, **job.settings)
    except ContestTooLarge as reason:
        contest = xr.Dataset(attrs={"why_not_run": str(reason), "simulated": int(design.simulated)})
    job.save(contest)
