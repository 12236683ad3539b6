from statewise.analyses.spikes.ablations.figure import sheet as ablations
from statewise.analyses.spikes.selection.figure import sheet as selection
from statewise.analyses.spikes.states.figure import sheet as states
from statewise.analyses.spikes.validation.figure import sheet as validation
from statewise.pipeline.jobs import job
from statewise.plots.sheet import write_sheet
from statewise.store import load_dataset

SHEETS = {
    "ablations": ablations,
    "selection": selection,
    "states": states,
    "validation": validation,
}

with job(snakemake.log[0]):
    for name, file in snakemake.input.items():
        summary = load_dataset(file)
        sheet = SHEETS[name](summary)
        files = (snakemake.output[f"{name}_{kind}"] for kind in ("png", "pdf", "section"))
        write_sheet(sheet, *files, simulated=bool(summary.attrs["simulated"]))
