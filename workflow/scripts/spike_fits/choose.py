from statewise.pipeline.job import running
from statewise.spikes.contest.scores import preferred_state_count
from statewise.spikes.model import SpikeGLMHMM

with running(snakemake) as job:
    fits = {fit.sizes["state"]: fit for fit in job.load_all("models")}
    model = SpikeGLMHMM.from_dataset(fits[preferred_state_count(job.load_all("folds"))])
    job.save(model.to_dataset(), settings=model.settings())
