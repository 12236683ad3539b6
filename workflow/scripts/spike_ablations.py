from statewise.analyses.spikes.ablations.variants import run_ablations
from statewise.pipeline.jobs import job
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.model import SpikeGLMHMM
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    settings = snakemake.params.settings
    results = run_ablations(
        SpikeDesign.from_dataset(load_dataset(snakemake.input.design)),
        SpikeGLMHMM.from_dataset(load_dataset(snakemake.input.glm)),
        settings["variants"],
        settings["n_states"],
        Fitting.parse(settings["fitting"]),
        settings["seed"],
    )
    save_dataset(results, snakemake.output[0], settings=settings, inputs=snakemake.input)
