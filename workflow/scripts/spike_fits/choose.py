from statewise.pipeline.job import running
from statewise.spikes.contest.scores import preferred_state_count
from statewise.spikes.model import SpikeGLMHMM

with running(snakemake) as job:
    fits = {fit.sizes["state"]: fit for fit in job.load_all("models")}
    fit = fits[preferred_state_count(job.load_all("folds"))]
    job.save_model(SpikeGLMHMM.from_dataset(fit), data_settings=fit.attrs.get("data_settings"))
