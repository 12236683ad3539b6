from importlib import import_module

from statewise.analyses.choice.behaviour.figures.paper import PaperSummaries
from statewise.pipeline.job import running
from statewise.plots.sheet import write_sheet

with running(snakemake) as job:
    summaries = PaperSummaries(*map(job.load, ("task", "scores", "behaviour")), job.params.recovery)
    if job.input.reported != job.input.behaviour:
        summaries = summaries.as_appendix_to(job.load("reported"))
    for name, module in job.params.figures.items():
        sheet = import_module(module).sheet(summaries)
        write_sheet(sheet, *job.output[name], simulated=bool(summaries.task.attrs["simulated"]))
