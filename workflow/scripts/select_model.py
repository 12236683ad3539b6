from math import nan

from statewise.analyses.choice.selection.summary import select
from statewise.pipeline.jobs import job
from statewise.store import load_dataset, save_dataset

with job(snakemake.log[0]):
    settings = snakemake.params.settings
    counts, taus = settings["state_counts"], settings["taus"] or [nan]
    fixed = dict(zip(counts, map(load_dataset, snakemake.input.fixed), strict=True))
    files = iter(snakemake.input.driven)
    driven = {K: [load_dataset(next(files)) for _ in taus] for K in counts}
    tau = settings["tau"] if settings["taus"] else "auto"
    selection = select(fixed, driven, taus, settings["n_states"], tau)
    save_dataset(selection, snakemake.output[0], settings=settings, inputs=snakemake.input)
