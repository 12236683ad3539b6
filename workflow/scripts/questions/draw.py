from importlib import import_module

from statewise.pipeline.job import running
from statewise.plots.marks import as_written
from statewise.plots.relabel import load_shown
from statewise.plots.settings import Looks
from statewise.plots.sheet import write_sheet

with running(snakemake) as job:
    looks = Looks.parse(job.params.looks)
    for name, module in job.params.questions.items():
        summary = load_shown(job.input[name], looks)
        if name == "spike_states":  # with `n_states: auto`, only the fit says how many there are
            looks.check_states([str(k + 1) for k in range(summary.sizes["state"])], "spike_")
        with as_written(looks.own_texts):
            sheet = import_module(module).sheet(summary)
            write_sheet(sheet, *job.output[name], simulated=bool(summary.attrs["simulated"]))
