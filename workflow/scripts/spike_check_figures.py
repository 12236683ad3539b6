from statewise.analyses.spikes.states.settings import Figures
from statewise.analyses.spikes.states.summary import align_trials
from statewise.pipeline.jobs import job
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.store import load_dataset

with job(snakemake.log[0]):
    design = SpikeDesign.from_dataset(load_dataset(snakemake.input[0]))
    align_trials(design, Figures.parse(snakemake.params.figures))
