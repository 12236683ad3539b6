from statewise.io.files import as_found
from statewise.io.ibl_download import downloaded_tables
from statewise.io.trials.read import read_trials
from statewise.io.trials.store import save_trials
from statewise.pipeline.job import running
from statewise.pipeline.job_log import log

with running(snakemake) as job:
    given, settings = job.input, job.params.table
    tables = list(dict(job.params.files)) or downloaded_tables(given.manifest)
    trials = read_trials(as_found(tables, job.params.source, settings["format"]), settings)
    save_trials(trials, job.output[0], settings=settings, inputs=tables)
    log.info("%s", trials)
    for reason, count in trials.excluded.groupby("reason")["n_trials"].sum().items():
        if count:
            log.info("Dropped %s trials: %s.", f"{count:,}", reason)
