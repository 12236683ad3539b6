from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.pipeline.choice_jobs import prepare_fit, save_fits
from statewise.pipeline.job import running

with running(snakemake) as job:
    fits = cross_validate_subjects(
        *prepare_fit(job),
        job.load("pooled"),
        partial_pooling=job.settings["pooling"] == "partial",
        judge=job.params.judge,
        progress=job.output[0],
    )
    save_fits(job, fits)
