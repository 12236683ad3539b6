import xarray as xr

from statewise.choice.cohort.folds import Folds
from statewise.choice.contest.decision import decide
from statewise.choice.contest.scoring import ContestTooLarge, join_scores, score_contestants
from statewise.choice.storage import design_from
from statewise.pipeline.choice_jobs import share_of
from statewise.pipeline.job import Job, running


def score(job: Job) -> xr.Dataset:
    design, settings = design_from(job.load("design")), job.settings
    folds = Folds(design, settings["folds"], settings["seed"])
    try:
        return score_contestants(
            design, settings["n_states"], folds, settings["seed"], job.threads, share_of(job)
        )
    except ContestTooLarge as reason:
        return xr.Dataset(attrs={"why_not_run": str(reason), "simulated": int(design.simulated)})


with running(snakemake) as job:
    pieces = job.load_all("pieces") if job.input.get("pieces") else [score(job)]
    if refused := [piece for piece in pieces if "why_not_run" in piece.attrs]:
        job.save(refused[0])
    else:
        job.save(pieces[0] if job.wildcards.get("piece") else decide(join_scores(pieces)))
