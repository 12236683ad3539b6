from statewise.analyses.spikes.alignment import align_trials
from statewise.analyses.spikes.states.settings import Figures
from statewise.pipeline.job import running
from statewise.spikes.arguments import active_neurons, held_out_trials, require_folds
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.held_out_settings import HeldOut

with running(snakemake) as job:
    design = SpikeDesign.from_dataset(job.load("design"))
    align_trials(design, Figures.parse(job.params.figures))
    active_neurons(design, job.params.min_rate)
    require_folds(design, job.params.folds)
    if job.params.held_out is not None:
        held_out_trials(design, HeldOut.parse(job.params.held_out))
