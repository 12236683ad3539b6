from statewise.analyses.choice.selection.priors import search_priors
from statewise.pipeline.choice_jobs import prepare_fit
from statewise.pipeline.job import running

with running(snakemake) as job:
    job.save(search_priors(*prepare_fit(job), job.load("pooled"), job.settings["prior_sds"]))
