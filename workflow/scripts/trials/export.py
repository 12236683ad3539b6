from statewise.io.files import as_found
from statewise.io.ibl_download import downloaded_tables
from statewise.io.trials.export import results_table, write_csv, write_parquet
from statewise.io.trials.rows import read_rows
from statewise.io.trials.settings import TableSettings
from statewise.io.trials.store import load_trials
from statewise.pipeline.job import running
from statewise.plots.settings import Looks

with running(snakemake) as job:
    given, settings, rows = job.input, job.params.table, None
    if settings is not None:  # trials.nc lacks the rows that were dropped
        tables = list(dict(job.params.files)) or downloaded_tables(given.manifest)
        found = as_found(tables, job.params.source, settings["format"])
        rows = read_rows(found, TableSettings.parse(settings)).table
    trials = load_trials(given.trials, table=rows is None)
    states, names = job.load("states"), job.params.state_names
    fitted = states["state"].values.tolist()
    Looks(state_names=names).check_states(fitted)
    states["state"] = [names.get(name, name) for name in fitted]
    table = results_table(trials, states, rows)
    write_parquet(table, job.output.parquet)
    write_csv(table, job.output.csv)
