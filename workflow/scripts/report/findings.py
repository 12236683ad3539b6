from statewise.pipeline.job import running
from statewise.report.findings_table import findings_table, write_findings

with running(snakemake) as job:
    rows = findings_table(job.load_all("summaries"), job.params.published)
    write_findings(rows, job.output[0])
