from statewise.analyses.choice.recovery.synthetic_fits import fit_synthetic
from statewise.choice.storage import design_from
from statewise.pipeline.job import running

with running(snakemake) as job:
    design, fits = design_from(job.load("design")), (job.load("pooled"), job.load("subjects"))
    job.save(fit_synthetic(design, *fits, n_jobs=job.threads, **job.settings))
