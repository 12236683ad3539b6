from statewise.analyses.spikes.alignment import align_trials
from statewise.analyses.spikes.states.settings import Figures
from statewise.pipeline.job import running
from statewise.spikes.design.spike_design import SpikeDesign

with running(snakemake) as job:
    design = SpikeDesign.from_dataset(job.load("design"))
    align_trials(design, Figures.parse(job.params.figures))
