from pathlib import Path

from statewise.pipeline.job import running
from statewise.pipeline.job_log import log
from statewise.plots.section import Section
from statewise.report.page import write_report
from statewise.report.summaries import load_summaries

with running(snakemake) as job:
    page = Path(job.output[0])
    summaries = load_summaries(job.input.summaries)
    sections = [Section.load(file) for file in job.input.sections]
    write_report(
        page, job.params.study, summaries, sections, page.with_name("figures"), job.params.tables
    )
    log.info("The report is %s", page.resolve())
