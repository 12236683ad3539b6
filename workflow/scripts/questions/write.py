from pkgutil import resolve_name

from statewise.pipeline.asking import read_needs
from statewise.pipeline.job import running

with running(snakemake) as job:
    params = job.params
    stored = read_needs(job.input, params.readers)
    resolve_name(params.writer)(**stored, folder=params.folder, state_names=params.state_names)
