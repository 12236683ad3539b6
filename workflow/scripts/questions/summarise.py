from importlib import import_module

from statewise.pipeline.asking import ask
from statewise.pipeline.job import running

with running(snakemake) as job:
    readers, stored = import_module(job.params.readers).READERS, {"n_jobs": job.threads}
    for need, files in job.input.items():
        read = readers[need]
        stored[need] = read(files) if isinstance(files, str) else [read(file) for file in files]
    params = job.params
    for name, summary, settings in ask(params.questions, params.writers, stored, params.folder):
        job.save(summary, name, settings=settings)
