from statewise.io.store import load_dataset
from statewise.jobs import job
from statewise.spikes.design import SpikeDesign
from statewise.spikes.settings import Figures
from statewise.spikes.states import arrange

with job(snakemake.log[0]):
    design = SpikeDesign.from_dataset(load_dataset(snakemake.input[0]))
    arrange(design, Figures.parse(snakemake.params.figures))
