from statewise.choice.example_mice import simulate_cohort
from statewise.choice.example_settings import CohortSettings
from statewise.io.trials.store import save_trials
from statewise.pipeline.jobs import job, log

with job(snakemake.log[0]):
    cohort, seed = snakemake.params.cohort, snakemake.params.seed
    trials = simulate_cohort(CohortSettings.parse(cohort), seed)
    save_trials(trials, snakemake.output[0], settings={"simulate": cohort, "seed": seed})
    log.info("%s", trials)
