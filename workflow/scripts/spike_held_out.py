from statewise.pipeline.jobs import job
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.held_out_settings import HeldOut
from statewise.spikes.validation import held_out_trials, leave_one_out
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    settings, wildcards = snakemake.params.settings, snakemake.wildcards
    design = SpikeDesign.from_dataset(load_dataset(snakemake.input.design))
    scores = leave_one_out(
        design.take(held_out_trials(design, HeldOut.parse(settings["held_out"]))),
        settings["n_states"],
        Fitting.parse(settings["fitting"]),
        settings["seed"],
        share=slice(int(wildcards.spike_job) - 1, None, int(wildcards.spike_jobs)),
    )
    save_dataset(scores, snakemake.output[0], settings=settings, inputs=[snakemake.input.design])
