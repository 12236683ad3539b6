from pathlib import Path

from statewise.analyses.choice.behaviour.figures.index import FIGURES
from statewise.analyses.choice.behaviour.figures.summaries import Summaries
from statewise.pipeline.jobs import job
from statewise.plots.style import paper_style, save_figure
from statewise.store import load_dataset

with job(snakemake.log[0]), paper_style():
    given, files = snakemake.input, iter(snakemake.output.figures)
    summaries = Summaries(*map(load_dataset, (given.task, given.scores, given.behaviour)))
    if given.reported != given.behaviour:
        summaries = summaries.beside(load_dataset(given.reported))
    for name in snakemake.params.figures:
        png, pdf, text = next(files), next(files), next(files)
        sheet = FIGURES[name](summaries._replace(recovery=snakemake.params.recovery))
        figure, section = sheet.draw(Path(png).stem)
        save_figure(figure, [png, pdf], simulated=bool(summaries.task.attrs["simulated"]))
        section.save(text)
