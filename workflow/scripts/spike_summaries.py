from statewise.analyses.spikes.ablations.summary import summarise as summarise_ablations
from statewise.analyses.spikes.selection.summary import summarise as summarise_selection
from statewise.analyses.spikes.states import summary as states
from statewise.analyses.spikes.states.settings import Figures
from statewise.analyses.spikes.validation.summary import summarise as summarise_validation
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
        "validation": summarise_validation(design, model, held_out),
        "selection": summarise_selection(design, list(models.values()), folds),
        "states": states.summarise(design, model, Figures.parse(settings["figures"])),
    } | ({"ablations": summarise_ablations(design, ablations)} if ablations else {})
    for name, summary in results.items():
        summary.attrs["simulated"] = int(design.simulated)
        save_dataset(summary, snakemake.output[name], settings=settings, inputs=files)
