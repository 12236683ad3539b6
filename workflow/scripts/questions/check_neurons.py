from statewise.analyses.joint.neurons.settings import Neurons
from statewise.analyses.joint.neurons.windows import gather_activity
from statewise.io.trials.store import load_trials
from statewise.pipeline.job import running
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.store import load_dataset

with running(snakemake) as job:
    stored = map(load_dataset, job.input.designs)  # one that was left out has no variables
    recordings = (SpikeDesign.from_dataset(one) for one in stored if one.data_vars)
    gather_activity(load_trials(job.input.trials), recordings, Neurons.parse(job.params.neurons))
