from statewise.choice.cohort.own_states import with_judgement
from statewise.choice.cohort.subject_fits import cross_validate_subjects, join_subjects
from statewise.pipeline.choice_jobs import prepare_fit, save_fits
from statewise.pipeline.job import running

with running(snakemake) as job:
    (model, design, folds), pooled = prepare_fit(job), job.load("pooled")
    if job.input.get("parts"):
        fits = join_subjects(job.load_all("parts"), design)
    else:
        part, parts = (int(job.wildcards.get(name, 1)) for name in ("part", "parts"))
        fits = cross_validate_subjects(
            model,
            design,
            folds,
            pooled,
            partial_pooling=job.settings["pooling"] == "partial",
            judge=False,
            share=slice(part - 1, None, parts),
            progress=job.output[0],
        )
    if job.params.judge:
        fits = with_judgement(fits, pooled, design, job.threads)
    if job.wildcards.get("parts"):
        job.save(fits)  # the job that joins the parts logs their warnings
    else:
        save_fits(job, fits)
