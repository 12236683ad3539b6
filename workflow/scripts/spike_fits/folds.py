from statewise.pipeline.job import running
from statewise.spikes.contest.scores import score_folds
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting

with running(snakemake) as job:
    settings = job.settings
    scores = score_folds(
        SpikeDesign.from_dataset(job.load("design")),
        settings["state_counts"],
        Fitting.parse(settings["fitting"]),
        settings["folds"],
        settings["seed"],
        share=job.share,
    )
    job.save(scores)
