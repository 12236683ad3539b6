from shutil import copyfile

from statewise.pipeline.jobs import job
from statewise.store import load_dataset, replacing

with job(snakemake.log[0]):
    chosen = load_dataset(snakemake.input.selection).attrs
    for alias, candidates in zip(snakemake.output, snakemake.params.candidates, strict=True):
        for n_states, tau, file in candidates:
            if n_states in (None, chosen["n_states"]) and tau in (None, chosen["tau"]):
                with replacing(alias) as temporary:
                    copyfile(file, temporary)
