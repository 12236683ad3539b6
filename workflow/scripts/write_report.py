from pathlib import Path

from statewise.pipeline.jobs import job, log
from statewise.plots.section import Section
from statewise.report.page import write_report
from statewise.store import load_dataset

with job(snakemake.log[0]):
    page = Path(snakemake.output[0])
    summaries = [load_dataset(file) for file in snakemake.input.summaries]
    sections = [Section.load(file) for file in snakemake.input.sections]
    write_report(page, snakemake.params.study, summaries, sections, page.with_name("figures"))
    log.info("The report is %s", page.resolve())
