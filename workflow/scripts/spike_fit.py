from statewise.pipeline.jobs import job, log
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    design = SpikeDesign.from_dataset(load_dataset(snakemake.input.design))
    start = snakemake.input.get("start")
    model = SpikeGLMHMM(n_jobs=snakemake.threads, **snakemake.params.settings)
    model.fit(design, start=start and SpikeGLMHMM.from_dataset(load_dataset(start)))
    log.debug("\n".join([f"EM: {model.stop_reason_}.", *model.warnings_]))
    inputs = [snakemake.input.design]
    save_dataset(model.to_dataset(), snakemake.output[0], settings=model.settings(), inputs=inputs)
