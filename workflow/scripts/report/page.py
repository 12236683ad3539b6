from pathlib import Path

from statewise.pipeline.job import running
from statewise.pipeline.job_log import log
from statewise.plots.marks import as_written
from statewise.plots.section import Section
from statewise.plots.settings import Looks
from statewise.report.page import write_report
from statewise.report.summaries import load_summaries

with running(snakemake) as job:
    page = Path(job.output[0])
    looks = Looks.parse(job.params.study["figures"])
    summaries = load_summaries(job.input.summaries, looks)
    sections = [Section.load(file) for file in job.input.sections]
    figures = page.with_name("figures")
    with as_written(looks.own_texts):
        write_report(page, job.params.study, summaries, sections, figures, job.params.tables)
    log.info("The report is %s", page.resolve())
