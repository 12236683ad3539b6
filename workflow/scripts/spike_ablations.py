from statewise.io.store import load_dataset, save_dataset
from statewise.jobs import job
from statewise.spikes.ablations import run_ablations
from statewise.spikes.design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.spikes.settings import Fitting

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
