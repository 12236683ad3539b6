from pathlib import Path

from statewise.pipeline.job import running
from statewise.plots.settings import Looks
from statewise.report.findings_table import findings_table, write_findings
from statewise.report.summaries import load_summaries
from statewise.report.tables.export import write_tables

with running(snakemake) as job:
    looks = Looks.parse(job.params.names)
    summaries, findings = load_summaries(job.input.summaries, looks), Path(job.output.findings)
    write_findings(findings_table(summaries.values(), job.params.published), findings)
    write_tables(summaries, findings.parent, job.params.of_each_recording, looks)
