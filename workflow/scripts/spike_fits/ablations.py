from statewise.analyses.spikes.ablations.variants import run_ablations
from statewise.pipeline.job import running
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.fitting.settings import Fitting
from statewise.spikes.model import SpikeGLMHMM

with running(snakemake) as job:
    settings = job.settings
    results = run_ablations(
        SpikeDesign.from_dataset(job.load("design")),
        SpikeGLMHMM.from_dataset(job.load("glm")),
        settings["variants"],
        job.load("chosen").sizes["state"] if job.input.get("chosen") else settings["n_states"],
        Fitting.parse(settings["fitting"]),
        settings["seed"],
    )
    job.save(results)
