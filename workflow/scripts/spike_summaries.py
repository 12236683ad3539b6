from statewise.analyses.spikes import summaries
from statewise.analyses.spikes.states import summary as states
from statewise.analyses.spikes.states.settings import Figures
from statewise.pipeline.jobs import job
from statewise.spikes.design.spike_design import SpikeDesign
from statewise.spikes.model import SpikeGLMHMM
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    files, settings = snakemake.input, snakemake.params.settings
    design = SpikeDesign.from_dataset(load_dataset(files.design))
    models = {m.n_states: m for m in map(SpikeGLMHMM.from_dataset, map(load_dataset, files.fits))}
    model = models[settings["n_states"]]
    held_out, folds, ablations = (
        [load_dataset(file) for file in files[stage]]
        for stage in ("held_out", "folds", "ablations")
    )
    results = {
        "validation": summaries.validation(design, model, held_out),
        "selection": summaries.selection(design, list(models.values()), folds),
        "states": states.describe(design, model, Figures.parse(settings["figures"])),
    } | ({"ablations": summaries.ablations(ablations)} if ablations else {})
    for name, summary in results.items():
        summary.attrs["simulated"] = int(design.simulated)
        save_dataset(summary, snakemake.output[name], settings=settings, inputs=files)
