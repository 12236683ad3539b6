from statewise.choice.questions.recovery import summarise_recovery
from statewise.io.store import load_dataset, save_dataset
from statewise.jobs import job

with job(snakemake.log[0]):
    summary = summarise_recovery(*map(load_dataset, snakemake.input))
    save_dataset(summary, snakemake.output[0], inputs=snakemake.input)
