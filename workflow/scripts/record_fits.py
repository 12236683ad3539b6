from statewise.analyses.choice.record.sections import exclusions, fits_record
from statewise.analyses.choice.record.summary import summarise_fits
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    given, made = snakemake.input, snakemake.output
    groups = given.pooled, given.subjects, given.others
    record = summarise_fits(*([*map(load_dataset, dict.fromkeys(files))] for files in groups))
    save_dataset(record, made.record, inputs=given)
    fits_record(record).save(made.fits)
    exclusions(load_dataset(given.task)).save(made.exclusions)
