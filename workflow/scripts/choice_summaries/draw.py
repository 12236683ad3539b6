from importlib import import_module

from statewise.analyses.choice.behaviour.figures.paper import PaperSummaries
from statewise.pipeline.job import running
from statewise.plots.marks import as_written
from statewise.plots.relabel import as_shown
from statewise.plots.settings import Looks
from statewise.plots.sheet import write_sheet

with running(snakemake) as job:
    looks = Looks.parse(job.params.looks)
    paper = PaperSummaries(*map(job.load, ("task", "scores", "behaviour")), job.params.recovery)
    if job.input.example:
        paper = paper.with_example(job.load("example"))
    if job.input.reported != job.input.behaviour:
        paper = paper.as_appendix_to(job.load("reported"))
    whose = "other" if paper.appendix else "choice"
    paper = paper._replace(behaviour=as_shown(paper.behaviour, looks, whose))
    with as_written(looks.own_texts):
        for name, module in job.params.figures.items():
            sheet = import_module(module).sheet(paper)
            write_sheet(sheet, *job.output[name], simulated=bool(paper.task.attrs["simulated"]))
