from statewise.pipeline.job import running
from statewise.spikes.arguments import held_out_trials
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.held_out_settings import HeldOut
from statewise.spikes.validation import leave_one_out

with running(snakemake) as job:
    settings = job.settings
    design = SpikeDesign.from_dataset(job.load("design"))
    scores = leave_one_out(
        design.take(held_out_trials(design, HeldOut.parse(settings["held_out"]))),
        job.load("chosen").sizes["state"] if job.input.get("chosen") else settings["n_states"],
        Fitting.parse(settings["fitting"]),
        settings["seed"],
        share=job.share,
    )
    job.save(scores)
