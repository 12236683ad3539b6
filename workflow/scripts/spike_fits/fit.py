from statewise.pipeline.job import running
from statewise.pipeline.job_log import log
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM

with running(snakemake) as job:
    stored = job.load("design")
    design = SpikeDesign.from_dataset(stored)
    start = SpikeGLMHMM.from_dataset(job.load("start")) if job.input.get("start") else None
    model = SpikeGLMHMM(n_jobs=job.threads, **job.settings)
    model.fit(design, start=start)
    log.debug("\n".join([f"EM: {model.stop_reason_}.", *model.warnings_]))
    job.save_model(model, data_settings=stored.attrs["settings"])
