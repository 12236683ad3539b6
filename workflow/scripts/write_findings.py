from statewise.pipeline.jobs import job
from statewise.report.findings_table import findings_table, write_findings
from statewise.store import load_dataset

with job(snakemake.log[0]):
    rows = findings_table(map(load_dataset, snakemake.input), snakemake.params.published)
    write_findings(rows, snakemake.output[0])
