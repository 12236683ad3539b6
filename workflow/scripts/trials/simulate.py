from statewise.choice.example_mice import simulate_cohort
from statewise.choice.example_settings import CohortSettings
from statewise.io.trials.store import save_trials
from statewise.pipeline.job import running
from statewise.pipeline.job_log import log

with running(snakemake) as job:
    cohort, seed = job.params.cohort, job.params.seed
    trials = simulate_cohort(CohortSettings.parse(cohort), seed)
    save_trials(trials, job.output[0], settings={"simulate": cohort, "seed": seed})
    log.info("%s", trials)
