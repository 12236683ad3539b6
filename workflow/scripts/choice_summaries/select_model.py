from math import nan

from statewise.analyses.choice.selection.summary import select
from statewise.pipeline.job import running

with running(snakemake) as job:
    settings = job.settings
    counts, taus = settings["state_counts"], settings["taus"] or [nan]
    fixed = dict(zip(counts, job.load_all("fixed"), strict=True))
    driven = {K: job.load_all(f"driven_{K}") for K in counts}
    tau = settings["tau"] if settings["taus"] else "auto"
    contest_states = int(job.load("contest").get("best_n_states", 1)) if job.input.contest else 1
    job.save(select(fixed, driven, taus, settings["n_states"], tau, contest_states))
