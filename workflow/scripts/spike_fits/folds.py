from statewise.pipeline.job import running
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.validation import cross_validate

with running(snakemake) as job:
    settings = job.settings
    scores = cross_validate(
        SpikeDesign.from_dataset(job.load("design")),
        settings["state_counts"],
        Fitting.parse(settings["fitting"]),
        settings["folds"],
        settings["seed"],
        share=job.share,
    )
    job.save(scores)
