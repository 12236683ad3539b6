from statewise.io.trials.store import load_trials
from statewise.pipeline.check_looks import check_against_data
from statewise.pipeline.job import running
from statewise.plots.settings import Looks

with running(snakemake) as job:
    looks = Looks.parse(job.params.looks)
    if job.input.get("pooled"):
        looks.check_states(job.load("pooled")["state_name"].sel(fold="all").values.tolist())
    else:
        design = job.load("design")
        covariates = [*design["covariate"].values.tolist(), *design["input"].values.tolist()]
        check_against_data(looks, load_trials(job.input.trials, table=False), covariates)
