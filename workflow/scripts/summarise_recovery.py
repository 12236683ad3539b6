from statewise.analyses.choice.recovery.summary import summarise_recovery
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    summary = summarise_recovery(*map(load_dataset, snakemake.input))
    save_dataset(summary, snakemake.output[0], inputs=snakemake.input)
