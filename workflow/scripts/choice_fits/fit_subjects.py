from statewise.choice.cohort.joining import join_fits
from statewise.choice.cohort.own_states import with_judgement
from statewise.choice.cohort.subject_fits import cross_validate_subjects
from statewise.pipeline.choice_jobs import prepare_fit, save_fits, share_of
from statewise.pipeline.job import running

with running(snakemake) as job:
    if job.input.get("pieces"):
        fits = join_fits(job.load_all("pieces"))
        if job.input.own:
            fits = with_judgement(fits, job.load_all("own"))
    else:
        (model, design, folds), pooled = prepare_fit(job), job.load("pooled")
        fits = cross_validate_subjects(
            model,
            design,
            folds,
            pooled,
            partial_pooling=job.settings["pooling"] == "partial",
            judge=job.params.judge,
            share=share_of(job),
            progress=job.output[0],
        )
    save_fits(job, fits)
