from statewise.analyses.choice.behaviour.figures import FIGURES
from statewise.analyses.choice.behaviour.figures.paper import PaperSummaries
from statewise.pipeline.jobs import job
from statewise.plots.sheet import write_sheet
from statewise.store import load_dataset

with job(snakemake.log[0]):
    given, files = snakemake.input, iter(snakemake.output.figures)
    summaries = PaperSummaries(*map(load_dataset, (given.task, given.scores, given.behaviour)))
    if given.reported != given.behaviour:
        summaries = summaries.as_appendix_to(load_dataset(given.reported))
    for name in snakemake.params.figures:
        png, pdf, text = next(files), next(files), next(files)
        sheet = FIGURES[name](summaries._replace(recovery=snakemake.params.recovery))
        write_sheet(sheet, png, pdf, text, simulated=bool(summaries.task.attrs["simulated"]))
