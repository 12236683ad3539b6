from importlib import import_module

from statewise.pipeline.job import running
from statewise.plots.sheet import write_sheet

with running(snakemake) as job:
    for name, module in job.params.questions.items():
        summary = job.load(name)
        sheet = import_module(module).sheet(summary)
        write_sheet(sheet, *job.output[name], simulated=bool(summary.attrs["simulated"]))
