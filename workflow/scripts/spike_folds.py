from statewise.pipeline.jobs import job
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.validation import cross_validate
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    settings, wildcards = snakemake.params.settings, snakemake.wildcards
    scores = cross_validate(
        SpikeDesign.from_dataset(load_dataset(snakemake.input.design)),
        settings["state_counts"],
        Fitting.parse(settings["fitting"]),
        settings["folds"],
        settings["seed"],
        share=slice(int(wildcards.spike_job) - 1, None, int(wildcards.spike_jobs)),
    )
    save_dataset(scores, snakemake.output[0], settings=settings, inputs=[snakemake.input.design])
