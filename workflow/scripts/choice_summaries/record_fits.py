from statewise.analyses.choice.record.sections import exclusions, fits_record
from statewise.analyses.choice.record.summary import summarise_fits
from statewise.pipeline.job import running

with running(snakemake) as job:
    record = summarise_fits(*map(job.load_all, ("pooled", "subjects", "others")))
    job.save(record, "record")
    fits_record(record, job.params.state_names).save(job.output.fits)
    exclusions(job.load("task")).save(job.output.exclusions)
