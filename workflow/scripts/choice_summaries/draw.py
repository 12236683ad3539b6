from statewise.analyses.choice.behaviour.figures import FIGURES
from statewise.analyses.choice.behaviour.figures.paper import PaperSummaries
from statewise.pipeline.job import running
from statewise.plots.sheet import write_sheet
from statewise.store import load_dataset

with running(snakemake) as job:
    given, files = job.input, iter(job.output.figures)
    summaries = PaperSummaries(*map(load_dataset, (given.task, given.scores, given.behaviour)))
    if given.reported != given.behaviour:
        summaries = summaries.as_appendix_to(job.load("reported"))
    for name in job.params.figures:
        png, pdf, text = next(files), next(files), next(files)
        sheet = FIGURES[name](summaries._replace(recovery=job.params.recovery))
        write_sheet(sheet, png, pdf, text, simulated=bool(summaries.task.attrs["simulated"]))
