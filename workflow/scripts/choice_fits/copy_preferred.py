from shutil import copyfile

from statewise.pipeline.job import running
from statewise.store import replacing

with running(snakemake) as job:
    chosen = job.load("selection").attrs
    for alias, candidates in zip(job.output, job.params.candidates, strict=True):
        for n_states, tau, file in candidates:
            if n_states in (None, chosen["n_states"]) and tau in (None, chosen["tau"]):
                with replacing(alias) as temporary:
                    copyfile(file, temporary)
